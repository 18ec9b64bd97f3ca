#include "diagnostics/gc_telemetry.h"

#include <string.h>

#include "base/unknown.h"
#include "diagnostics/runtime_events.h"

static bool read_at(const struct nettrace_event *event, size_t offset, void *value, size_t size)
{
	if (offset + size > event->payload_size)
		return false;
	memcpy(value, event->payload + offset, size);
	return true;
}

static void report(struct gc_telemetry *telemetry, struct gc_under_way *gc)
{
	if (gc->started && gc->ended)
		telemetry->on_gc(telemetry->context, &gc->record, gc->trigger_thread);
	*gc = (struct gc_under_way){ 0 };
}

static void start(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	struct {
		uint32_t number, depth, reason, kind;
	} fields;
	if (!read_at(event, 0, &fields, sizeof(fields)) || fields.depth > 2 ||
	    fields.kind > GC_KIND_FOREGROUND)
		return;
	struct gc_under_way *gc =
		fields.kind == GC_KIND_BACKGROUND ? &telemetry->background : &telemetry->blocking;
	if (telemetry->background.ended)
		report(telemetry, &telemetry->background);
	report(telemetry, gc);
	gc->started = true;
	gc->trigger_thread = telemetry->trigger_thread;
	gc->record = (struct gc_record){
		.number = fields.number,
		.generation = fields.depth,
		.reason = fields.reason,
		.kind = fields.kind,
		.start_ns = event->time_ns,
		.pause_ns = telemetry->pause.state == PAUSE_SUSPENDED ? 0 : UNKNOWN,
		.before_bytes = UNKNOWN,
		.after_bytes = UNKNOWN,
		.committed_bytes = UNKNOWN,
	};
	for (int i = 0; i < GC_GENERATIONS; i++)
		gc->record.generation_bytes[i] = gc->record.free_bytes[i] = UNKNOWN;
	memset(&telemetry->sizes, 0, sizeof(telemetry->sizes));
}

/* Gives the sizes to a GC that has ended, if every heap has reported. */
static void take_sizes(struct gc_telemetry *telemetry, struct gc_under_way *gc)
{
	if (!gc->ended || gc->sized || !telemetry->sizes.heaps ||
	    telemetry->sizes.heaps != telemetry->sizes.expected_heaps)
		return;
	gc->sized = true;
	gc->record.before_bytes = telemetry->sizes.before_bytes;
	gc->record.after_bytes = telemetry->sizes.after_bytes;
	memcpy(gc->record.free_bytes, telemetry->sizes.free_bytes, sizeof(gc->record.free_bytes));
	/* A GC that did run in the background tells only what was committed when it began. */
	if (gc == &telemetry->blocking ||
	    (telemetry->pause.state == PAUSE_SUSPENDED && gc->record.start_ns >= telemetry->pause.start_ns))
		gc->record.committed_bytes = telemetry->sizes.committed_bytes ?: UNKNOWN;
	memset(&telemetry->sizes, 0, sizeof(telemetry->sizes));
}

/* A background GC ends while the application runs, so no restart follows. */
static void report_background(struct gc_telemetry *telemetry)
{
	take_sizes(telemetry, &telemetry->background);
	if (telemetry->background.sized &&
	    (telemetry->pause.state != PAUSE_SUSPENDED || telemetry->blocking.started))
		report(telemetry, &telemetry->background);
}

bool gc_heap_history_read(const struct nettrace_event *event, struct gc_heap_history *ret)
{
	const size_t count_offset = 82;
	uint32_t count = 0;
	return event->version >= 3 && read_at(event, count_offset, &count, sizeof(count)) &&
	       count == GC_GENERATIONS && read_at(event, count_offset + sizeof(count), ret, sizeof(*ret));
}

static void add_heap(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	struct gc_heap_history heap;
	if (!gc_heap_history_read(event, &heap))
		return;
	const struct gc_generation_history *rows = heap.generations;
	telemetry->sizes.heaps++;
	for (int i = 0; i < GC_GENERATIONS; i++) {
		uint64_t free_before = rows[i].listed_free_before + rows[i].other_free_before;
		uint64_t free_after = rows[i].listed_free_after + rows[i].other_free_after;
		if (rows[i].before > free_before)
			telemetry->sizes.before_bytes += rows[i].before - free_before;
		if (rows[i].after > free_after)
			telemetry->sizes.after_bytes += rows[i].after - free_after;
		telemetry->sizes.free_bytes[i] += free_after;
	}
}

static void note_committed(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	static const uint16_t name[] = u"CommittedUsage";
	struct __attribute__((packed)) {
		uint8_t name[sizeof(name)];
		uint32_t size;
		uint16_t version;
		uint64_t in_use, to_decommit, free, global_free, bookkeeping;
	} usage;
	if (read_at(event, 0, &usage, sizeof(usage)) && memcmp(usage.name, name, sizeof(name)) == 0)
		telemetry->sizes.committed_bytes = usage.in_use + usage.free;
}

