/* Linked token sources or registrations that are never disposed: a source's callbacks keep growing. */
#include "analysis/findings/idiom_owners.h"

/* The shortest path to its registrations may start at any one of them, and pass the source by. */
static const char *name_of_source(struct examination *exam, uint32_t source)
{
	const struct paths *paths = exam->input->paths;
	for (const struct path_group *at = paths->groups; at < paths->groups + paths->group_count; at++)
		if (text_ends_with(group_type_name(exam, at), ".ApplicationLifetime") &&
		    view_follow(&exam->view, at->example, "_stoppingSource") == source)
			return "IHostApplicationLifetime.ApplicationStopping";
	return name_of_object(exam, source) ?: holder_of(exam, paths_group_of(paths, source)).name;
}

/* The framework often registers on the program's behalf, which shows in the callbacks' state. */
static const char *remedy_for(const struct examination *exam, const struct path_group *callbacks)
{
	const struct path_group *state = largest_child(exam, callbacks);
	const char *type = state ? group_type_name(exam, state) : "";
	if (text_starts_with(type, "Microsoft.Extensions.Primitives.ChangeToken."))
		return "Dispose what ChangeToken.OnChange returns, or call it only once, from a singleton.";
	if (text_starts_with(type, "System.Threading.Tasks.Task.DelayPromise"))
		return "Each Task.Delay stays registered until it ends, even if it has lost a Task.WhenAny. "
		       "Use WaitAsync with the token instead, or cancel the delay.";
	return "Dispose each source from CreateLinkedTokenSource, and each registration from "
	       "CancellationToken.Register. Until then the parent source keeps them alive.";
}

void cancellation_leak(struct examination *exam)
{

	for_each_open_growth(growth, exam) {
		if (!text_glob("System.Threading.CancellationTokenSource?CallbackNode",
			       group_type_name(exam, growth->group)))
			continue;
		uint32_t source = view_follow(
			&exam->view, view_follow(&exam->view, growth->group->example, "Registrations"),
			"Source");
		const char *holder = source == NO_OBJECT ? holder_of(exam, growth->group).name
							 : name_of_source(exam, source);
		const struct path_group *callback = own_descendant(exam, growth->group);
		struct draft *draft = report_growth(
			exam, "cancellation_leak", growth,
			phrase(exam, "The token source in %s keeps gaining registrations: %s now, holding %s",
			       holder, units_count(growth->held_objects).text,
			       units_size(growth->held_bytes).text),
			remedy_for(exam, growth->group));
		show_text(draft, "Parent source", holder,
			  link_to_object(exam, source == NO_OBJECT ? growth->group->example : source));
		if (callback)
			show_text(draft, "Registered", group_label(exam, callback),
				  link_to_type(exam, callback->type));
	}
}
