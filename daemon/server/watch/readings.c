#include "watch/readings.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"
#include "model/capture.h"
#include "model/heap.h"
#include "store/snapshot.h"
#include "watch/gc_monitor.h"
#include "watch/gc_use.h"
#include "watch/ticker.h"

#define TREND_MAX_STEP_MS (UINT64_C(128) * 1000)

struct readings {
	pthread_mutex_t mutex;
	struct target_readings latest;
	struct gc_monitor *monitor;
	bool stopped;
	bool gc_seen;
	uint64_t gc_bytes[SAMPLE_FIELDS]; /* the fields that GCs report */
	struct gc_use gc_use;
	struct gc_window gc_window;
	struct timeline_gc recent_gcs; /* since the last sample */
};

void readings_describe_unknown(struct target_readings *ret)
{
	*ret = (struct target_readings){ 0 };
	memset(ret->sample.bytes, 0xff, sizeof(ret->sample.bytes)); /* UNKNOWN */
	ret->container_limit_bytes = ret->gc_hard_limit_bytes = ret->gc_estimated_bytes = UNKNOWN;
}

static void forget_gcs(struct readings *readings)
{
	memset(readings->gc_bytes, 0xff, sizeof(readings->gc_bytes)); /* UNKNOWN */
	readings->gc_seen = false;
	gc_use_reset(&readings->gc_use);
	memset(&readings->gc_window, 0, sizeof(readings->gc_window));
}

struct error *readings_create(struct readings **ret)
{
	struct readings *readings = *ret = malloc(sizeof(*readings));
	TRY_ALLOC(readings);
	*readings = (struct readings){ .mutex = PTHREAD_MUTEX_INITIALIZER };
	readings_describe_unknown(&readings->latest);
	forget_gcs(readings);
	return NULL;
}

void readings_destroy(struct readings *readings)
{
	free(readings);
}

/* A background GC does not tell what is committed, which is at least the size of the generations. */
static uint64_t use_after(const struct gc_record *record)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < GC_GENERATIONS; i++)
		sum += known_or(record->generation_bytes[i], 0);
	return known_or(record->committed_bytes, sum ?: UNKNOWN);
}

static void add_gc(void *context, const struct gc_record *record)
{
	struct readings *readings = context;
	uint32_t generation = MIN(record->generation, 2u);
	double pause_ms = (double)known_or(record->pause_ns, 0) / 1e6;
	uint64_t age_ms = subtract_or_zero(clock_monotonic_ns(), record->end_ns) / 1000000;
	struct timeline_gc gc = {
		.time = clock_wall_ms() - (int64_t)age_ms,
		.generation = generation,
		.collections = 1,
		.induced = text_starts_with(gc_reason_name(record->reason), "induced"),
		.pause_ms = pause_ms,
		.longest_pause_ms = pause_ms,
	};

	LOCK_SCOPE(&readings->mutex);
	timeline_gc_merge(&readings->recent_gcs, &gc);
	readings->latest.collections[generation]++;
	readings->latest.gc_pause_ms += pause_ms;
	readings->gc_seen = true;
	gc_window_add(&readings->gc_window, record);
	for (size_t i = 0; i < GC_GENERATIONS; i++)
		readings->gc_bytes[SAMPLE_GEN0 + i] = record->generation_bytes[i];
	readings->gc_bytes[SAMPLE_GC_COMMITTED] = record->committed_bytes;
	gc_use_measure(&readings->gc_use, record->end_ns, use_after(record));
}

struct error *readings_follow_gcs(struct readings *readings, struct warden *warden, struct process_id target)
{
	struct gc_monitor_options options = {
		.warden = warden, .target = target, .on_gc = add_gc, .context = readings
	};
	LOCK_SCOPE(&readings->mutex);
	return readings->monitor || readings->stopped ? NULL
						      : gc_monitor_create(&options, &readings->monitor);
}

static struct gc_monitor *take_monitor(struct readings *readings)
{
	LOCK_SCOPE(&readings->mutex);
	readings->stopped = true;
	return TAKE_PTR(readings->monitor);
}

void readings_stop(struct readings *readings)
{
	gc_monitor_destroy(take_monitor(readings));
}

void readings_add_snapshot(struct readings *readings, struct snapshot *snapshot)
{
	const struct heap *heap = NULL;
	const struct capture *capture = NULL;
	error_destroy(snapshot_optional_section(snapshot, &heap_section, &heap));
	error_destroy(snapshot_optional_section(snapshot, &capture_section, &capture));
	if (!heap)
		return;

	LOCK_SCOPE(&readings->mutex);
	if (is_known(heap->gc.hard_limit_bytes) && heap->gc.hard_limit_bytes > 0)
		readings->latest.gc_hard_limit_bytes = heap->gc.hard_limit_bytes;
	if (capture && is_known(capture->frozen_at_ns))
		gc_use_measure(&readings->gc_use, capture->frozen_at_ns, heap->gc.committed_bytes);
	/* Until a GC reports, as in an idle process, a snapshot is the only word on the generations. */
	if (readings->gc_seen || !readings->latest.gc_known)
		return;
	for (size_t i = 0; i < GC_GENERATIONS; i++)
		readings->gc_bytes[SAMPLE_GEN0 + i] = heap->generations[i].size_bytes;
	readings->gc_bytes[SAMPLE_GC_COMMITTED] = heap->gc.committed_bytes;
}

