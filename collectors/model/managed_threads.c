#include "model/managed_threads.h"

static const struct field thread_fields[] = {
	FIELD(struct managed_thread, tid),
	FIELD_NULLABLE(struct managed_thread, name),
	FIELD(struct managed_thread, has_stack),
	FIELD_COLUMN(struct managed_thread, frames, frame_count),
};
static const struct record_type thread_record = RECORD_TYPE(struct managed_thread, thread_fields);

static const struct field threads_fields[] = {
	FIELD_LIST(struct managed_threads, threads, thread_count, &thread_record),
	FIELD_STRINGS(struct managed_threads, methods, method_count),
};
const struct record_type managed_threads_record = RECORD_TYPE(struct managed_threads, threads_fields);

static struct error *validate_threads(const void *value)
{
	const struct managed_threads *all = value;
	for (size_t i = 0; i < all->thread_count; i++)
		for (size_t frame = 0; frame < all->threads[i].frame_count; frame++)
			if (all->threads[i].frames[frame] >= all->method_count)
				return error_new(ERROR_CORRUPT, "a frame of thread %u has no method",
						 all->threads[i].tid);
	return NULL;
}

const struct section_type threads_section = { "threads", &managed_threads_record, validate_threads };
