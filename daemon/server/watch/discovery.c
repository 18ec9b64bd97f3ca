#include "watch/discovery.h"

#include <stdatomic.h>

#include "base/log.h"
#include "base/text.h"
#include "warden_client/processes.h"
#include "watch/job.h"
#include "watch/readings.h"
#include "watch/recording_jobs.h"
#include "watch/recordings.h"
#include "watch/roster.h"
#include "watch/sampler.h"
#include "watch/ticker.h"

#define MIN_AGE_MS 10000
/* A scan of the whole host reads something of every process, so it is not done at every tick. */
#define HOST_SCAN_TICKS 3
/* A process that no selector wanted may call exec, so each is looked at again this often. */
#define RECONSIDER_TICKS 60
/* A young process is still loading its runtime and opening its diagnostics socket. */
#define YOUNG_SAMPLES 10
#define DESCRIBE_TICKS 60
/* With exact allocations, a new runtime waits at its start until it is found. */
#define EAGER_SCAN_MS 100
#define MAX_DISMISSED 1024

struct process_set {
	struct process_id *items;
	size_t count, capacity;
};

struct discovery {
	struct watch *watch;
	const struct watch_options *options;
	struct roster *roster;
	struct ticker *ticker;
	atomic_bool stopped, catalogue_rebuilt;

	/* The ticker's own. */
	struct process_set passed_over; /* no selector wants them */
	uint64_t calls;
	bool failing;

	pthread_mutex_t mutex;
	struct process_set dismissed;
};

struct error *discovery_create(struct watch *watch, struct discovery **ret)
{
	TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct discovery){
		.watch = watch,
		.options = watch_options(watch),
		.roster = watch_roster(watch),
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	return NULL;
}

void discovery_destroy(struct discovery *discovery)
{
	if (!discovery)
		return;
	vector_deinit(&discovery->passed_over);
	vector_deinit(&discovery->dismissed);
	free(discovery);
}

static bool matches_any(const char *const *globs, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (text_glob(globs[i], name))
			return true;
	return false;
}

static bool has_selector(const struct watch_options *options)
{
	return options->pid_count || options->name_count || options->from_run || options->finds_nothing;
}

static bool is_selected(const struct watch_options *options, const struct process_description *process)
{
	if (process->ignored || matches_any(options->excludes, options->exclude_count, process->name))
		return false;
	return !has_selector(options) || (options->from_run && process->from_run) ||
	       matches_any(options->names, options->name_count, process->name);
}

static bool is_given_pid(const struct watch_options *options, uint32_t pid)
{
	for (size_t i = 0; i < options->pid_count; i++)
		if ((uint32_t)options->pids[i] == pid)
			return true;
	return false;
}

static bool scans_host(const struct watch_options *options)
{
	return options->name_count || !has_selector(options);
}

static bool has_ended(const struct error *error)
{
	return error && (error->code == ERROR_NOT_FOUND || error->code == ERROR_GONE);
}

static void follow_gcs(const struct discovery *discovery, struct target *target,
		       const struct process_description *process)
{
	if (process->kind != PROCESS_NATIVE && !discovery->options->without_gc_events)
		log_failure(
			readings_follow_gcs(target_readings(target), discovery->options->warden, process->id),
			"following the GCs of %s", target_title(target).text);
}

static void retire(struct target *target)
{
	recordings_retire(target_recordings(target));
	readings_stop(target_readings(target));
}

static struct error *begin_target(struct discovery *discovery, struct process_id id, bool requested,
				  struct target **ret, bool *created)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct process_description process;
	if (discovery->stopped)
		return jobs_stopping_error();
	TRY(warden_describe(discovery->options->warden, id, &arena, &process));
	TRY(roster_admit(discovery->roster, &process, ret, created));
	if (requested) {
		target_set_requested(*ret);
		target_save_or_log(*ret);
	}
	if (!*created)
		return NULL;
	log_info("watching %s", target_title(*ret).text);
	follow_gcs(discovery, *ret, &process);
	sampler_sample(ret, 1);
	recording_jobs_tend(*ret);
	if (discovery->stopped) /* discovery_stop() may have missed it */
		retire(*ret);
	return NULL;
}