/* Takes a limit if it leaves less room than the one that the sample has. */
static void consider_limit(struct target_readings *latest, const char *kind, uint64_t limit, uint64_t used)
{
	uint64_t *bytes = latest->sample.bytes;
	if (!is_known(limit) || !is_known(used))
		return;
	if (latest->limit_kind &&
	    subtract_or_zero(limit, used) >= subtract_or_zero(bytes[SAMPLE_LIMIT], bytes[SAMPLE_LIMIT_USED]))
		return;
	latest->limit_kind = kind;
	bytes[SAMPLE_LIMIT] = limit;
	bytes[SAMPLE_LIMIT_USED] = used;
}

/*
 * The trend begins with a point a second, and halves its detail whenever it is full, until it spans an hour.
 */
static void extend_trend(struct target_readings *latest)
{
	latest->trend_step_ms = latest->trend_step_ms ?: TICK_MS;
	if (latest->sample_count % (latest->trend_step_ms / TICK_MS) != 0)
		return;
	if (latest->trend_count == TARGET_TREND_POINTS && latest->trend_step_ms < TREND_MAX_STEP_MS) {
		latest->trend_count /= 2;
		latest->trend_step_ms *= 2;
		for (size_t i = 0; i < latest->trend_count; i++)
			latest->trend[i] = latest->trend[2 * i];
	} else if (latest->trend_count == TARGET_TREND_POINTS) {
		memmove(latest->trend, latest->trend + 1, --latest->trend_count * sizeof(*latest->trend));
	}
	latest->trend[latest->trend_count++] = latest->sample.bytes[SAMPLE_RESIDENT];
}

void readings_add_sample(struct readings *readings, const struct process_sample *process, bool in_container,
			 struct timeline_point *ret)
{
	LOCK_SCOPE(&readings->mutex);
	struct target_readings *latest = &readings->latest;
	bool connected = readings->monitor && gc_monitor_is_connected(readings->monitor, NULL, 0);
	if (latest->gc_known && !connected)
		forget_gcs(readings); /* unknown, rather than stale */
	latest->gc_known = connected;
	if (connected)
		gc_window_listen(&readings->gc_window, clock_monotonic_ns());

	uint64_t *bytes = latest->sample.bytes;
	memcpy(bytes, readings->gc_bytes, sizeof(readings->gc_bytes));
	bytes[SAMPLE_RESIDENT] = process->resident_bytes;
	bytes[SAMPLE_PRIVATE] = process->anonymous_bytes;
	bytes[SAMPLE_SWAP] = process->swap_bytes;
	/* With neither a container nor a limit, the cgroup's figures are those of some part of the host. */
	if (is_known(process->container.limit_bytes) || in_container) {
		bytes[SAMPLE_CONTAINER_USAGE] = process->container.usage_bytes;
		bytes[SAMPLE_CONTAINER_WORKING_SET] = process->container.working_set_bytes;
	}
	latest->container_limit_bytes = process->container.limit_bytes;
	latest->limit_kind = NULL;
	consider_limit(latest, "container", latest->container_limit_bytes,
		       process->container.working_set_bytes);
	consider_limit(latest, "gc", latest->gc_hard_limit_bytes,
		       connected ? readings->gc_use.measured_bytes : UNKNOWN);
	if (is_known(process->anonymous_bytes))
		gc_use_sample(&readings->gc_use, process->anonymous_bytes + known_or(process->swap_bytes, 0));
	latest->gc_estimated_bytes = readings->gc_use.estimated_bytes;

	latest->sample.time = clock_wall_ms();
	extend_trend(latest);
	*ret = (struct timeline_point){ latest->sample, TAKE(readings->recent_gcs, (struct timeline_gc){ 0 }),
					++latest->sample_count };
}

void readings_shift(struct readings *readings, int64_t by_ms)
{
	LOCK_SCOPE(&readings->mutex);
	if (readings->latest.sample.time)
		readings->latest.sample.time += by_ms;
	readings->recent_gcs.time = clock_wall_ms();
}

void readings_describe(struct readings *readings, struct target_readings *ret)
{
	LOCK_SCOPE(&readings->mutex);
	*ret = readings->latest;
}

bool readings_sum_gcs(struct readings *readings, struct gc_tally *ret)
{
	LOCK_SCOPE(&readings->mutex);
	return gc_window_sum(&readings->gc_window, clock_monotonic_ns(), ret);
}
