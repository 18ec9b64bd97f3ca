#include "watch/roster.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/fixed_text.h"
#include "store/service.h"

/* A start time is exact only to a clock tick, and an end only to a sample. */
#define SUCCESSION_SLACK_MS 1500
#define MAX_EXIT_COUNTS 256

struct roster {
	struct watch *watch;
	struct store *store;

	/* Held while a target joins or leaves, so that the list and the catalogue agree. Before `mutex`. */
	pthread_mutex_t change_mutex;

	/* Never held for long. Changing `running` takes both mutexes, so reading it takes either. */
	pthread_mutex_t mutex;
	struct target_list running, departed;
	VECTOR(struct exit_count) exits;
};

void target_list_release(struct target_list *list)
{
	vector_for_each(target, list)
		target_release(*target);
	vector_deinit(list);
}

struct error *roster_create(struct watch *watch, struct roster **ret)
{
	TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct roster){
		.watch = watch,
		.store = watch_store(watch),
		.change_mutex = PTHREAD_MUTEX_INITIALIZER,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	return NULL;
}

void roster_destroy(struct roster *roster)
{
	if (!roster)
		return;
	target_list_release(&roster->running);
	target_list_release(&roster->departed);
	vector_deinit(&roster->exits);
	free(roster);
}

static bool succeeds(const struct target_entry *later, const struct target_entry *earlier)
{
	if (earlier->exit_kind == EXIT_NONE || earlier->next_run[0] || later->exit_kind != EXIT_NONE ||
	    later->previous_run[0])
		return false;
	if (earlier->exit_kind == EXIT_EXEC)
		return earlier->pid == later->pid && earlier->start_ticks == later->start_ticks;
	return service_key(later) == service_key(earlier) &&
	       later->started_at + SUCCESSION_SLACK_MS >= earlier->ended_at &&
	       later->started_at > earlier->started_at;
}

/* The entry that the process had before a restart, or else a new one that links to its previous run. */
static struct error *make_entry(struct store *store, const struct process_description *process,
				struct target_entry *ret)
{
	_cleanup_free_ struct target_entry *known = NULL;
	size_t count;
	TRY(store_targets(store, &known, &count));
	for (size_t i = 0; i < count; i++) {
		if (!known[i].imported && known[i].exit_kind == EXIT_NONE &&
		    target_entry_is_process(&known[i], process)) {
			*ret = known[i];
			return NULL;
		}
	}
	*ret = (struct target_entry){ .first_seen_at = clock_wall_ms() };
	store_new_id('t', ret->id);
	target_entry_describe(ret, process);
	for (size_t i = count; i-- > 0;)
		if (succeeds(ret, &known[i]))
			TEXT_SET(ret->previous_run, known[i].id);
	return NULL;
}

/* Gives it the lowest number that no other running target of its name has. */
static void number_replica(const struct roster *roster, struct target *target)
{
	bool used[WATCH_MAX_TARGETS + 1] = { 0 };
	struct target_entry entry = target_entry(target);
	vector_for_each(other, &roster->running)
		if (*other != target && strcmp(target_entry(*other).name, entry.name) == 0)
			used[target_replica(*other)] = true;
	uint32_t replica = 0;
	while (used[replica])
		replica++;
	target_set_replica(target, replica);
}

static bool is_process(struct target *target, const struct process_description *process)
{
	struct target_entry entry = target_entry(target);
	return target_entry_is_process(&entry, process);
}

static struct error *enlist(struct roster *roster, struct target *target)
{
	LOCK_SCOPE(&roster->mutex);
	/* So that leaving cannot fail. */
	TRY_ALLOC(vector_reserve(&roster->departed, roster->departed.count + roster->running.count + 1));
	TRY_ALLOC(vector_push(&roster->running, target));
	target_retain(target);
	return NULL;
}

struct error *roster_admit(struct roster *roster, const struct process_description *process,
			   struct target **ret, bool *created)
{
	LOCK_SCOPE(&roster->change_mutex);
	*created = false;
	vector_for_each(known, &roster->running) {
		if (is_process(*known, process)) {
			*ret = target_retain(*known);
			return NULL;
		}
	}
	if (roster->running.count >= WATCH_MAX_TARGETS)
		return error_new(ERROR_LIMIT, "heapwatch watches at most %d processes at once",
				 WATCH_MAX_TARGETS);

	struct target_entry entry;
	_cleanup_target_ struct target *target = NULL;
	TRY(make_entry(roster->store, process, &entry));
	TRY(target_create(roster->watch, &entry, process, &target));
	number_replica(roster, target);
	TRY(enlist(roster, target));
	target_save_or_log(target); /* a full disk must not stop the sampling */
	*created = true;
	*ret = TAKE_PTR(target);
	return NULL;
}

bool roster_update(struct roster *roster, struct target *target, const struct process_description *process)
{
	LOCK_SCOPE(&roster->change_mutex);
	if (!target_is_running(target) || !is_process(target, process))
		return false;
	bool renamed = strcmp(target_entry(target).name, process->name) != 0;
	if (target_update(target, process))
		target_save_or_log(target);
	if (renamed)
		number_replica(roster, target);
	return true;
}

