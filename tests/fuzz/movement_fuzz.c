/* Feeds the follower events of the form: id, payload size, payload. Its ranges must stay in order. */
#include <stdlib.h>

#include "allocations/movement.h"
#include "base/error.h"
#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_order(const struct movement *movement)
{
	struct labelled_range *ranges = NULL;
	size_t count = 0;
	error_destroy(movement_ranges(movement, &ranges, &count));
	for (size_t i = 1; i < count; i++)
		if (ranges[i - 1].address + ranges[i - 1].length > ranges[i].address)
			abort();
	free(ranges);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct movement *movement;
	if (movement_create(1000, &movement))
		abort();
	error_destroy(movement_follow(movement, (struct labelled_range){ 0, 3 * MIB, 8 }));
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
	check_order(movement);
	movement_destroy(movement);
	return 0;
}
