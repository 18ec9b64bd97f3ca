/* Linked token sources or registrations that are never disposed: a source's callbacks keep growing. */
#include "analysis/findings/rule.h"

void cancellation_leak(struct examination *exam)
{
	const struct paths *paths = exam->input->paths;
	for_each_open_growth(growth, exam) {
		if (!text_glob("System.Threading.CancellationTokenSource?CallbackNode",
			       group_type_name(exam, growth->group)))
			continue;
		const struct path_group *source = growth->group;
		while (paths_parent(paths, source) &&
		       !type_derives_from(exam->now->types, source->type,
					  "System.Threading.CancellationTokenSource"))
			source = paths_parent(paths, source);
		const char *holder = holder_of(exam, source).name;
		const struct path_group *callback = own_descendant(exam, growth->group);
		struct draft *draft = report_growth(
			exam, "cancellation_leak", growth,
			phrase(exam, "The token source in %s keeps gaining registrations: %s now, holding %s",
			       holder, units_count(growth->held_objects).text,
			       units_size(growth->held_bytes).text),
			"Dispose each source from CreateLinkedTokenSource, and each registration from "
			"CancellationToken.Register. Until then the parent source keeps them alive.");
		show_text(draft, "Parent source", holder, link_to_object(exam, source->example));
		if (callback)
			show_text(draft, "Registered", group_label(exam, callback),
				  link_to_type(exam, callback->type));
	}
}