static void delist(struct roster *roster, struct target *target)
{
	LOCK_SCOPE(&roster->mutex);
	struct target_list *running = &roster->running;
	size_t kept = 0;
	vector_for_each(each, running)
		if (*each != target)
			running->items[kept++] = *each;
	running->count = kept;
	roster->departed.items[roster->departed.count++] = target;
}

static void count_exit(struct roster *roster, const struct target_entry *entry)
{
	LOCK_SCOPE(&roster->mutex);
	vector_for_each(exits, &roster->exits) {
		if (exits->kind == entry->exit_kind && strcmp(exits->name, entry->name) == 0 &&
		    strcmp(exits->container_name, entry->container_name) == 0 &&
		    strcmp(exits->pod_namespace, entry->pod_namespace) == 0) {
			exits->count++;
			return;
		}
	}
	struct exit_count first = { .kind = entry->exit_kind, .count = 1 };
	TEXT_SET(first.name, entry->name);
	TEXT_SET(first.container_name, entry->container_name);
	TEXT_SET(first.pod_namespace, entry->pod_namespace);
	if (roster->exits.count < MAX_EXIT_COUNTS && !vector_push(&roster->exits, first))
		log_warning("out of memory while counting an exit");
}

/* A quick restart can be found before the end of the run that it replaces. */
static void link_successor(const struct roster *roster, const struct target_entry *ended)
{
	vector_for_each(other, &roster->running) {
		struct target_entry entry = target_entry(*other);
		if (succeeds(&entry, ended)) {
			target_set_previous_run(*other, ended->id);
			target_save_or_log(*other);
			return;
		}
	}
}

static void log_end(struct target *target, enum exit_kind kind, int32_t status)
{
	struct target_title title = target_title(target);
	if (kind == EXIT_CODE)
		log_info("%s exited with status %d", title.text, status);
	else if (kind == EXIT_SIGNAL)
		log_info("%s was killed by signal %d", title.text, status);
	else if (kind == EXIT_OOM_KILL)
		log_warning("%s was killed for lack of memory", title.text);
	else if (kind == EXIT_STOPPED)
		log_info("stopping %s", title.text);
	else
		log_info("%s %s", title.text, kind == EXIT_EXEC ? "now runs another program" : "has ended");
}

void roster_end(struct roster *roster, struct target *target, enum exit_kind kind, int32_t status)
{
	LOCK_SCOPE(&roster->change_mutex);
	if (!target_set_ended(target, kind, status))
		return;
	struct target_entry entry = target_entry(target);
	count_exit(roster, &entry);
	log_end(target, kind, status);
	target_save_or_log(target); /* first, so that a reader finds it either running or ended */
	link_successor(roster, &entry);
	delist(roster, target);
	watch_note_change(roster->watch);
}

static struct target *find_running(struct roster *roster, const char *id)
{
	LOCK_SCOPE(&roster->mutex);
	vector_for_each(target, &roster->running)
		if (strcmp(target_id(*target), id) == 0)
			return target_retain(*target);
	return NULL;
}

struct error *roster_delete(struct roster *roster, const char *id)
{
	LOCK_SCOPE(&roster->change_mutex);
	_cleanup_target_ struct target *target = find_running(roster, id);
	if (target) {
		target_set_deleted(target);
		delist(roster, target);
		log_info("no longer watching %s", target_title(target).text);
	}
	return store_target_delete(roster->store, id);
}

void roster_take_departed(struct roster *roster, struct target_list *ret)
{
	LOCK_SCOPE(&roster->mutex);
	if (!vector_reserve(ret, roster->departed.count))
		return; /* they are left for the next call */
	vector_for_each(target, &roster->departed)
		ret->items[ret->count++] = *target;
	roster->departed.count = 0;
}

struct error *roster_running(struct roster *roster, struct target_list *ret)
{
	LOCK_SCOPE(&roster->mutex);
	TRY_ALLOC(vector_reserve(ret, roster->running.count));
	vector_for_each(target, &roster->running)
		ret->items[ret->count++] = target_retain(*target);
	return NULL;
}

size_t roster_count(struct roster *roster)
{
	LOCK_SCOPE(&roster->mutex);
	return roster->running.count;
}

struct error *roster_find(struct roster *roster, const char *id, struct target **ret)
{
	*ret = find_running(roster, id);
	if (*ret)
		return NULL;
	struct target_entry entry;
	TRY(store_target_get(roster->store, id, &entry));
	if (entry.imported)
		return error_new(ERROR_CONFLICT,
				 "%s holds imported snapshots, and is not a process on this host",
				 entry.name);
	if (entry.exit_kind == EXIT_NONE)
		return error_new(ERROR_CONFLICT,
				 "%s (pid %d) is no longer watched; add its pid to watch it again",
				 entry.name, entry.pid);
	return error_new(ERROR_GONE, "%s (pid %d) has ended; its timeline and snapshots remain", entry.name,
			 entry.pid);
}

struct error *roster_exits(struct roster *roster, struct exit_count **ret, size_t *count)
{
	LOCK_SCOPE(&roster->mutex);
	TRY_ALLOC(*ret = calloc(roster->exits.count + 1, sizeof(**ret)));
	for (*count = 0; *count < roster->exits.count; ++*count)
		(*ret)[*count] = roster->exits.items[*count];
	return NULL;
}
