#include "warden/capture/plan.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/units.h"
#include "base/unknown.h"
#include "base/util.h"
#include "heap/events/heap_dump.h"
#include "tracer/deadline.h"

/*
 * Somewhat above what `make bench` measures on two modest cores. The tracer enforces the budget regardless.
 */
#define FIXED_PAUSE_NS NS_PER_MS
#define PAUSE_NS_PER_THREAD 40000
#define FORK_NS_PER_MIB 28000
#define COPY_NS_PER_MIB 200000

#define SCAN_NS_PER_MIB 3000
/* What a busy target writes while the last round but one is copied. */
#define USUAL_LAST_ROUND_MIB 8
#define COPY_SLACK_BYTES (16 * MIB)
/* The least that a walk takes. What it really takes depends on the objects' sizes, and is checked as it goes.
 */
#define WALKER_FIXED_BYTES (16 * MIB)
#define HEAP_BYTES_A_WALKER_BYTE 32
/*
 * How fast one core can have pages duplicated. Each such fault interrupts every other core that runs the
 * target, so the total is taken to stop growing at eight. That is assumed: it is tested on two.
 */
#define DIRTY_BYTES_PER_MS (3 * MIB / 2)
#define MOST_DIRTYING_CORES 8
/* A killed image goes on sharing pages while it is unmapped, less those that it frees meanwhile. */
#define TEARDOWN_MS_PER_GIB 5
#define LEAST_IMAGE_ROOM_BYTES (8 * MIB)

struct candidate {
	struct capture_plan plan;
	uint64_t target_bytes, own_bytes, commit_bytes; /* the room that it needs */
	uint64_t shared_bytes;				/* beside those, under a limit above both */
	const char *refusal;
};

static uint64_t stop_ns(const struct plan_facts *facts)
{
	return FIXED_PAUSE_NS + facts->threads * PAUSE_NS_PER_THREAD;
}

/* What is to be copied goes on growing until the pause. */
static uint64_t with_slack(uint64_t bytes)
{
	return bytes + bytes / 16 + COPY_SLACK_BYTES;
}

/* A cgroup that has spent its quota stands still for the rest of the period, and may have spent it already.
 */
static uint64_t throttled_ns(uint64_t work_ns, struct cpu_quota quota)
{
	if (!is_known(quota.quota_us) || quota.quota_us >= quota.period_us)
		return work_ns;
	return work_ns + (work_ns / (quota.quota_us * 1000) + 1) * (quota.period_us - quota.quota_us) * 1000;
}

static uint64_t least_walker_bytes(const struct plan_facts *facts)
{
	return WALKER_FIXED_BYTES + facts->needs.heap_bytes / HEAP_BYTES_A_WALKER_BYTE;
}

/* What is left for our processes, once the target's side has had this much. */
static uint64_t own_spare(const struct room *room, uint64_t target_bytes)
{
	return MIN(room->own, MIN(subtract_or_zero(room->shared, target_bytes), room->commit));
}

static struct guard_orders guard_for(const struct plan_facts *facts)
{
	uint64_t rate = DIRTY_BYTES_PER_MS * MAX(1, MIN(facts->processors, MOST_DIRTYING_CORES));
	uint64_t reaction_ms = GUARD_SHORTEST_LEASE_MS + facts->private_bytes * TEARDOWN_MS_PER_GIB / GIB;
	/* The scanners, and their follower. */
	uint64_t spenders = MIN(cpu_quota_processors(facts->own_quota), (uint64_t)PARALLEL_MAX_THREADS) + 1;
	/* Under a CPU limit of our own, even a tracer that is killed may have to wait for the next period to
	 * die. */
	if (is_known(facts->own_quota.quota_us))
		reaction_ms +=
			subtract_or_zero(facts->own_quota.period_us, facts->own_quota.quota_us / spenders) /
			1000;
	return (struct guard_orders){ rate * reaction_ms, rate, facts->private_bytes };
}

