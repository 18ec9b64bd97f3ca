/*
 * Finds where the heap grows, by following each path group through the snapshots. Groups are used
 * rather than dominators because they have field names, and objects that two owners share.
 */
#include "analysis/findings/rule.h"
#include "analysis/folded_path.h"
#include "analysis/roots.h"
#include "base/buffer.h"
#include "base/map.h"

#define LEAST_GROWTH (2 * MIB)

struct search {
	struct examination *exam;
	const struct paths *paths;
	const uint64_t *keys;
	struct map largest; /* a key -> the index of the group that speaks for all with that key */
};

/* Whoever compares two snapshots asks what grew, and not whether to be woken for it. */
static uint64_t least_growth(const struct search *search)
{
	return search->exam->input->is_comparison ? LEAST_GROWTH / 8 : LEAST_GROWTH;
}

static uint64_t key_of(const struct search *search, const struct path_group *group)
{
	return search->keys[group - search->paths->groups];
}

/* What a group has gained since the snapshot with this index. */
static struct holding gain_of(const struct search *search, const struct path_group *group, size_t since)
{
	uint64_t key = key_of(search, group);
	struct holding now = holding_in(search->exam->now->holdings, key);
	struct holding then = holding_in(search->exam->input->snapshots[since].holdings, key);
	return (struct holding){ key, subtract_or_zero(now.count, then.count),
				 subtract_or_zero(now.reached_bytes, then.reached_bytes) };
}

static bool has_comparable_holdings(const struct findings_input *input, size_t index)
{
	const struct examined *then = &input->snapshots[index],
			      *now = &input->snapshots[input->snapshot_count - 1];
	return then->holdings && then->holdings->key_version == HOLDINGS_KEY_VERSION &&
	       examined_by_events(then) == examined_by_events(now);
}

size_t snapshots_wanted(const struct findings_input *input)
{
	size_t usable = 0;
	for (size_t i = 0; i < input->snapshot_count; i++)
		usable += !input->graph || has_comparable_holdings(input, i);
	return subtract_or_zero(FINDINGS_MIN_SNAPSHOTS, usable);
}

static bool group_trend(const struct search *search, const struct path_group *group, struct trend *ret)
{
	const struct findings_input *input = search->exam->input;
	uint64_t figures[FINDINGS_MAX_SNAPSHOTS], key = key_of(search, group);
	for (size_t i = 0; i < input->snapshot_count; i++)
		figures[i] = has_comparable_holdings(input, i)
				     ? holding_in(input->snapshots[i].holdings, key).reached_bytes
				     : UNKNOWN;
	return trend_find(input, figures, least_growth(search), ret);
}

static const struct path_group *child_with_most_gain(const struct search *search,
						     const struct path_group *group, size_t since,
						     uint64_t *ret_total)
{
	const struct path_group *best = NULL, *end = search->paths->groups + search->paths->group_count;
	uint64_t best_gain = *ret_total = 0;
	for (const struct path_group *child = group + 1; child < end; child++) {
		if (paths_parent(search->paths, child) != group)
			continue;
		uint64_t gain = gain_of(search, child, since).reached_bytes;
		*ret_total += gain;
		if (gain > best_gain) {
			best = child;
			best_gain = gain;
		}
	}
	return best;
}

/* A collection's nodes and a delegate say less than the application's objects that they wrap. */
static const struct path_group *subject_of(const struct search *search, const struct path_group *group,
					   size_t since)
{
	uint64_t total;
	for (const struct path_group *at = group; at; at = child_with_most_gain(search, at, since, &total)) {
		const struct type *type = &search->exam->now->types->types[at->type];
		if (!type->is_array && !is_framework_name(type_label(type)) &&
		    gain_of(search, at, since).count)
			return at;
	}
	return group;
}

static uint64_t class_bytes(const struct types *types, const char *name)
{
	uint64_t bytes = 0;
	for (size_t i = 0; types && i < types->type_count; i++)
		if (text_equal(types->types[i].name, name))
			bytes += types->types[i].live.bytes;
	return bytes;
}

/* Objects that only moved from one holder to another, as from a queue to a table, are no growth. */
static bool class_grew(const struct examination *exam, const struct growth *growth)
{
	const char *name = group_type_name(exam, growth->subject);
	uint64_t gained =
		subtract_or_zero(class_bytes(exam->now->types, name),
				 class_bytes(exam->input->snapshots[growth->trend.first].types, name));
	uint64_t expected = growth->objects
				    ? growth->objects * (growth->subject->bytes / growth->subject->count)
				    : growth->trend.gain;
	return gained >= expected / 2;
}

static void add_growth(const struct search *search, const struct growth *growth)
{
	struct examination *exam = search->exam;
	for (size_t i = 0; i < exam->growth_count; i++)
		if (key_of(search, exam->growths[i].group) == key_of(search, growth->group))
			return;
	size_t at = MIN(exam->growth_count, (size_t)MAX_GROWTHS - 1);
	if (exam->growth_count == MAX_GROWTHS && exam->growths[at].trend.gain >= growth->trend.gain)
		return;
	for (; at && exam->growths[at - 1].trend.gain < growth->trend.gain; at--)
		exam->growths[at] = exam->growths[at - 1];
	exam->growths[at] = *growth;
	exam->growth_count += exam->growth_count < MAX_GROWTHS;
}

/*
 * Whether most of what a group reaches lies behind a few objects, as when many connections lead to one
 * service.
 */
