/* `precopy`: the target's memory, copied into ours in rounds, of which only the last stops it. */

#include "base/cleanup.h"
#include "base/log.h"
#include "base/units.h"
#include "heap/page_cache.h"
#include "walker/sources/frozen_walk.h"

/* It is copied in about a millisecond. */
#define SMALL_ROUND_BYTES (4 * MIB)
/* All rounds together may copy this much more than so many times the first. */
#define PATIENCE_BYTES (512 * MIB)
#define PATIENCE_TIMES 5

struct rounds {
	struct frozen_steps steps;
	unsigned count;
	uint64_t first_bytes, least_bytes, total_bytes;
};

/* A round that is far larger than the least has met a GC, and the next will be small again. */
static bool has_settled(const struct rounds *rounds, uint64_t bytes)
{
	return rounds->count > 2 && bytes > rounds->least_bytes / 4 * 3 && bytes < 2 * rounds->least_bytes;
}

static struct error *copy_round(struct frozen_steps *steps, struct heap_pass *pass, bool *ret_ready)
{
	struct rounds *rounds = CONTAINER_OF(steps, struct rounds, steps);
	uint64_t bytes;
	TRY(tracer_round(&pass->tracer, &bytes));
	if (!rounds->count++)
		rounds->first_bytes = rounds->least_bytes = bytes;
	log_debug("round %u of the copy took %s", rounds->count, units_size(bytes).text);
	bool is_affordable = bytes <= pass->plan.last_round_bytes;
	*ret_ready = bytes <= SMALL_ROUND_BYTES || (is_affordable && has_settled(rounds, bytes));
	rounds->least_bytes = MIN(rounds->least_bytes, bytes);
	rounds->total_bytes += bytes;
	if (*ret_ready || rounds->total_bytes < PATIENCE_TIMES * rounds->first_bytes + PATIENCE_BYTES)
		return NULL;

	*ret_ready = is_affordable || !pass->plan.may_give_way;
	if (*ret_ready)
		return NULL;
	pass->tracer.outcome = ATTEMPT_NEXT_SOURCE;
	return error_new(ERROR_LIMIT,
			 "it writes memory about as fast as that is copied, and round %u still took %s",
			 rounds->count, units_size(bytes).text);
}

static struct error *read_layout(struct heap_pass *pass, int copy_fd)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct heap_source *source = &pass->memory;
	struct tracer_contents contents;
	TRY(tracer_threads(&pass->tracer, &arena, &source->threads, &source->thread_count));
	TRY(tracer_contents(&pass->tracer, &arena, &contents));
	if (!contents.extent_count)
		return error_new(ERROR_GONE, "the process has ended");
	source->mappings = contents.mappings;
	source->mapping_count = contents.mapping_count;
	source->types_may_change = false;
	TRY(layered_memory_push(&source->memory, copy_fd, contents.extents, contents.extent_count));
	layered_memory_map_top(&source->memory);
	TRY(heap_reader_share_layers(pass->reader));
	return frozen_read_described_layout(pass);
}

static struct error *walk_copy(struct heap_pass *pass, int copy_fd)
{
	_cleanup_error_ struct error *error = heap_reader_keep_names(pass->reader);
	if (error)
		return tracer_check_holding(&pass->tracer) ?: TAKE_PTR(error);
	TRY(tracer_last_round(&pass->tracer));
	heap_pass_report(pass, PHASE_WALKING, 0);
	error = frozen_confirm_copy(pass, read_layout(pass, copy_fd)
						  ?: heap_reader_walk(pass->reader, pass->plan.walker_bytes));
	/* Other names come from the process itself, and one that has ended reads as nothing. */
	if (!error && !memory_word(&pass->memory.memory.reader, pass->orders->runtime_base))
		return error_new(ERROR_GONE, "the target's memory can no longer be read");
	return TAKE_PTR(error);
}

static struct attempt read_heap(struct heap_pass *pass)
{
	struct rounds rounds = { .steps = { copy_round, walk_copy, &pass->needs.precopy_refusal } };
	struct attempt attempt = frozen_walk(pass, &rounds.steps);
	/* Its copy was dropped, or its tracer killed. Another method may need less memory. */
	if (attempt.outcome == ATTEMPT_REFUSED && pass->tracer.outcome == ATTEMPT_REFUSED &&
	    (attempt.error->code == ERROR_LIMIT || attempt.error->code == ERROR_GONE))
		return heap_pass_rule_out(pass, &pass->needs.precopy_refusal, attempt.error);
	return attempt;
}

const struct walker_source precopy_source = { false, read_heap, frozen_describe_gaps, frozen_write };