/* While a copy is freed, both the target and our own threads may still be taking memory. */
static struct guard_orders copy_guard_for(const struct plan_facts *facts)
{
	struct guard_orders guard = guard_for(facts);
	return (struct guard_orders){ 2 * guard.floor_bytes, guard.bytes_per_ms, 0 };
}

/*
 * Readying a large buffer takes seconds, in which a busy heap outgrows any fixed slack. Room that goes unused
 * costs nothing, so the buffer gets up to as much again, out of half of what is to spare.
 */
static uint64_t buffer_for(const struct plan_facts *facts, uint64_t bytes)
{
	return bytes +
	       MIN(bytes,
		   subtract_or_zero(own_spare(&facts->room, 0), bytes + least_walker_bytes(facts)) / 2);
}

static struct candidate precopy_candidate(const struct plan_facts *facts, bool fork_would_do)
{
	uint64_t copied_bytes = facts->private_bytes + facts->loader_bytes, bytes = with_slack(copied_bytes);
	uint64_t fixed_ns = stop_ns(facts) + copied_bytes / MIB * SCAN_NS_PER_MIB;
	uint64_t longest_ns =
		fork_would_do ? stop_ns(facts) + copied_bytes / MIB * FORK_NS_PER_MIB : facts->budget_ns / 2;
	struct guard_orders guard = copy_guard_for(facts);
	/* The copy of the heap is freed as it is walked, unless values are still to be taken from it. */
	uint64_t held_bytes = bytes - (facts->keeps_values ? 0 : MIN(facts->needs.heap_bytes, bytes) / 2);
	/* With another way to hand, it leaves as much again for others. */
	uint64_t own_bytes = (bytes + least_walker_bytes(facts)) * (fork_would_do ? 2 : 1);
	return (struct candidate){
		.plan = {
			.method = CAPTURE_PRECOPY,
			.estimated_pause_ns = throttled_ns(fixed_ns + USUAL_LAST_ROUND_MIB * COPY_NS_PER_MIB, facts->own_quota),
			.buffer_bytes = buffer_for(facts, bytes),
			.copied_bytes = copied_bytes,
			.walker_bytes = subtract_or_zero(own_spare(&facts->room, guard.floor_bytes), held_bytes + WALKER_FIXED_BYTES),
			.last_round_bytes = (2 * USUAL_LAST_ROUND_MIB + subtract_or_zero(longest_ns, fixed_ns) / COPY_NS_PER_MIB) * MIB,
			.may_give_way = fork_would_do,
			.needs_tracer = true,
			.guard = guard,
		},
		.shared_bytes = guard.floor_bytes,
		.own_bytes = own_bytes,
		.commit_bytes = own_bytes,
		.refusal = facts->needs.stop_refusal ?: facts->needs.precopy_refusal,
	};
}

static struct candidate fork_candidate(const struct plan_facts *facts)
{
	const struct heap_needs *needs = &facts->needs;
	struct guard_orders guard = guard_for(facts);
	uint64_t buffer_bytes = facts->loader_bytes ? with_slack(facts->loader_bytes) : 0;
	uint64_t guarded_bytes = facts->page_table_bytes + guard.floor_bytes + LEAST_IMAGE_ROOM_BYTES;
	uint64_t target_bytes = facts->loader_bytes + MIN(guarded_bytes, facts->private_bytes);
	uint64_t image_room =
		subtract_or_zero(MIN(facts->room.target, facts->room.shared), facts->loader_bytes);
	uint64_t spare = own_spare(&facts->room, target_bytes), young_bytes = 0;

