/* A collection that only grows. */
#include "analysis/findings/rule.h"

/* A second index of objects that a larger growth has named, or the runtime's records of sockets or emitted
 * types. */
static bool only_follows(struct examination *exam, const struct growth *growth, const struct holder *holder)
{
	const struct type *type = &exam->now->types->types[growth->subject->type];
	bool is_container = type->is_array || is_framework_name(type->name);
	for (const struct growth *larger = exam->growths; is_container && larger < growth; larger++) {
		const char *named = group_type_name(exam, larger->subject);
		if (!is_framework_name(named) && strstr(type->name, named))
			return true;
	}
	if (!holder->own && is_framework_name(type->name) && was_reported(exam, "descriptor_leak") &&
	    (step_of_type(exam, growth->group, "System.Net.*") ||
	     step_of_type(exam, growth->group, "Microsoft.AspNetCore.Server.*")))
		return true;
	return !holder->own && is_framework_name(type->name) &&
	       (was_reported(exam, "dynamic_assembly_leak") || was_reported(exam, "assembly_leak")) &&
	       (step_of_type(exam, growth->group, "System.Reflection.*") ||
		step_of_type(exam, growth->group, "System.Runtime*") ||
		step_of_type(exam, growth->group, "System.Xml.*") ||
		exam->input->graph->roots[growth->group->root].kind >= ROOT_STRONG_HANDLE);
}

static struct draft *find_draft(struct examination *exam, const char *id)
{
	for (size_t i = 0; i < exam->draft_count; i++)
		if (text_equal(exam->drafts[i].finding.id, id))
			return &exam->drafts[i];
	return NULL;
}

/* Objects that each hold a connection are the cause of sockets that pile up, and that finding names their
 * owner. */
static bool explains_sockets(struct examination *exam, const struct growth *growth, const char *owner)
{
	const struct paths *paths = exam->input->paths;
	struct draft *sockets = find_draft(exam, "descriptor_leak-socket");
	for (const struct path_group *at = growth->group; sockets && at < paths->groups + paths->group_count;
	     at++) {
		if (at->count < growth->group->count / 2 ||
		    !text_starts_with(group_type_name(exam, at), "System.Net.") ||
		    !lies_beneath(exam, at, growth->group))
			continue;
		sockets->finding.title = phrase(exam, "%s; %s objects are held by %s", sockets->finding.title,
						group_label(exam, growth->subject), owner);
		show_text(sockets, "Held by", owner, link_to_type(exam, growth->subject->type));
		return true;
	}
	return false;
}

void growing_type(struct examination *exam)
{
	for_each_open_growth(growth, exam) {
		struct holder holder = holder_of(exam, growth->group);
		if (only_follows(exam, growth, &holder))
			continue;
		struct ownership ownership = ownership_of(exam, growth);
		const char *id = phrase(exam, "growing_type-%08x", holdings_hash_text(ownership.owner));
		/* One owner often grows in several places, such as a table and its index. */
		if (find_draft(exam, id) || explains_sockets(exam, growth, ownership.owner)) {
			mark_explained(exam, growth->group);
			continue;
		}
		struct allocating_line line = line_of_group(exam, growth->group);
		const char *gain = phrase(exam, "%s", units_size(growth->trend.gain).text);
		if (growth->objects)
			gain = phrase(exam, "%s objects (%s)", units_count(growth->objects).text, gain);
		struct draft *draft = report_growth(
			exam, "growing_type", growth,
			phrase(exam, "%s grew by %s over %zu snapshots, held by %s%s%s",
			       group_label(exam, growth->subject), gain, growth->trend.snapshots,
			       ownership.owner, line.name ? ", allocated at " : "", line.name ?: ""),
			ownership.remedy);
		draft->finding.id = id;
		if (ownership.is_bounded)
			draft->finding.severity = SEVERITY_INFO;
		show_text(draft, "Held by", ownership.owner, link_to_object(exam, holder.held->example));
		if (holder.own || !ownership.is_idiom)
			mark_explained(exam, holder.held);
	}
}
