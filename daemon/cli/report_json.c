#include "cli/report_json.h"

#include <stdlib.h>

#include "analysis/classes.h"
#include "api/resources/account.h"
#include "api/resources/summary.h"
#include "api/value.h"
#include "base/cleanup.h"
#include "base/unknown.h"
#include "model/findings.h"
#include "model/memory.h"

/* The evidence is left out: it is links into a daemon. */
static struct error *add_findings(json_t **report, struct snapshot *snapshot)
{
	const struct findings *all;

	TRY(snapshot_optional_section(snapshot, &findings_section, &all));
	json_t *list = all ? json_array() : json_null();
	for (size_t i = 0; all && i < all->finding_count; i++) {
		const struct finding *one = &all->findings[i];
		value_append(&list, json_pack("{so ss so so}", "kind", value_text(one->kind), "severity",
					      severity_names[one->severity], "title", value_text(one->title),
					      "remedy", value_text(one->remedy)));
	}
	value_set(report, "findings", list);
	return NULL;
}

static struct error *add_account(json_t **report, struct snapshot *snapshot, struct snapshot *baseline)
{
	const struct memory *now, *then = NULL;
	json_t *account = json_null();

	TRY(snapshot_optional_section(snapshot, &memory_section, &now));
	if (baseline)
		TRY(snapshot_optional_section(baseline, &memory_section, &then));
	if (now)
		TRY(account_of_snapshot(snapshot, then ? baseline : NULL, true, &account));
	value_set(report, "account", account);
	return NULL;
}

static json_t *difference(uint64_t now, uint64_t then)
{
	return is_known(now) && is_known(then) ? json_integer((json_int_t)(now - then)) : json_null();
}

static json_t *class_json(const struct class_change *row, bool compared)
{
	const struct class *now = &row->now, *then = &row->then, *named = now->name ? now : then;
	json_t *item = json_pack("{so so so so}", "name", value_text(named->name), "module",
				 value_text(named->module), "count", value_number(now->count), "bytes",
				 value_number(now->bytes));

	if (!compared)
		return item;
	value_set(
		&item, "baseline",
		json_pack("{so so}", "count", value_number(then->count), "bytes", value_number(then->bytes)));
	value_set(&item, "change",
		  json_pack("{so so}", "count", difference(now->count, then->count), "bytes",
			    difference(now->bytes, then->bytes)));
	return item;
}

static int larger_first(const void *first, const void *second)
{
	const struct class_change *a = first, *b = second;
	return COMPARE(b->now.bytes, a->now.bytes) ?: COMPARE(b->then.bytes, a->then.bytes) ?: classes_by_name(a->now.name ? &a->now : &a->then, b->now.name ? &b->now : &b->then);
}

static struct error *add_types(json_t **report, struct snapshot *snapshot, struct snapshot *baseline)
{
	_cleanup_arena_ struct arena arena = { 0 };
	const struct types *now, *then = NULL;
	struct classes current, earlier = { 0 };
	struct class_change *rows;
	size_t count;

	TRY(snapshot_optional_section(snapshot, &types_section, &now));
	if (!now) {
		value_set(report, "types", json_null());
		return NULL;
	}
	TRY(classes_list(now, ALL_GENERATIONS, &arena, &current));
	if (baseline)
		TRY(snapshot_optional_section(baseline, &types_section, &then));
	if (then)
		TRY(classes_list(then, ALL_GENERATIONS, &arena, &earlier));
	TRY(classes_changes(&current, &earlier, &arena, &rows, &count));
	qsort(rows, count, sizeof(*rows), larger_first);

	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		value_append(&list, class_json(&rows[i], then));
	value_set(report, "types", list);
	return NULL;
}

struct error *report_json(struct snapshot *snapshot, struct snapshot *baseline, json_t **ret)
{
	json_auto_t *report = NULL;

	TRY(summary_json(snapshot, baseline, &report));
	TRY(add_findings(&report, snapshot));
	TRY(add_account(&report, snapshot, baseline));
	TRY(add_types(&report, snapshot, baseline));
	TRY_ALLOC(*ret = json_incref(report));
	return NULL;
}