	/* Where every page could be duplicated, the guard is there only for what the target itself allocates.
	 */
	if (image_room >= facts->private_bytes)
		guard.floor_bytes = MIN(guard.floor_bytes, image_room / 2);
	else
		young_bytes = MIN(with_slack(2 * needs->young_bytes), spare / 4);
	return (struct candidate){
		.plan = {
			.method = CAPTURE_FORK,
			.estimated_pause_ns = throttled_ns(facts->private_bytes / MIB * FORK_NS_PER_MIB, facts->target_quota) +
				throttled_ns(stop_ns(facts) + facts->loader_bytes / MIB * COPY_NS_PER_MIB, facts->own_quota),
			.buffer_bytes = buffer_bytes,
			.copied_bytes = facts->loader_bytes,
			/* The young copy is freed as it is walked, and the walk takes most at its end. */
			.walker_bytes = subtract_or_zero(spare, WALKER_FIXED_BYTES + young_bytes / 4),
			.young_copy_bytes = young_bytes,
			.needs_tracer = true,
			.guard = guard,
		},
		.target_bytes = target_bytes,
		.own_bytes = MAX(buffer_bytes, least_walker_bytes(facts)),
		.commit_bytes = facts->writable_bytes + 2 * buffer_bytes + least_walker_bytes(facts),
		.refusal = needs->stop_refusal ?: needs->fork_refusal,
	};
}

static struct candidate copy_candidate(const struct plan_facts *facts)
{
	const struct heap_needs *needs = &facts->needs;
	uint64_t bytes = with_slack(MAX(needs->heap_bytes, needs->committed_bytes));
	uint64_t own_bytes = bytes + least_walker_bytes(facts);
	/* It is the last resort of a small container, and makes do with a lower floor. */
	struct guard_orders guard = copy_guard_for(facts);
	guard.floor_bytes = MIN(guard.floor_bytes, subtract_or_zero(facts->room.shared, own_bytes) / 2);
	uint64_t spare = own_spare(&facts->room, guard.floor_bytes);
	return (struct candidate){
		.plan = {
			.method = CAPTURE_COPY,
			.estimated_pause_ns = throttled_ns(stop_ns(facts) + needs->layout_ns + needs->heap_bytes / MIB * COPY_NS_PER_MIB, facts->own_quota),
			.buffer_bytes = buffer_for(facts, bytes),
			.copied_bytes = needs->heap_bytes,
			.walker_bytes = subtract_or_zero(spare, bytes + WALKER_FIXED_BYTES),
			.needs_tracer = true,
			.guard = guard,
		},
		.own_bytes = own_bytes,
		.commit_bytes = own_bytes,
		.refusal = needs->stop_refusal,
	};
}

static struct candidate events_candidate(const struct plan_facts *facts)
{
	const struct room *room = &facts->room;
	struct heap_dump_estimate estimate =
		heap_dump_estimate(facts->needs.heap_bytes ?: facts->private_bytes);
	/*
	 * The runtime drops events rather than outgrow its buffer, so a wrong estimate costs only the
	 * snapshot.
	 */
	uint64_t spare =
		MIN(room->target, subtract_or_zero(MIN(room->shared, room->commit), estimate.walker_bytes));
	return (struct candidate){
		.plan = { CAPTURE_EVENTS, throttled_ns(estimate.pause_ns, facts->target_quota),
			  align_down(MIN(estimate.buffer_mb * MIB, spare), MIB) },
		.target_bytes = MAX(estimate.target_bytes, MIB),
		.own_bytes = estimate.walker_bytes,
		.commit_bytes = MAX(estimate.target_bytes, MIB) + estimate.walker_bytes,
		.refusal = facts->may_force_gc || facts->wanted == CAPTURE_EVENTS
				   ? NULL
				   : "it forces a GC, which a snapshot that nobody asked for does only with "
				     "`method = events`",
	};
}

/* `events` forces a GC and pauses far longer, so it is chosen only where nothing else can work. */
static bool is_considered(const struct plan_facts *facts, enum capture_method method)
{
	if (facts->wanted != CAPTURE_AUTO)
		return method == facts->wanted;
	return (method == CAPTURE_EVENTS) == (facts->needs.stop_refusal != NULL);
}

