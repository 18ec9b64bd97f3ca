/* A collection that only grows. */
#include "analysis/allocation_sites.h"
#include "analysis/findings/rule.h"

/* "Cache.cs:41", or the function where there is no line; NULL if nothing was recorded. */
static const char *allocation_site(struct examination *exam, uint32_t type)
{
	const struct allocations *allocations = exam->input->allocations;
	struct allocation_origin *origins = NULL;
	size_t count = 0;
	if (allocations)
		error_destroy(allocation_origins(allocations, type, exam->arena, &origins, &count));
	if (!count)
		return NULL;
	const struct allocation_frame *frame = allocations_own_frame(allocations, origins[0].stack);
	if (frame->source_file && frame->line)
		return phrase(exam, "%s:%u", text_base_name(frame->source_file), frame->line);
	return allocations->functions[frame->function].name;
}

/* A second index of objects that a larger growth has named, or the runtime's records of emitted types. */
static bool only_follows(struct examination *exam, const struct growth *growth, const struct holder *holder)
{
	const struct type *type = &exam->now->types->types[growth->subject->type];
	bool is_container = type->is_array || is_framework_name(type->name);
	for (const struct growth *larger = exam->growths; is_container && larger < growth; larger++) {
		const char *named = group_type_name(exam, larger->subject);
		if (!is_framework_name(named) && strstr(type->name, named))
			return true;
	}
	return !holder->own && is_framework_name(type->name) && was_reported(exam, "dynamic_assembly_leak") &&
	       (step_of_type(exam, growth->group, "System.Reflection.*") ||
		step_of_type(exam, growth->group, "System.Runtime*") ||
		step_of_type(exam, growth->group, "System.Xml.*") ||
		exam->input->graph->roots[growth->group->root].kind >= ROOT_STRONG_HANDLE);
}

void growing_type(struct examination *exam)
{
	for_each_open_growth(growth, exam) {
		struct holder holder = holder_of(exam, growth->group);
		if (only_follows(exam, growth, &holder))
			continue;
		const char *type = group_type_name(exam, growth->subject);
		const char *site = allocation_site(exam, growth->subject->type);
		const char *gain = phrase(exam, "%s", units_size(growth->trend.gain).text);
		if (growth->objects)
			gain = phrase(exam, "%s objects (%s)", units_count(growth->objects).text, gain);
		struct draft *draft = report_growth(
			exam, "growing_type", growth,
			phrase(exam, "%s grew by %s over %zu snapshots, held by %s%s%s", type, gain,
			       growth->trend.snapshots, holder.name, site ? ", allocated at " : "",
			       site ? site : ""),
			phrase(exam,
			       "Remove entries from %s when they are no longer needed, or give it a size "
			       "limit or an "
			       "expiry. If it is a bounded cache that is still filling, this ends by itself.",
			       holder.name));
		show_text(draft, "Held by", holder.name, link_to_object(exam, holder.held->example));
		show_text(draft, "Allocated at", site, "allocations");
		mark_explained(exam, holder.held);
	}
}
