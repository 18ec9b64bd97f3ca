/* The input is a run of heap dump and rundown events, each an id, a size and a payload. */
#include "heap/events/dump_state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error *replay(struct heap_dump *dump, const uint8_t *data, size_t size)
{
	enum { FIRST_RUNDOWN_ID = 128 };
	for (size_t at = 0; at + 2 <= size && data[at + 1] <= size - at - 2; at += 2 + data[at + 1]) {
		bool rundown = data[at] >= FIRST_RUNDOWN_ID;
		struct nettrace_event event = { .provider = rundown ? NETTRACE_PROVIDER_RUNDOWN
								    : NETTRACE_PROVIDER_RUNTIME,
						.id = data[at],
						.payload_size = data[at + 1],
						.payload = data + at + 2 };
		TRY((rundown ? dump_handle_rundown : dump_handle_event)(dump, &event));
	}
	/* Room is reserved in proportion to the heap's size, which the sanitizer's own limit would count. */
	vector_for_each(range, &dump->ranges)
		range->used_end = range->end = range->start + (range->used_end - range->start) % GIB;
	return heap_dump_finish(dump);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(heap_dump_destroyp) struct heap_dump *dump = NULL;
	_cleanup_error_ struct error *err =
		heap_dump_create(&(struct heap_dump_host){ 0 }, &dump) ?: replay(dump, data, size);
	if (!err && graph_section.validate(&dump->walk.model.graph))
		abort();
	return 0;
}
