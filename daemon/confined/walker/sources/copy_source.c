/* `copy`: the heap's bytes, copied into our memory while the target stands still. */
#include "walker/sources/frozen_walk.h"

static struct error *walk_copy(struct heap_pass *pass, int copy_fd)
{
	_cleanup_error_ struct error *error = frozen_read_layout(pass, pass->live_maps_fd);
	/* If the tracer has let go meanwhile, a layout that makes no sense is only the consequence. */
	if (error)
		return tracer_check_holding(&pass->tracer) ?: TAKE_PTR(error);
	const struct heap_range *ranges;
	size_t count;
	heap_reader_ranges(pass->reader, &ranges, &count);
	TRY(tracer_copy(&pass->tracer, ranges, count));
	TRY(layered_memory_push_packed(&pass->memory.memory, copy_fd, ranges, count));
	layered_memory_map_top(&pass->memory.memory);
	return frozen_confirm_copy(pass, heap_reader_walk(pass->reader, pass->plan.walker_bytes));
}

static struct attempt read_heap(struct heap_pass *pass)
{
	return frozen_walk(pass, &(struct frozen_steps){ NULL, walk_copy, &pass->needs.stop_refusal });
}

const struct walker_source copy_source = { false, read_heap, frozen_describe_gaps, frozen_write };
