/* `fork`: a copy-on-write image of the target, which lets go of the heap as that is walked. */
#include "heap/page_cache.h"
#include "walker/sources/frozen_walk.h"

static void release(struct heap_source *source, const struct heap_range *ranges, size_t count)
{
	tracer_release(&CONTAINER_OF(source, struct heap_pass, memory)->tracer, ranges, count);
}

static struct error *walk_image(struct heap_pass *pass, int copy_fd)
{
	(void)copy_fd;
	_cleanup_close_ int memory = -1, maps = -1;
	TRY(tracer_fork(&pass->tracer, &memory, &maps));
	heap_pass_report(pass, PHASE_WALKING, 0);
	_cleanup_error_ struct error *error = heap_pass_attach(pass, memory);
	pass->memory.release = release;
	pass->memory.young_copy_bytes = pass->plan.young_copy_bytes;
	error = error ?: frozen_read_layout(pass, maps) ?: heap_reader_walk(pass->reader, pass->plan.walker_bytes);
	if (pass->tracer.outcome == ATTEMPT_DONE)
		TRY(tracer_confirm(&pass->tracer));

	/* The kernel empties a killed image before the tracer hears of its end. */
	struct memory_file image = memory_file(memory);
	if (pass->tracer.outcome == ATTEMPT_DONE && !memory_word(&image.reader, pass->orders->runtime_base)) {
		pass->tracer.outcome = ATTEMPT_DROPPED;
		return error_new(ERROR_GONE, "its image was lost");
	}
	return TAKE_PTR(error);
}

static struct attempt read_heap(struct heap_pass *pass)
{
	return frozen_walk(pass, &(struct frozen_steps){ NULL, walk_image, &pass->needs.fork_refusal });
}

const struct walker_source fork_source = { true, read_heap, frozen_describe_gaps, frozen_write };
