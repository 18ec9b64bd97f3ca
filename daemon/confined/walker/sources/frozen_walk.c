#include "walker/sources/frozen_walk.h"

#include "base/clock.h"

#define GC_WAIT_LIMIT_MS 60000
#define LONGEST_BACKOFF_MS 50

static bool forbids_capture(const struct heap_pass *pass, const struct heap_gc_state *gc)
{
	bool avoids_all = pass->orders->argument.wait_out_background_gc ||
			  clock_monotonic_ms() < pass->avoid_gcs_until_ms;
	return gc->blocking_gc || (gc->background_gc && avoids_all);
}

enum stop_outcome { STOP_MET_GC, STOP_PUT_OFF, STOP_MADE };

static struct error *try_to_stop(struct heap_pass *pass, struct frozen_steps *steps, enum stop_outcome *ret)
{
	struct heap_gc_state gc;
	bool server_gc_awake, is_ready = true;
	/* Looking first, with nothing stopped, saves most useless stops. */
	TRY(heap_reader_arm(pass->reader, &gc));
	if (forbids_capture(pass, &gc))
		return NULL;
	TRY(steps->get_ready ? steps->get_ready(steps, pass, &is_ready) : NULL);
	if (!is_ready) {
		*ret = STOP_PUT_OFF;
		return NULL;
	}
	TRY(tracer_stop(&pass->tracer, &pass->frozen_at_ns, &server_gc_awake));
	if (!server_gc_awake)
		TRY(heap_reader_gc_state(pass->reader, &gc));
	if (server_gc_awake || forbids_capture(pass, &gc))
		return tracer_resume(&pass->tracer);
	*ret = STOP_MADE;
	return NULL;
}

static struct error *stop_between_gcs(struct heap_pass *pass, struct frozen_steps *steps)
{
	heap_pass_report(pass, PHASE_PAUSING, 0);
	uint32_t earlier_stops = pass->pauses.count;
	for (double give_up = clock_monotonic_ms() + GC_WAIT_LIMIT_MS; clock_monotonic_ms() < give_up;) {
		enum stop_outcome outcome = STOP_MET_GC;
		double began = clock_monotonic_ms();
		TRY(try_to_stop(pass, steps, &outcome));
		if (outcome == STOP_MADE)
			return NULL;
		if (outcome == STOP_PUT_OFF)
			give_up += clock_monotonic_ms() - began;
		else
			clock_sleep_ms(MIN(1 + 2 * (pass->pauses.count - earlier_stops), LONGEST_BACKOFF_MS));
	}
	return error_new(ERROR_CONFLICT, "the process was in a GC whenever it was looked at, for %d s",
			 GC_WAIT_LIMIT_MS / 1000);
}

struct error *frozen_read_layout(struct heap_pass *pass, int maps_fd)
{
	_cleanup_arena_ struct arena arena = { 0 };
	const struct thread_state *threads;
	size_t thread_count;
	TRY(tracer_threads(&pass->tracer, &arena, &threads, &thread_count));

	_cleanup_maps_ struct maps maps = { 0 };
	if (lseek(maps_fd, 0, SEEK_SET) < 0)
		return error_os(errno, "rewinding the list of mappings");
	TRY(maps_read_fd(maps_fd, &maps));
	struct heap_range *readable = arena_new(&arena, struct heap_range, maps.count);
	size_t readable_count = 0;
	TRY_ALLOC(readable);
	for (const struct mapping *mapping = maps.items; mapping < maps.items + maps.count; mapping++) {
		if (mapping->readable)
			readable[readable_count++] = (struct heap_range){ mapping->start, mapping->end };
	}
	pass->memory.threads = threads;
	pass->memory.thread_count = thread_count;
	pass->memory.mappings = readable;
	pass->memory.mapping_count = readable_count;
	return frozen_read_described_layout(pass);
}

struct error *frozen_read_described_layout(struct heap_pass *pass)
{
	struct error *error = heap_reader_read_layout(pass->reader);
	pass->memory.threads = NULL;
	pass->memory.mappings = NULL;
	pass->memory.thread_count = pass->memory.mapping_count = 0;
	return error;
}

struct error *frozen_confirm_copy(struct heap_pass *pass, struct error *error)
{
	_cleanup_error_ struct error *own = error ?: heap_reader_check_kept_names(pass->reader);
	TRY(pass->tracer.outcome == ATTEMPT_DONE ? tracer_confirm(&pass->tracer) : NULL);
	return TAKE_PTR(own);
}

struct attempt frozen_walk(struct heap_pass *pass, struct frozen_steps *steps)
{
	_cleanup_close_ int copy_fd = -1;
	struct error *error = tracer_prepare(&pass->tracer, &copy_fd) ?: stop_between_gcs(pass, steps) ?: steps->walk(pass, copy_fd);
	tracer_close(&pass->tracer);
	if (!error) {
		closep(&copy_fd);
		layered_memory_close(&pass->memory.memory);
		heap_pass_report(pass, PHASE_MARKING, 0);
		error = heap_reader_finish(pass->reader);
	}
	if (pass->tracer.outcome == ATTEMPT_NEXT_SOURCE)
		return heap_pass_rule_out(pass,
					  error->code == ERROR_DENIED && !pass->tracer.has_image
						  ? &pass->needs.stop_refusal
						  : steps->refusal,
					  error);
	if (pass->tracer.outcome != ATTEMPT_DONE)
		return (struct attempt){ pass->tracer.outcome, error };
	return heap_pass_judge_reader(pass, error);
}

void frozen_describe_gaps(const struct heap_pass *pass, struct buffer *out)
{
	_cleanup_buffer_ struct buffer gaps = { 0 };
	heap_reader_list_gaps(pass->reader, &gaps);
	if (gaps.size)
		buffer_printf(out,
			      "Counts and sizes are exact, but the runtime's data access library could not "
			      "name %s. "
			      "Take another snapshot.",
			      buffer_text(&gaps));
}

struct error *frozen_write(struct heap_pass *pass, struct snapshot_writer *writer)
{
	return heap_reader_write(pass->reader, writer);
}
