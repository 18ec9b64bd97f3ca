/* Subscribers that are never removed from a long-lived event: a delegate's invocation list keeps growing. */
#include "analysis/findings/rule.h"

void event_handler_leak(struct examination *exam)
{
	const struct types *types = exam->now->types;
	for_each_open_growth(growth, exam) {
		const struct path_group *list = paths_parent(exam->input->paths, growth->group);
		const struct path_group *event = list ? paths_parent(exam->input->paths, list) : NULL;
		if (!event || !types->types[list->type].is_array ||
		    !type_derives_from(types, event->type, "System.MulticastDelegate"))
			continue;
		const struct path_group *subscriber = own_descendant(exam, growth->group) ?: growth->group;
		const char *name = referrer_of(exam, event), *type = group_label(exam, subscriber);
		struct ownership ownership = ownership_of(exam, growth);
		bool is_library_event = ownership.is_idiom && is_framework_name(name);
		name = is_library_event ? ownership.owner : name;
		struct draft *draft = report_growth(
			exam, "event_handler_leak", growth,
			phrase(exam, "The event %s keeps gaining subscribers of type %s: %s now, holding %s",
			       name, type, units_count(growth->held_objects).text,
			       units_size(growth->held_bytes).text),
			is_library_event ? ownership.remedy
					 : phrase(exam,
						  "Unsubscribe with -= when a %s is done with, usually in "
						  "its Dispose. An event "
						  "keeps "
						  "every subscriber alive for as long as it lives itself.",
						  type));
		show_text(draft, "Event", name, link_to_object(exam, event->example));
		show_text(draft, "Subscriber", type, link_to_type(exam, subscriber->type));
	}
}
