#include "watch/watch.h"

#include <malloc.h>

#include "base/log.h"
#include "base/text.h"
#include "store/suspensions.h"
#include "warden_client/client.h"
#include "watch/capture_queue.h"
#include "watch/discovery.h"
#include "watch/examiner.h"
#include "watch/heap_analysis.h"
#include "watch/job.h"
#include "watch/recorder.h"
#include "watch/roster.h"
#include "watch/sampler.h"
#include "watch/startup_gate.h"
#include "watch/ticker.h"

/* Well past anything that load alone explains. */
#define STALLED_MS 30000

/* Only `changes` changes while a thread of the watch runs. */
struct watch {
	struct watch_options options;
	int64_t started_at;
	struct suspensions *suspensions;
	struct jobs *jobs;
	struct capture_queue *capture_queue;
	struct roster *roster;
	struct examiner *examiner;
	struct discovery *discovery;
	struct sampler *sampler;
	struct ticker *upkeep;
	uint64_t changes; /* atomic */
};

const struct target_settings target_settings_default = {
	.interval_ms = UINT64_C(5) * 60 * 1000,
	.method = "auto",
	.max_pause_ms = 500,
	.trigger_max_pause_ms = 3000,
	.triggers = { .limit = true, .limit_share = 0.85, .cooldown_ms = UINT64_C(60) * 1000 },
};

struct error *watch_parse_method(const char *name, enum capture_method *ret)
{
	*ret = CAPTURE_AUTO;
	if (name && *name && !capture_method_parse(name, ret))
		return error_new(ERROR_INVALID,
				 "\"%.40s\" is not a capture method; use auto, precopy, fork, copy or events",
				 name);
	return NULL;
}

const struct target_settings *watch_settings_for(const struct watch *watch, const char *name)
{
	for (size_t i = 0; i < watch->options.named_count; i++)
		if (text_glob(watch->options.named[i].name_glob, name))
			return &watch->options.named[i].settings;
	return &watch->options.defaults;
}

static struct error *check_settings(const struct target_settings *settings)
{
	enum capture_method method;
	bool recorded[RECORDER_COUNT];
	TRY(watch_parse_method(settings->method, &method));
	return recorder_parse_list(settings->record, recorded);
}

/* On a thread of its own, so that no target can keep the samples from being written. */
static void keep_up(void *context)
{
	struct watch *watch = context;
	jobs_expire(watch->jobs);
	if (store_repair(watch->options.store))
		discovery_restore_catalogue(watch->discovery);
	store_maintain(watch->options.store);
	error_destroy(suspensions_flush(watch->suspensions)); /* the first failure was reported */
}

static struct error *start(struct watch *watch)
{
	const struct watch_options *options = &watch->options;
	TRY(check_settings(&options->defaults));
	for (size_t i = 0; i < options->named_count; i++)
		TRY(error_wrap(check_settings(&options->named[i].settings), "settings for %s",
			       options->named[i].name_glob));
	heap_analysis_use_warden(options->warden);
	TRY(suspensions_open(options->store, &watch->suspensions));
	TRY(jobs_create(&watch->jobs));
	TRY(capture_queue_create(&watch->capture_queue));
	TRY(roster_create(watch, &watch->roster));
	TRY(examiner_create(watch, &watch->examiner));
	TRY(discovery_create(watch, &watch->discovery));
	if (options->exact_allocations)
		TRY(startup_gate_open(options->warden));
	TRY(discovery_start(watch->discovery));
	TRY(sampler_create(watch, &watch->sampler));
	return ticker_start("upkeep", TICK_MS, keep_up, watch, &watch->upkeep);
}

struct error *watch_create(const struct watch_options *options, struct watch **ret)
{
	/*
	 * With a thread for each target and job, glibc's defaults would keep freed memory in a great many
	 * places.
	 */
	mallopt(M_ARENA_MAX, 2);
	mallopt(M_MMAP_THRESHOLD, 256 * KIB);

	struct watch *watch = malloc(sizeof(*watch));
	TRY_ALLOC(watch);
	*watch = (struct watch){ .options = *options, .started_at = clock_wall_ms() };
	struct error *error = start(watch);
	if (error) {
		watch_destroy(watch);
		return error;
	}
	*ret = watch;
	return NULL;
}

void watch_stop(struct watch *watch)
{
	if (watch->jobs)
		jobs_stop(watch->jobs);
	examiner_stop(watch->examiner);
	if (watch->discovery)
		discovery_stop(watch->discovery);
	if (watch->options.exact_allocations)
		startup_gate_close();
}

void watch_end_run(struct watch *watch)
{
	_cleanup_target_list_ struct target_list targets = { 0 };
	log_failure(roster_running(watch->roster, &targets), "recording the end of the program");
	sampler_sample(targets.items, targets.count);
	vector_for_each(target, &targets)
		if (target_is_from_run(*target))
			roster_end(watch->roster, *target, EXIT_STOPPED, 0);
}

void watch_destroy(struct watch *watch)
{
	if (!watch)
		return;
	watch_stop(watch);
	ticker_stop(watch->upkeep);
	sampler_destroy(watch->sampler);
	discovery_destroy(watch->discovery);
	examiner_destroy(watch->examiner);
	jobs_destroy(watch->jobs);
	roster_destroy(watch->roster);
	capture_queue_destroy(watch->capture_queue);
	suspensions_close(watch->suspensions);
	heap_analysis_use_warden(NULL);
	free(watch);
}

const struct watch_options *watch_options(const struct watch *watch)
{
	return &watch->options;
}

struct store *watch_store(struct watch *watch)
{
	return watch->options.store;
}

struct warden *watch_warden(struct watch *watch)
{
	return watch->options.warden;
}

struct capture_queue *watch_capture_queue(struct watch *watch)
{
	return watch->capture_queue;
}

struct discovery *watch_discovery(struct watch *watch)
{
	return watch->discovery;
}

struct examiner *watch_examiner(struct watch *watch)
{
	return watch->examiner;
}

struct jobs *watch_jobs(struct watch *watch)
{
	return watch->jobs;
}

void watch_note_change(struct watch *watch)
{
	__atomic_add_fetch(&watch->changes, 1, __ATOMIC_RELEASE);
}

uint64_t watch_changes(struct watch *watch)
{
	return __atomic_load_n(&watch->changes, __ATOMIC_ACQUIRE);
}

struct roster *watch_roster(struct watch *watch)
{
	return watch->roster;
}

struct suspensions *watch_suspensions(struct watch *watch)
{
	return watch->suspensions;
}

struct error *watch_health(struct watch *watch)
{
	if (!warden_is_alive(watch->options.warden))
		return error_new(ERROR_GONE, "the warden process has died; restart heapwatch");
	TRY(store_health(watch->options.store));
	uint64_t silent_ms = sampler_silent_ms(watch->sampler);
	if (silent_ms > STALLED_MS)
		return error_new(ERROR_TIMEOUT, "sampling has stalled for %d seconds",
				 (int)(silent_ms / 1000));
	return NULL;
}

void watch_counters(struct watch *watch, struct watch_counters *ret)
{
	*ret = (struct watch_counters){
		.targets = roster_count(watch->roster),
		.captures_queued = capture_queue_length(watch->capture_queue),
		.started_at = watch->started_at,
	};
}

struct error *watch_exits(struct watch *watch, struct exit_count **ret, size_t *count)
{
	return roster_exits(watch->roster, ret, count);
}