static struct error *begin(struct discovery *discovery, struct process_id id, bool requested)
{
	_cleanup_target_ struct target *target = NULL;
	bool created;
	return begin_target(discovery, id, requested, &target, &created);
}

struct error *discovery_add(struct discovery *discovery, pid_t pid, struct target **ret, bool *created)
{
	return begin_target(discovery, (struct process_id){ .pid = (uint32_t)pid }, true, ret, created);
}

struct error *discovery_dismiss(struct discovery *discovery, struct process_id process)
{
	LOCK_SCOPE(&discovery->mutex);
	struct process_set *dismissed = &discovery->dismissed;
	if (dismissed->count == MAX_DISMISSED)
		memmove(dismissed->items, dismissed->items + 1,
			--dismissed->count * sizeof(*dismissed->items));
	TRY_ALLOC(vector_push(dismissed, process));
	return NULL;
}

static struct error *list_known(struct discovery *discovery, struct process_set *ret)
{
	_cleanup_target_list_ struct target_list targets = { 0 };
	TRY(roster_running(discovery->roster, &targets));
	vector_for_each(target, &targets)
		TRY_ALLOC(vector_push(ret, target_process(*target)));
	vector_for_each(id, &discovery->passed_over)
		TRY_ALLOC(vector_push(ret, *id));
	/* Last, since a target is dismissed before it leaves the roster. */
	LOCK_SCOPE(&discovery->mutex);
	vector_for_each(id, &discovery->dismissed)
		TRY_ALLOC(vector_push(ret, *id));
	return NULL;
}

static struct error *scan(struct discovery *discovery)
{
	const struct watch_options *options = discovery->options;
	_cleanup_vector_ struct process_set known = { 0 };
	TRY(list_known(discovery, &known));

	struct process_query query = {
		.from_run_only = options->from_run && options->name_count == 0,
		.min_age_ms = has_selector(options) ? 0 : MIN_AGE_MS,
		.known = known.items,
		.known_count = known.count,
	};
	_cleanup_arena_ struct arena arena = { 0 };
	struct process_list found;
	TRY(warden_list_processes(options->warden, &query, &arena, &found));
	for (size_t i = 0; i < found.count; i++) {
		const struct process_description *process = &found.items[i];
		bool selected = is_selected(options, process);
		_cleanup_error_ struct error *error = selected ? begin(discovery, process->id, false) : NULL;
		if (error && !has_ended(error))
			log_warning("cannot watch %s (pid %u): %s", process->name, process->id.pid,
				    error->message);
		if (error || !selected)
			TRY_ALLOC(vector_push(&discovery->passed_over, process->id));
	}
	return NULL;
}

/* Deals with a target that the catalogue has as running, and the roster has not. */
static struct error *resume(struct discovery *discovery, struct target_entry *entry)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct process_description process;
	struct process_id id = { (uint32_t)entry->pid, entry->start_ticks };
	struct error *error = warden_describe(discovery->options->warden, id, &arena, &process);
	if (error && !has_ended(error))
		return error;
	bool alive = !error && target_entry_is_process(entry, &process);
	error_destroy(error);
	if (alive)
		return entry->requested ? begin(discovery, id, true) : NULL;

	entry->exit_kind = EXIT_UNOBSERVED;
	TRY(timeline_last_time(discovery->options->store, entry->id, &entry->ended_at));
	entry->ended_at = entry->ended_at ?: entry->first_seen_at;
	return store_target_put(discovery->options->store, entry);
}

static struct error *resume_all(struct discovery *discovery)
{
	_cleanup_free_ struct target_entry *entries = NULL;
	size_t count;
	TRY(store_targets(discovery->options->store, &entries, &count));
	for (struct target_entry *entry = entries; entry < entries + count; entry++) {
		if (entry->imported || entry->exit_kind != EXIT_NONE)
			continue;
		_cleanup_target_ struct target *running = NULL;
		_cleanup_error_ struct error *absent = roster_find(discovery->roster, entry->id, &running);
		if (absent && !has_ended(absent))
			log_failure(resume(discovery, entry), "resuming %s (pid %d)", entry->name,
				    entry->pid);
	}
	return NULL;
}