static bool only_leads_on(const struct examination *exam, const struct path_group *group)
{
	for (const struct path_group *at = largest_child(exam, group);
	     at && at->reached_bytes > group->reached_bytes / 2; at = largest_child(exam, at))
		if (at->count < LEAST_NEW_OBJECTS)
			return true;
	return false;
}

/* A list that is reached from its middle goes on beneath, under other keys. Gives the count now, and the
 * gain. */
static void count_beneath(const struct search *search, const struct path_group *group, size_t since,
			  uint64_t *ret_count, uint64_t *ret_gain)
{
	_cleanup_map_ struct map seen = { 0 };
	*ret_count = *ret_gain = 0;
	for (const struct path_group *at = group; at < search->paths->groups + search->paths->group_count;
	     at++) {
		if (at->type != group->type || map_find(&seen, key_of(search, at)) ||
		    !lies_beneath(search->exam, at, group))
			continue;
		search->exam->failed |= !map_put(&seen, key_of(search, at), 0);
		*ret_count += holding_in(search->exam->now->holdings, key_of(search, at)).count;
		*ret_gain += gain_of(search, at, since).count;
	}
}

/* The local of a call that had not begun when the rise did goes when that call returns. */
static bool is_new_local(const struct search *search, const struct growth *growth)
{
	const struct findings_input *input = search->exam->input;
	return input->graph->roots[growth->group->root].kind == ROOT_STACK &&
	       !holding_in(input->snapshots[growth->trend.first].holdings, growth->key).count;
}

/* Whether the growth is this group's own, so that the groups beneath it only follow. */
static bool examine_group(const struct search *search, const struct path_group *group)
{
	struct holding held = holding_in(search->exam->now->holdings, key_of(search, group));
	struct growth growth = { .group = group,
				 .subject = group,
				 .held_bytes = held.reached_bytes,
				 .held_objects = held.count,
				 .key = held.key };
	if (held.reached_bytes < least_growth(search) ||
	    &search->paths->groups[*map_find(&search->largest, held.key)] != group ||
	    !group_trend(search, group, &growth.trend))
		return false;
	size_t since = growth.trend.first;
	uint64_t children_gain;
	if (gain_of(search, group, since).count >= LEAST_NEW_OBJECTS) {
		if (only_leads_on(search->exam, group))
			return false;
		if (growth.trend.stepwise)
			return true; /* they have stopped multiplying */
		growth.subject = subject_of(search, group, since);
		count_beneath(search, growth.subject, since, &(uint64_t){ 0 }, &growth.objects);
		count_beneath(search, group, since, &growth.held_objects, &(uint64_t){ 0 });
	} else {
		child_with_most_gain(search, group, since, &children_gain);
		/* An array of references swells with what it holds, and that is the thing to name. */
		if (children_gain >= least_growth(search) / 4 && children_gain >= growth.trend.gain / 8)
			return false;
	}
	if (!class_grew(search->exam, &growth))
		return false;
	growth.may_pass =
		is_new_local(search, &growth) || trend_is_within_noise(search->exam->input, &growth.trend);
	add_growth(search, &growth);
	return true;
}

void growths_find(struct examination *exam)
{
	const struct paths *paths = exam->input->paths;
	_cleanup_arena_ struct arena scratch = { 0 };
	uint64_t *keys = NULL;
	_cleanup_error_ struct error *err =
		holdings_make_keys(exam->input->graph, exam->now->types, paths, &scratch, &keys);
	bool *settled = arena_new(&scratch, bool, paths->group_count);
	exam->failed |= err || !settled;
	if (err || !settled || !exam->now->holdings)
		return;
	struct search search = { exam, paths, .keys = keys };
	for (size_t i = 0; i < paths->group_count && !exam->failed; i++) {
		const uint64_t *largest = map_find(&search.largest, keys[i]);
		if (!largest || paths->groups[i].reached_bytes > paths->groups[*largest].reached_bytes)
			exam->failed |= !map_put(&search.largest, keys[i], i);
	}
	for (size_t i = 0; i < paths->group_count && !exam->failed; i++) {
		const struct path_group *group = &paths->groups[i];
		settled[i] = (group->parent != NO_GROUP && settled[group->parent]) ||
			     examine_group(&search, group);
	}
	map_deinit(&search.largest);
}

struct draft *report_growth(struct examination *exam, const char *kind, const struct growth *growth,
			    const char *title, const char *remedy)
{
	const char *link = link_to_type(exam, growth->subject->type);
	enum severity severity = growth->trend.stepwise ? SEVERITY_INFO : SEVERITY_WARNING;
	struct draft *draft = report_cause(exam, kind, severity, growth->held_bytes, title, remedy);
	draft->finding.id = phrase(exam, "%s-%08x", kind, (uint32_t)growth->key);
	draft->may_pass = growth->may_pass;
	show_trend(draft, &growth->trend, link);
	show_bytes(draft, "Held now", growth->held_bytes, link);
	_cleanup_buffer_ struct buffer path = { 0 };
	_cleanup_error_ struct error *err = path_describe_folded(&exam->view, growth->subject, &path);
	exam->failed |= err != NULL;
	show_text(draft, PATH_LABEL, phrase(exam, "%s", buffer_text(&path)), link);
	if (growth->objects)
		show_count(draft, "New objects", growth->objects, link);
	mark_explained(exam, growth->group);
	struct allocating_line line = line_of_group(exam, growth->group);
	show_text(draft, "Allocated at", line.name, line.link);
	return draft;
}