static void end(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	uint32_t number = 0;
	read_at(event, 0, &number, sizeof(number));
	struct gc_under_way *gc =
		telemetry->background.record.number == number ? &telemetry->background : &telemetry->blocking;
	telemetry->latest_ended = NULL;
	if (gc->started && gc->record.number == number) {
		gc->ended = true;
		gc->record.end_ns = event->time_ns;
		take_sizes(telemetry, gc);
		telemetry->latest_ended = gc;
	}
}

static void note_generations(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	static const size_t offsets[GC_GENERATIONS] = { 0, 16, 32, 48, 94 };
	struct gc_under_way *gc = telemetry->latest_ended;
	telemetry->latest_ended = NULL;
	if (!gc)
		return;
	for (int i = 0; i < GC_GENERATIONS; i++)
		read_at(event, offsets[i], &gc->record.generation_bytes[i], sizeof(uint64_t));
	report_background(telemetry);
}

static void end_pause(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	/* One pause can serve a blocking GC and start a background one. It is counted once. */
	struct gc_under_way *gc = telemetry->blocking.started ? &telemetry->blocking : &telemetry->background;
	if (gc->started && gc->record.pause_ns != UNKNOWN && event->time_ns > telemetry->pause.start_ns)
		gc->record.pause_ns += event->time_ns - telemetry->pause.start_ns;
	telemetry->pause.state = PAUSE_NONE;
	report(telemetry, &telemetry->blocking);
	if (telemetry->background.ended) {
		/* It was announced as a background GC, and then ran as a blocking one. */
		if (telemetry->background.record.start_ns >= telemetry->pause.start_ns)
			telemetry->background.record.kind = GC_KIND_BLOCKING;
		report(telemetry, &telemetry->background);
	}
}

static void begin_pause(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	uint32_t reason = 0;
	read_at(event, 0, &reason, sizeof(reason));
	if (reason != SUSPEND_FOR_GC && reason != SUSPEND_FOR_BACKGROUND_GC)
		return;
	/* The next GC can begin before the thread that restarted the application has said so. */
	if (telemetry->pause.state == PAUSE_RESTARTING)
		end_pause(telemetry, event);
	if (telemetry->pause.state != PAUSE_NONE)
		return;
	telemetry->pause.state = PAUSE_REQUESTED;
	telemetry->pause.thread = event->thread;
	telemetry->pause.start_ns = event->time_ns;
}

static void follow_pause(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	bool same_thread = telemetry->pause.thread == event->thread;
	if (event->id == EVENT_GC_SUSPEND_END && telemetry->pause.state == PAUSE_REQUESTED && same_thread) {
		telemetry->pause.state = PAUSE_SUSPENDED;
	} else if (event->id == EVENT_GC_RESTART_BEGIN && telemetry->pause.state == PAUSE_SUSPENDED) {
		telemetry->pause.state = PAUSE_RESTARTING;
		telemetry->pause.thread = event->thread;
	} else if (event->id == EVENT_GC_RESTART_END && telemetry->pause.state == PAUSE_RESTARTING &&
		   same_thread) {
		end_pause(telemetry, event);
	}
}

void gc_telemetry_event(struct gc_telemetry *telemetry, const struct nettrace_event *event)
{
	if (event->provider != NETTRACE_PROVIDER_RUNTIME)
		return;
	switch (event->id) {
	case EVENT_GC_TRIGGERED:
		telemetry->trigger_thread = event->thread;
		break;
	case EVENT_GC_START:
		start(telemetry, event);
		break;
	case EVENT_GC_PER_HEAP_HISTORY:
		add_heap(telemetry, event);
		report_background(telemetry);
		break;
	case EVENT_GC_GLOBAL_HISTORY:
		telemetry->sizes =
			(__typeof__(telemetry->sizes)){ .committed_bytes = telemetry->sizes.committed_bytes };
		read_at(event, 8, &telemetry->sizes.expected_heaps, sizeof(uint32_t));
		break;
	case EVENT_GC_DYNAMIC:
		note_committed(telemetry, event);
		break;
	case EVENT_GC_END:
		end(telemetry, event);
		break;
	case EVENT_GC_HEAP_STATS:
		note_generations(telemetry, event);
		break;
	case EVENT_GC_SUSPEND_BEGIN:
		begin_pause(telemetry, event);
		break;
	default:
		follow_pause(telemetry, event);
	}
}

void gc_telemetry_reset(struct gc_telemetry *telemetry)
{
	*telemetry = (struct gc_telemetry){ .on_gc = telemetry->on_gc, .context = telemetry->context };
}
