/*
 * The `identity` recording. Each snapshot labels the live objects that have no label yet, and the runtime's
 * reports carry the labels through every GC. So any two snapshots of a series compare directly, whatever lies
 * between them. Whenever the reports may be incomplete, every label is forgotten and a new series begins.
 */
#include <sys/random.h>

#include "allocations/labelling.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/unknown.h"
#include "model/capture.h"
#include "store/fixed_text.h"
#include "watch/actions.h"
#include "watch/event_stream.h"
#include "watch/recorder.h"

/* About 100 MB. A range is a run of objects that have stayed neighbours, so most heaps need far fewer. */
#define MAX_RANGES 4000000
#define FIRST_LABEL 8 /* label 0 would give NO_IDENTITY */
#define LOSS_REASON "the runtime dropped some of its GC events"

/* The stream's thread has all this, except while the stream is held. */
struct tracker {
	struct event_stream *stream;
	struct movement *movement;
	uint32_t pid;
	uint64_t recording, series, next_label;
	char series_reason[SENTENCE_SIZE];
	uint64_t lost_events; /* those that have been dealt with */
	uint64_t lost_before_capture;
};

static void lose_track(struct tracker *tracker, const char *reason)
{
	movement_reset(tracker->movement);
	if (tracker->next_label == FIRST_LABEL)
		return; /* no snapshot has a label of this series */
	log_warning("the identity recording of process %u lost track, and begins afresh with the next "
		    "snapshot: %s",
		    tracker->pid, reason);
	tracker->series++;
	tracker->next_label = FIRST_LABEL;
	TEXT_SET(tracker->series_reason, reason);
}

static void note_losses(struct tracker *tracker, uint64_t lost_events)
{
	if (lost_events > tracker->lost_events) {
		tracker->lost_events = lost_events;
		lose_track(tracker, LOSS_REASON);
	}
}

static struct error *on_event(void *context, const struct nettrace_event *event, uint64_t lost_events)
{
	struct tracker *tracker = context;
	note_losses(tracker, lost_events);
	_cleanup_error_ struct error *error = movement_event(tracker->movement, event);
	if (error)
		lose_track(tracker, error->message);
	return NULL;
}

static void stop(void *recording)
{
	struct tracker *tracker = recording;
	event_stream_destroy(tracker->stream);
	movement_destroy(tracker->movement);
	free(tracker);
}

DEFINE_CLEANUP(struct tracker *, stop)

static struct error *start(const struct recording_target *target, void **ret)
{
	_cleanup_(stopp) struct tracker *tracker = calloc(1, sizeof(*tracker));
	TRY_ALLOC(tracker);
	tracker->pid = target->process->id.pid;
	tracker->next_label = FIRST_LABEL;
	if (getrandom(&tracker->recording, sizeof(tracker->recording), 0) < 0)
		return error_os(errno, "choosing the recording's id");
	TRY(movement_create(MAX_RANGES, &tracker->movement));
	struct event_stream_options options = {
		.warden = target->warden,
		.target = target->process->id,
		.kind = SESSION_MOVEMENT,
		.handle = on_event,
		.context = tracker,
	};
	TRY(event_stream_open(&options, &tracker->stream));
	*ret = TAKE_PTR(tracker);
	return NULL;
}

static struct error *check(void *recording)
{
	struct tracker *tracker = recording;
	struct event_stream_status status = event_stream_status(tracker->stream);
	return status.ended ? error_new(ERROR_GONE, "%s", status.failure ?: "the runtime ended its events")
			    : NULL;
}

static struct error *before_capture(void *recording)
{
	struct tracker *tracker = recording;
	event_stream_hold(tracker->stream);
	tracker->lost_before_capture = event_stream_status(tracker->stream).lost_events;
	note_losses(tracker, tracker->lost_before_capture);
	return NULL;
}

/* Brings the follower to the moment of the snapshot. */
static struct error *catch_up(struct tracker *tracker, const struct capture *capture)
{
	if (capture->method == CAPTURE_EVENTS || !is_known(capture->frozen_at_ns))
		return error_new(ERROR_UNSUPPORTED, "only the fork and copy methods can tell them");
	TRY(event_stream_advance(tracker->stream, capture->frozen_at_ns));
	/* A loss that shows now may lie on either side of the snapshot, so no series begins here. */
	uint64_t lost_events = event_stream_status(tracker->stream).lost_events;
	note_losses(tracker, lost_events);
	return lost_events > tracker->lost_before_capture ? error_new(ERROR_GONE, LOSS_REASON) : NULL;
}

static struct error *identify(struct tracker *tracker, struct snapshot *snapshot, struct arena *arena,
			      struct identity *identity)
{
	const struct capture *capture;
	const struct graph *graph;
	TRY(snapshot_section(snapshot, &capture_section, &capture));
	TRY(catch_up(tracker, capture));
	TRY(snapshot_section(snapshot, &graph_section, &graph));
	struct error *error = label_live_objects(tracker->movement, graph, &tracker->next_label);
	if (error) {
		lose_track(tracker, error->message);
		return error;
	}
	struct gc_history history = movement_mark(tracker->movement);
	history.young_sweeps =
		arena_copy(arena, history.young_sweeps, history.young_sweep_count, sizeof(uint64_t));
	TRY_ALLOC(history.young_sweeps);
	identity->history = history;
	return movement_ranges(tracker->movement, &identity->ranges, &identity->range_count);
}

static struct error *after_capture(void *recording, struct snapshot *snapshot)
{
	struct tracker *tracker = recording;
	if (!snapshot || !snapshot_entry(snapshot)->has_graph) {
		event_stream_release(tracker->stream);
		return NULL;
	}
	struct identity identity = { .recording = tracker->recording };
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_error_ struct error *failure = identify(tracker, snapshot, &arena, &identity);
	_cleanup_free_ struct labelled_range *ranges = identity.ranges;
	char series_reason[SENTENCE_SIZE];
	TEXT_SET(series_reason, tracker->series_reason);
	identity.series = tracker->series;
	event_stream_release(tracker->stream);

	identity.series_reason = series_reason[0] ? series_reason : NULL;
	identity.failure = failure ? failure->message : NULL;
	return snapshot_add_section(snapshot, &identity_section, &identity);
}

static const struct recorder identity_recorder = {
	.name = "identity",
	.cost = "Every GC reports what it moved, which slows code that does little but allocate by up to a "
		"quarter. Each background GC also gains a pause of 10 to 30 ms for every million objects.",
	.default_duration_ms = LEAK_HUNT_DEFAULT_DURATION_MS,
	.waits_out_background_gc = true,
	.start = start,
	.stop = stop,
	.check = check,
	.before_capture = before_capture,
	.after_capture = after_capture,
};
RECORDER(identity_recorder);