static bool fits_in_memory(const struct candidate *candidate, const struct room *room, struct buffer *reason)
{
	const struct {
		uint64_t needed, spare;
		const char *place;
	} checks[] = {
		{ candidate->target_bytes, room->target, "the process's cgroup" },
		{ candidate->own_bytes, room->own, "heapwatch's own cgroup" },
		{ candidate->target_bytes + candidate->own_bytes + candidate->shared_bytes, room->shared,
		  "the host, or a cgroup above both," },
		{ candidate->commit_bytes, room->commit, "the host's commit limit" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		if (checks[i].needed <= checks[i].spare)
			continue;
		buffer_printf(reason, "`%s` may need %s of memory, and %s has %s to spare. ",
			      capture_method_name(candidate->plan.method), units_size(checks[i].needed).text,
			      checks[i].place, units_size(checks[i].spare).text);
		return false;
	}
	return true;
}

static bool is_safe(const struct candidate *candidate, const struct plan_facts *facts, struct buffer *reason)
{
	const char *refusal = candidate->refusal ?: facts->refusals[candidate->plan.method];
	if (!refusal)
		return fits_in_memory(candidate, &facts->room, reason);
	buffer_printf(reason, "`%s` cannot be used on this process: %s. ",
		      capture_method_name(candidate->plan.method), refusal);
	return false;
}

const char *plan_retry_advice(struct arena *arena, uint64_t estimated_pause_ns)
{
	uint64_t step_ms = 100,
		 suggested_ms = (estimated_pause_ns * 3 / 2 / NS_PER_MS / step_ms + 1) * step_ms;
	return arena_printf(arena,
			    "To allow a longer pause, take the snapshot with {\"max_pause_ms\": %" PRIu64
			    "} or --max-pause %" PRIu64 "ms.",
			    suggested_ms, suggested_ms);
}

static bool would_do(const struct candidate *candidate, const struct plan_facts *facts)
{
	_cleanup_buffer_ struct buffer unused = { 0 };
	return is_considered(facts, candidate->plan.method) && is_safe(candidate, facts, &unused) &&
	       candidate->plan.estimated_pause_ns <= facts->budget_ns;
}

struct error *plan_choose(const struct plan_facts *facts, struct arena *arena, struct capture_plan *ret)
{
	const struct candidate fork = fork_candidate(facts);
	/* The cheapest first. An image costs its target a fault and a copy for each page that it writes
	 * meanwhile. */
	const struct candidate candidates[] = { precopy_candidate(facts, would_do(&fork, facts)), fork,
						copy_candidate(facts), events_candidate(facts) };
	_cleanup_buffer_ struct buffer reason = { 0 };
	*ret = (struct capture_plan){ .method = CAPTURE_NONE, .estimated_pause_ns = UNKNOWN };
	if (facts->wanted == CAPTURE_AUTO && facts->needs.stop_refusal)
		buffer_printf(&reason, "`precopy`, `fork` and `copy` cannot be used on this process: %s. ",
			      facts->needs.stop_refusal);

	for (size_t i = 0; i < ARRAY_SIZE(candidates) && ret->method == CAPTURE_NONE; i++) {
		const struct candidate *candidate = &candidates[i];
		if (!is_considered(facts, candidate->plan.method))
			continue;
		if (!is_safe(candidate, facts, &reason))
			continue;
		if (candidate->plan.estimated_pause_ns <= facts->budget_ns) {
			*ret = candidate->plan;
			break;
		}
		buffer_printf(&reason, "`%s` would pause it for about %s, and the budget is %s. ",
			      capture_method_name(candidate->plan.method),
			      units_duration((double)candidate->plan.estimated_pause_ns / NS_PER_MS).text,
			      units_duration((double)facts->budget_ns / NS_PER_MS).text);
		ret->estimated_pause_ns = MIN(ret->estimated_pause_ns, candidate->plan.estimated_pause_ns);
	}

	if (ret->method == CAPTURE_NONE && ret->estimated_pause_ns != UNKNOWN)
		buffer_printf(&reason, "%s ", plan_retry_advice(arena, ret->estimated_pause_ns) ?: "");
	TRY(buffer_check(&reason));
	if (reason.size)
		TRY_ALLOC(ret->reason = arena_strndup(arena, reason.data, reason.size - 1));
	return NULL;
}
