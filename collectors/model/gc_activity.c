#include "model/gc_activity.h"

#include "base/unknown.h"

#include <math.h>
#include <sys/param.h>

static const struct field group_fields[] = {
	FIELD_ENUM(struct gc_group, generation, 3), FIELD(struct gc_group, reason),
	FIELD(struct gc_group, background),	    FIELD(struct gc_group, count),
	FIELD(struct gc_group, pause_ns),	    FIELD(struct gc_group, longest_pause_ns),
};
static const struct record_type group_record = RECORD_TYPE(struct gc_group, group_fields);

static const struct field band_fields[] = { FIELD(struct gc_pause_band, count) };
static const struct record_type band_record = RECORD_TYPE(struct gc_pause_band, band_fields);

static const struct field activity_fields[] = {
	FIELD(struct gc_activity, window_ns),
	FIELD(struct gc_activity, allocated_bytes),
	FIELD(struct gc_activity, allocating_ns),
	FIELD_LIST(struct gc_activity, groups, group_count, &group_record),
	FIELD_ARRAY(struct gc_activity, bands, &band_record),
};
static const struct record_type activity_record = RECORD_TYPE(struct gc_activity, activity_fields);
const struct section_type gc_activity_section = { .name = "gc_activity", .record = &activity_record };

uint64_t gc_pause_band_limit_ns(size_t band)
{
	static const uint64_t limits[GC_PAUSE_BANDS] = { 1000000, 10000000, 100000000, 1000000000, UNKNOWN };
	return limits[band];
}

struct gc_totals gc_activity_total(const struct gc_activity *activity)
{
	if (!activity)
		return (struct gc_totals){ UNKNOWN, UNKNOWN, UNKNOWN, NAN, NAN };
	struct gc_totals totals = { .allocated_bytes_per_second =
					    round(1e9 * known_share(activity->allocated_bytes,
								    activity->allocating_ns)) };
	uint64_t pause_ns = 0;
	for (const struct gc_group *group = activity->groups;
	     group < activity->groups + activity->group_count; group++) {
		totals.collections += group->count;
		totals.full_collections += group->generation == 2 ? group->count : 0;
		totals.longest_pause_ns = MAX(totals.longest_pause_ns, group->longest_pause_ns);
		pause_ns += group->pause_ns;
	}
	totals.paused_share = known_share(MIN(pause_ns, activity->window_ns), activity->window_ns);
	return totals;
}
