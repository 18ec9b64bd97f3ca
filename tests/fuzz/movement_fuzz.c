/* Feeds the follower events of the form: id, payload size, payload. Its ranges must stay in order. */
#include <stdlib.h>

#include "allocations/movement.h"
#include "base/error.h"
#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_order(const struct labelled_range *ranges, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (ranges[i - 1].address + ranges[i - 1].length > ranges[i].address)
			abort();
}

static void mark(struct movement *movement)
{
	struct identity identity = { 0 };
	error_destroy(movement_mark(movement, &identity));
	check_order(identity.ranges, identity.range_count);
	check_order(identity.doubts, identity.doubt_count);
	free(identity.ranges);
	free(identity.doubts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct movement *movement;
	if (movement_create(1000, &movement))
		abort();
	error_destroy(movement_follow(movement, (struct labelled_range){ 0, 3 * MIB, 8 }));
	mark(movement);
	for (size_t at = 0; at + 2 <= size; at += 2 + data[at + 1]) {
		struct nettrace_event event = {
			.provider = NETTRACE_PROVIDER_RUNTIME,
			.id = data[at],
			.payload = data + at + 2,
			.payload_size = (uint32_t)MIN((size_t)data[at + 1], size - at - 2),
		};
		struct error *error = movement_event(movement, &event);
		if (error)
			movement_reset(movement);
		error_destroy(error);
	}
	mark(movement);
	movement_destroy(movement);
	return 0;
}
