/* Force GC as a job: merged with others, and never during a capture of the same target. */
#include "base/log.h"
#include "base/unknown.h"
#include "watch/actions.h"
#include "watch/capture_queue.h"
#include "watch/gc_command.h"
#include "watch/roster.h"

struct collection {
	struct gc_outcome outcome; /* first, since job_context() gives it */
	struct target *target;
};

static void collection_destroy(void *context)
{
	struct collection *collection = context;
	target_release(collection->target);
	free(collection);
}

static struct error *run(struct job *job, void *context)
{
	struct collection *collection = context;
	struct target *target = collection->target;
	struct watch *watch = target_watch(target);
	_cleanup_(turn_endp) struct turn *turn = NULL;
	TRY(capture_queue_join(watch_capture_queue(watch), target_id(target), TURN_FORCE_GC, &turn));
	job_set_queued(job, true);
	turn_await(turn);
	job_set_queued(job, false);
	if (job_cancelled(job))
		return jobs_stopping_error();

	struct force_gc_result result;
	job_set_progress(job, "collecting", NAN);
	TRY(force_gc(watch_warden(watch), target_process(target), &result));
	collection->outcome = (struct gc_outcome){ result.before_bytes, result.after_bytes,
						   result.collections, result.pause_ms };
	target_add_cost(target, &(struct target_cost){ .forced_gcs = 1 });
	return NULL;
}

struct error *watch_force_gc(struct watch *watch, const char *id, const char *caller, struct job **ret)
{
	_cleanup_target_ struct target *target = NULL;
	TRY(roster_find(watch_roster(watch), id, &target));
	TRY(error_wrap(target_require(target, "force_gc"), "cannot force a GC"));
	log_info("forcing a GC in %s%s%s", target_title(target).text, caller ? ", asked by " : "",
		 caller ?: "");

	struct collection *collection = calloc(1, sizeof(*collection));
	TRY_ALLOC(collection);
	collection->target = target_retain(target);
	struct job_spec spec = { "gc",	     target_id(target),	   run, collection_destroy,
				 collection, .overlap = JOBS_MERGE };
	return job_start(watch, &spec, ret);
}
