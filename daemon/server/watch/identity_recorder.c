/*
 * The `identity` recording. Each snapshot labels the live objects that have no label yet, and the runtime's
 * reports carry the labels through every GC. So any two snapshots of a series compare directly, whatever lies
 * between them. Whenever the reports may be incomplete, every label is forgotten and a new series begins.
 *
 * The runtime shows that it dropped a thread's last events only when that thread writes again, or as the
 * session ends. So each snapshot ends the session, and a successor that was opened before the capture carries
 * on.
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
	struct event_stream_options options;
	struct event_stream *stream;
	struct event_stream *successor; /* during a capture: held, or NULL and `no_successor` says why */
	struct error *no_successor;
	uint64_t after_ns, until_ns; /* other events belong to the stream before, or to the successor */
	struct movement *movement;
	uint64_t recording, series, next_label;
	char series_reason[SENTENCE_SIZE];
};

static void lose_track(struct tracker *tracker, const char *reason)
{
	movement_reset(tracker->movement);
	if (tracker->next_label == FIRST_LABEL)
		return; /* no snapshot has a label of this series */
	log_warning("the identity recording of process %u lost track, and begins afresh: %s",
		    tracker->options.target.pid, reason);
	tracker->series++;
	tracker->next_label = FIRST_LABEL;
	TEXT_SET(tracker->series_reason, reason);
}

static struct error *on_event(void *context, const struct nettrace_event *event, uint64_t lost_events)
{
	struct tracker *tracker = context;
	if (lost_events || event->time_ns <= tracker->after_ns || event->time_ns > tracker->until_ns)
		return NULL;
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
	tracker->until_ns = UINT64_MAX;
	tracker->next_label = FIRST_LABEL;
	if (getrandom(&tracker->recording, sizeof(tracker->recording), 0) < 0)
		return error_os(errno, "choosing the recording's id");
	TRY(movement_create(MAX_RANGES, &tracker->movement));
	tracker->options = (struct event_stream_options){
		.warden = target->warden,
		.target = target->process->id,
		.kind = SESSION_MOVEMENT,
		.handle = on_event,
		.context = tracker,
	};
	TRY(event_stream_open(&tracker->options, &tracker->stream));
	tracker->options.held = true;
	*ret = TAKE_PTR(tracker);
	return NULL;
}

static struct error *check(void *recording)
{
	struct tracker *tracker = recording;
	return event_stream_check(tracker->stream);
}

static struct error *before_capture(void *recording)
{
	struct tracker *tracker = recording;
	event_stream_hold(tracker->stream);
	tracker->no_successor = event_stream_open(&tracker->options, &tracker->successor);
	return NULL;
}

/*
 * Brings the follower to the moment of the snapshot, knowing of every loss until then. The stream stays held.
 */
static struct error *catch_up(struct tracker *tracker, const struct capture *capture)
{
	if (capture->method == CAPTURE_EVENTS || !is_known(capture->frozen_at_ns))
		return error_new(ERROR_UNSUPPORTED, "only the precopy, fork and copy methods can tell them");
	if (!tracker->successor)
		return TAKE_PTR(tracker->no_successor);
	tracker->until_ns = capture->frozen_at_ns;
	event_stream_release(tracker->stream);
	struct error *error = event_stream_finish(tracker->stream);
	uint64_t lost_events = event_stream_status(tracker->stream).lost_events;
	event_stream_destroy(tracker->stream);
	if (error || lost_events)
		lose_track(tracker, error ? error->message : LOSS_REASON);

	tracker->stream = TAKE_PTR(tracker->successor);
	tracker->after_ns = TAKE(tracker->until_ns, UINT64_MAX);
	return error;
}

static void carry_on(struct tracker *tracker)
{
	event_stream_release(tracker->stream);
	event_stream_destroy(TAKE_PTR(tracker->successor));
	error_destroy(TAKE_PTR(tracker->no_successor));
}

static struct error *identify(struct tracker *tracker, struct snapshot *snapshot, struct identity *identity)
{
	const struct capture *capture;
	const struct graph *graph;
	TRY(snapshot_section(snapshot, &capture_section, &capture));
	TRY(catch_up(tracker, capture));
	TRY(snapshot_section(snapshot, &graph_section, &graph));
	struct error *error = label_live_objects(tracker->movement, graph, &tracker->next_label);
	if (!error)
		error = movement_mark(tracker->movement, identity);
	if (error)
		lose_track(tracker, error->message);
	return error;
}

static struct error *after_capture(void *recording, struct snapshot *snapshot)
{
	struct tracker *tracker = recording;
	if (!snapshot || !snapshot_entry(snapshot)->has_graph) {
		carry_on(tracker);
		return NULL;
	}
	struct identity identity = { .recording = tracker->recording };
	_cleanup_error_ struct error *failure = identify(tracker, snapshot, &identity);
	_cleanup_free_ struct labelled_range *ranges = identity.ranges;
	_cleanup_free_ struct labelled_range *doubts = identity.doubts;
	char series_reason[SENTENCE_SIZE];
	TEXT_SET(series_reason, tracker->series_reason);
	identity.series = tracker->series;
	carry_on(tracker);

	identity.series_reason = series_reason[0] ? series_reason : NULL;
	identity.failure = failure ? failure->message : NULL;
	return snapshot_add_section(snapshot, &identity_section, &identity);
}

const struct recorder identity_recorder = {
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
