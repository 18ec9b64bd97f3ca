#include "api/resources/report.h"

#include "api/resources/summary.h"
#include "api/route.h"
#include "base/unknown.h"
#include "export/report.h"
#include "store/timeline.h"

static struct error *load_subject(struct snapshot *snapshot, struct report_subject *ret)
{
	ret->number = snapshot_entry(snapshot)->number;
	ret->name = snapshot_entry(snapshot)->name;
	TRY(snapshot_section(snapshot, &capture_section, &ret->capture));
	TRY(snapshot_optional_section(snapshot, &memory_section, &ret->memory));
	TRY(snapshot_optional_section(snapshot, &heap_section, &ret->heap));
	TRY(snapshot_optional_section(snapshot, &findings_section, &ret->findings));
	return snapshot_optional_section(snapshot, &types_section, &ret->types);
}

static struct error *load_timeline(const struct report_order *order, struct arena *arena,
				   struct report_subject *ret)
{
	const struct snapshot_entry *entry = snapshot_entry(order->snapshot);
	_cleanup_timeline_ struct timeline timeline = { 0 };

	TRY(timeline_read(order->history, entry->target, &(struct timeline_query){ .to = entry->taken_at },
			  &timeline));
	struct chart_point *points = arena_new(arena, struct chart_point, timeline.sample_count);
	TRY_ALLOC(points);
	for (size_t i = 0; i < timeline.sample_count; i++) {
		const uint64_t *bytes = timeline.samples[i].bytes;

		points[i] = (struct chart_point){ timeline.samples[i].time, bytes[SAMPLE_RESIDENT], 0 };
		for (int field = SAMPLE_GEN0; field <= SAMPLE_POH; field++)
			points[i].heap_bytes = known_sum(points[i].heap_bytes, bytes[field]);
	}
	ret->points = points;
	ret->point_count = timeline.sample_count;
	return NULL;
}

struct error *report_of_snapshot(const struct report_order *order, struct buffer *out)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct report_subject current = { .keeps_history = order->history,
					  .lists_every_class = order->lists_every_class },
			      earlier = { 0 };

	TRY(load_subject(order->snapshot, &current));
	if (order->baseline)
		TRY(error_wrap(load_subject(order->baseline, &earlier), "the baseline"));
	if (order->history && order->format == &html_format)
		TRY(load_timeline(order, &arena, &current));
	return report_write(&current, order->baseline ? &earlier : NULL, order->format, out);
}

struct error *reply_report(struct request *request, const struct document_format *format)
{
	_cleanup_snapshot_ struct snapshot *examined = NULL;
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY(summary_open_examined(request, &examined));
	TRY(report_of_snapshot(&(struct report_order){ examined, request_baseline(request), format,
						       .history = request_store(request) },
			       &text));
	return reply_buffer(request, format->content_type, &text);
}