static struct error *restore_catalogue(struct discovery *discovery)
{
	_cleanup_target_list_ struct target_list targets = { 0 };
	TRY(roster_running(discovery->roster, &targets));
	vector_for_each(target, &targets)
		TRY(target_save(*target));
	return resume_all(discovery);
}

void discovery_restore_catalogue(struct discovery *discovery)
{
	discovery->catalogue_rebuilt = true;
}

static void retire_departed(struct discovery *discovery)
{
	_cleanup_target_list_ struct target_list departed = { 0 };
	roster_take_departed(discovery->roster, &departed);
	vector_for_each(target, &departed) {
		retire(*target);
		struct target_entry entry = target_entry(*target);
		struct process_id process = target_process(*target);
		/* Whoever named the process meant it whatever it runs: often a script that becomes the
		 * service. */
		if (entry.exit_kind == EXIT_EXEC && !discovery->stopped &&
		    (entry.requested || is_given_pid(discovery->options, process.pid)))
			log_failure(begin(discovery, process, entry.requested),
				    "following process %u after exec", process.pid);
	}
	if (departed.count > 0)
		log_failure(store_forget_old_targets(discovery->options->store), "removing old targets");
}

static bool description_is_due(struct target *target, uint64_t tick)
{
	struct target_readings readings;
	readings_describe(target_readings(target), &readings);
	/* The pid spreads the targets over the ticks. */
	return (!readings.gc_known && readings.sample_count < YOUNG_SAMPLES) ||
	       (tick + target_process(target).pid) % DESCRIBE_TICKS == 0;
}

static void describe_afresh(struct discovery *discovery, struct target *target)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct process_description process;
	_cleanup_error_ struct error *error =
		warden_describe(discovery->options->warden, target_process(target), &arena, &process);
	if (!error && roster_update(discovery->roster, target, &process))
		follow_gcs(discovery, target, &process);
}

static struct error *tend(struct discovery *discovery, uint64_t tick)
{
	retire_departed(discovery);
	if (atomic_exchange(&discovery->catalogue_rebuilt, false))
		log_failure(restore_catalogue(discovery), "restoring the list of targets");
	if (tick % RECONSIDER_TICKS == 0)
		vector_deinit(&discovery->passed_over);

	_cleanup_target_list_ struct target_list targets = { 0 };
	TRY(roster_running(discovery->roster, &targets));
	vector_for_each(target, &targets) {
		if (description_is_due(*target, tick))
			describe_afresh(discovery, *target);
		recording_jobs_tend(*target);
	}
	if (discovery->options->from_run || (scans_host(discovery->options) && tick % HOST_SCAN_TICKS == 0))
		return scan(discovery);
	return NULL;
}

static uint64_t period_ms(const struct discovery *discovery)
{
	return discovery->options->exact_allocations ? EAGER_SCAN_MS : TICK_MS;
}

static void on_tick(void *context)
{
	struct discovery *discovery = context;
	uint64_t elapsed_ms = ++discovery->calls * period_ms(discovery);
	_cleanup_error_ struct error *error =
		elapsed_ms % TICK_MS ? scan(discovery) : tend(discovery, elapsed_ms / TICK_MS);
	if (error && !discovery->failing)
		log_warning("looking for processes: %s", error->message);
	discovery->failing = error != NULL;
}

struct error *discovery_start(struct discovery *discovery)
{
	const struct watch_options *options = discovery->options;
	TRY(resume_all(discovery));
	for (size_t i = 0; i < options->pid_count; i++)
		TRY(error_wrap(
			begin(discovery, (struct process_id){ .pid = (uint32_t)options->pids[i] }, false),
			"cannot watch process %d", options->pids[i]));
	if (scans_host(options))
		log_failure(scan(discovery), "looking for processes");
	return ticker_start("discovery", period_ms(discovery), on_tick, discovery, &discovery->ticker);
}

void discovery_stop(struct discovery *discovery)
{
	ticker_stop(TAKE_PTR(discovery->ticker));
	discovery->stopped = true;
	_cleanup_target_list_ struct target_list targets = { 0 };
	log_failure(roster_running(discovery->roster, &targets), "ending the recordings");
	vector_for_each(target, &targets)
		retire(*target);
	retire_departed(discovery);
}
