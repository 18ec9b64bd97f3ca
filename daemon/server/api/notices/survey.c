#include "api/notices/survey.h"

#include <inttypes.h>
#include <string.h>

#include "api/value.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/findings.h"
#include "store/service.h"
#include "store/snapshot.h"
#include "watch/targets.h"

#define MINUTE_MS INT64_C(60000)
/* A service's OOM kills within this time are one notice. */
#define OOM_QUIET_MS (10 * MINUTE_MS)
/* An older OOM kill is no news, and a warning that no run has had for so long has ended. */
#define MEMORY_MS (60 * MINUTE_MS)

/* `told` has the latest notice and its `time` under "SERVICE/FINDING", and under "SERVICE" for an OOM kill.
 */
struct survey {
	const struct notifier_options *options;
	int64_t now;
	json_t *told, *notices;
	json_t *standing; /* those keys that some replica has now */
	json_t *running;  /* by target, whether it has findings; by service, when its newest run that can tell
			     a growth began */
	struct arena arena;
};

static const char *service_of(struct survey *survey, const struct target_entry *target)
{
	return arena_printf(&survey->arena, "%016" PRIx64, service_key(target));
}

static json_t *finding_json(const struct finding *finding)
{
	return json_pack("{so so ss so so}", "id", value_text(finding_id(finding)), "kind",
			 value_text(finding->kind), "severity", severity_names[finding->severity], "title",
			 value_text(finding->title), "remedy", value_text(finding->remedy));
}

static struct error *announce(struct survey *survey, const char *event, json_t *about)
{
	char id[ID_SIZE], time[CLOCK_TEXT_SIZE];

	store_new_id('n', id);
	json_auto_t *notice =
		json_pack("{ss ss ss}", "id", id, "event", event, "at", clock_format(survey->now, time));
	TRY_ALLOC(!json_object_update(notice, about) && !json_array_append(survey->notices, notice));
	return NULL;
}

/* `finding` may be NULL. */
static struct error *tell(struct survey *survey, const char *key, const char *event,
			  const struct target_entry *target, const struct finding *finding)
{
	const struct notifier_options *options = survey->options;
	json_t *who = json_pack("{ss so si so so so}", "id", target->id, "name", value_text(target->name),
				"pid", target->pid, "container", value_text(target->container_name), "pod",
				value_text(target->pod), "namespace", value_text(target->pod_namespace));
	json_auto_t *about =
		json_pack("{so so so so}", "host", value_text(options->hostname), "target", who, "finding",
			  finding ? finding_json(finding) : json_null(), "link",
			  json_sprintf("%s/#/targets/%s/summary", options->dashboard_url, target->id));

	TRY_ALLOC(!json_object_set_new_nocheck(
		survey->told, key,
		json_pack("{sO sI}", "about", about, "time", (json_int_t)(target->ended_at ?: survey->now))));
	return announce(survey, event, about);
}

static const char *told_text(const json_t *entry, const char *part, const char *name)
{
	return json_string_value(
		       json_object_get(json_object_get(json_object_get(entry, "about"), part), name))
		       ?: "";
}

static int64_t told_time(const json_t *entry)
{
	return json_integer_value(json_object_get(entry, "time"));
}

/* Gives NULL if there are none, or if they cannot be read. */
static const struct findings *latest_findings(struct survey *survey, const char *target,
					      struct snapshot **ret)
{
	struct store *store = watch_store(survey->options->watch);
	const struct findings *findings = NULL;
	struct snapshot_entry entry;

	error_destroy(store_snapshot_latest_examined(store, target, &entry) ?: snapshot_open(store, entry.id, ret) ?: snapshot_section(*ret, &findings_section, &findings));
	return findings;
}

static struct error *survey_running(struct survey *survey, const struct target_entry *target)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	const struct findings *findings = latest_findings(survey, target->id, &snapshot);
	const char *service = service_of(survey, target);
	TRY_ALLOC(service);
	json_int_t newest = MAX(json_integer_value(json_object_get(survey->running, service)),
				findings && !findings->snapshots_wanted ? target->first_seen_at : 0);
	TRY_ALLOC(!json_object_set_new(survey->running, service, json_integer(newest)) &&
		  !json_object_set_new(survey->running, target->id, json_boolean(findings)));

	for (size_t i = 0; findings && i < findings->finding_count; i++) {
		const struct finding *finding = &findings->findings[i];
		const char *id = finding_id(finding);
		const char *key = arena_printf(&survey->arena, "%s/%s", service, text_is_utf8(id) ? id : "");
		if (finding->severity == SEVERITY_INFO)
			continue;
		TRY_ALLOC(key && !json_object_set_new(survey->standing, key, json_true()));
		const json_t *entry = json_object_get(survey->told, key);
		if (!entry || (finding->severity == SEVERITY_CRITICAL &&
			       !text_equal(told_text(entry, "finding", "severity"), "critical")))
			TRY(tell(survey, key, entry ? "critical" : "began", target, finding));
	}
	return NULL;
}

static struct error *survey_killed(struct survey *survey, const struct target_entry *target)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	const char *service = service_of(survey, target);
	TRY_ALLOC(service);
	if (target->ended_at < survey->now - MEMORY_MS ||
	    target->ended_at < told_time(json_object_get(survey->told, service)) + OOM_QUIET_MS)
		return NULL;
	const struct findings *findings = latest_findings(survey, target->id, &snapshot);
	return tell(survey, service, "oom_kill", target,
		    findings && findings->finding_count ? findings->findings : NULL);
}

/* A restart is no cure. Where the run that had it is gone, a later one must have had enough snapshots to
 * tell. */
static bool has_ended(const struct survey *survey, const char *key, json_t *entry)
{
	if (json_object_get(survey->standing, key)) {
		if (survey->now - told_time(entry) > OOM_QUIET_MS)
			json_integer_set(json_object_get(entry, "time"), survey->now);
		return false;
	}
	return json_is_true(json_object_get(survey->running, told_text(entry, "target", "id"))) ||
	       json_integer_value(json_object_getn(survey->running, key, strcspn(key, "/"))) >
		       told_time(entry) ||
	       survey->now - told_time(entry) > MEMORY_MS;
}

static struct error *survey_all(struct survey *survey)
{
	_cleanup_free_ struct target_info *targets = NULL;
	size_t count;
	const char *key;
	json_t *entry;
	void *next;

	TRY(watch_targets(survey->options->watch, false, &targets, &count));
	for (size_t i = 0; i < count; i++) {
		if (targets[i].state == TARGET_RUNNING)
			TRY(survey_running(survey, &targets[i].entry));
		else if (targets[i].entry.exit_kind == EXIT_OOM_KILL)
			TRY(survey_killed(survey, &targets[i].entry));
	}
	json_object_foreach_safe(survey->told, next, key, entry)
	{
		bool is_finding = strchr(key, '/');
		if (is_finding ? !has_ended(survey, key, entry)
			       : survey->now - told_time(entry) < 2 * MEMORY_MS)
			continue;
		TRY(is_finding ? announce(survey, "ended", json_object_get(entry, "about")) : NULL);
		json_object_del(survey->told, key);
	}
	return NULL;
}

struct error *notices_survey(const struct notifier_options *options, int64_t now, json_t *told,
			     json_t *notices)
{
	json_auto_t *standing = json_object(), *running = json_object();
	struct survey survey = { options, now, told, notices, standing, .running = running };
	struct error *error = survey_all(&survey);

	arena_deinit(&survey.arena);
	return error;
}
