/* One field that retains most of the heap. */
#include "analysis/findings/rule.h"

#define LEAST_BYTES (8 * MIB)

void dominant_holder(struct examination *exam)
{
	const struct findings_input *input = exam->input;
	uint32_t object = input->dominators->deepest_dominant;
	const struct path_group *group = object == NO_OBJECT ? NULL : paths_group_of(input->paths, object);
	if (!group)
		return;
	struct holder holder = holder_of(exam, group);
	/* Climb to what the holder refers to, as long as that retains all of this too. */
	for (uint32_t at = object; at != NO_OBJECT; at = input->paths->referrers[at])
		if (lies_beneath(exam, paths_group_of(input->paths, at), holder.held) &&
		    dominators_retained(input->dominators, at) >
			    dominators_retained(input->dominators, object))
			object = at;
	uint64_t bytes = dominators_retained(input->dominators, object);
	uint64_t live = input->dominators->live_bytes;
	/* Beside a warning about the GC, a table that is merely large would read as its cause. */
	if (bytes < LEAST_BYTES || was_reported(exam, "gc_pressure") || is_explained(exam, group))
		return;

	const struct path_group *content = own_descendant(exam, group) ?: group;
	const char *link = link_to_object(exam, object);
	struct draft *draft =
		report_cause(exam, "dominant_holder", SEVERITY_INFO, bytes,
			     phrase(exam, "%.0f%% of the live heap (%s) is held by %s",
				    100 * known_share(bytes, live), units_size(bytes).text, holder.name),
			     "If it should not hold this much, remove what is no longer needed, or give it a "
			     "size limit. Later "
			     "snapshots will tell whether it keeps growing.");
	show_text(draft, "Held by", holder.name, link);
	show_bytes(draft, "Retained", bytes, link);
	show_share(draft, "Share of the live heap", bytes, live, "dominators");
	show_text(draft, "Holds", group_label(exam, content), link_to_type(exam, content->type));
}
