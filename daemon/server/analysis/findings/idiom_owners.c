#include "analysis/findings/idiom_owners.h"

#include "base/text.h"

#include <string.h>

/* So many framework objects may wrap the one that matters. */
enum { NEAR_STEPS = 4 };

const char *name_of_object(struct examination *exam, uint32_t object)
{
	const char *name = NULL;
	_cleanup_error_ struct error *err = owners_name(&exam->view, &object, 1, exam->arena, &name);
	exam->failed |= err != NULL;
	return name;
}

/* A static of a generic class is one field to its author, however many instances the class has. */
const char *field_above(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	const char *name = holder_of(exam, step).name, *open = strchr(name, '<'), *close = strrchr(name, '>');
	if (!open || !close || growth->held_objects <= growth->group->count ||
	    !text_starts_with(name, "static "))
		return name;
	return phrase(exam, "%.*s<T%s", (int)(open - name), name, close);
}

/* The application's field for this very thing. One further up may only happen to lead to it, as a timer does.
 */
const char *field_of(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	struct holder holder = holder_of(exam, step);
	if (holder.own && holder.held->depth + 1 >= step->depth && !step->singleton)
		return field_above(exam, growth, step);
	return name_of_object(exam, step->example)
		       ?: (holder.own && holder.held->depth + NEAR_STEPS >= step->depth
				   ? holder.name
				   : referrer_of(exam, step));
}

const char *async_method_above(struct examination *exam, const struct growth *growth,
			       const struct path_group *step)
{
	for (const struct path_group *at = step; at; at = paths_parent(exam->input->paths, at)) {
		const char *method = async_method_of(exam, at);
		if (method)
			return method;
	}
	return field_above(exam, growth, step);
}

/* Stopped activities may pile up too, as in an exporter's queue, but form no chain. */
const char *if_chained(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	return step == growth->group && step->linked &&
			       step_of_type(exam, step, "System.Threading.ExecutionContext")
		       ? async_method_above(exam, growth, step)
		       : NULL;
}

const char *if_many(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	(void)exam;
	return step == growth->group ? "" : NULL;
}

/* They lie in a list and its array. */
const char *if_continuations_multiply(struct examination *exam, const struct growth *growth,
				      const struct path_group *step)
{
	return step->depth < growth->group->depth && growth->group->depth <= step->depth + 3
		       ? field_above(exam, growth, step)
		       : NULL;
}

const char *if_waiters_multiply(struct examination *exam, const struct growth *growth,
				const struct path_group *step)
{
	return growth->group->depth == step->depth + 1 ? field_of(exam, growth, step) : NULL;
}

/* Where the contexts themselves multiply, whatever holds them is the cause. */
const char *if_in_one_context(struct examination *exam, const struct growth *growth,
			      const struct path_group *step)
{
	return step->depth < growth->group->depth ? async_method_above(exam, growth, step) : NULL;
}

const char *if_own_field(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	return holder_of(exam, step).own ? field_of(exam, growth, step) : NULL;
}

/* The values hang from their threads, so the ThreadLocal itself is on no path to them. */
const char *thread_local_field(struct examination *exam, const struct growth *growth,
			       const struct path_group *step)
{
	(void)growth;
	const struct paths *paths = exam->input->paths;
	const char *slot = group_type_name(exam, step);
	const char *type = phrase(exam, "%.*s", (int)(strrchr(slot, '>') + 1 - slot), slot);
	const struct path_group *most = NULL;
	for (const struct path_group *at = paths->groups; at < paths->groups + paths->group_count; at++)
		if ((!most || at->count > most->count) && text_equal(group_type_name(exam, at), type))
			most = at;
	return most ? referrer_of(exam, most) : type;
}

const char *if_rooted_by_handle(struct examination *exam, const struct growth *growth,
				const struct path_group *step)
{
	uint32_t kind = exam->input->graph->roots[step->root].kind;
	if (step != growth->group || step->parent != NO_GROUP || step->cut_short)
		return NULL;
	return kind == ROOT_STRONG_HANDLE ? "" : kind == ROOT_PINNED_HANDLE ? "pinned " : NULL;
}

/* The runtime keeps them in arrays of its own. */
const char *if_interned(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	const struct path_group *array = paths_parent(exam->input->paths, step);
	uint32_t kind = exam->input->graph->roots[step->root].kind;
	bool is_table = array && array->parent == NO_GROUP &&
			text_equal(group_type_name(exam, array), "System.Object[]");
	return step == growth->group && is_table && (kind == ROOT_STRONG_HANDLE || kind == ROOT_PINNED_HANDLE)
		       ? ""
		       : NULL;
}

const char *if_dependent(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	return step->parent != NO_GROUP && step->slot == SLOT_DEPENDENT_HANDLE
		       ? field_above(exam, growth, paths_parent(exam->input->paths, step))
		       : NULL;
}

/* Where the step is one object, and what it holds multiplies. */
const char *if_one(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	return step->depth < growth->group->depth ? field_of(exam, growth, step) : NULL;
}

/* Likewise, for one of which a program has only one, or whose holder is beside the point. */
const char *if_above(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	(void)exam;
	return step->depth < growth->group->depth ? "" : NULL;
}

const char *if_linked(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	return step == growth->group && step->linked ? async_method_above(exam, growth, step) : NULL;
}

const char *if_linked_in_field(struct examination *exam, const struct growth *growth,
			       const struct path_group *step)
{
	return step == growth->group && step->linked ? field_above(exam, growth, step) : NULL;
}

/* Whether the objects that multiply form one chain, of one type or of several in turn, that has this step. */
static bool is_link_of_chain(const struct growth *growth, const struct path_group *step)
{
	return step->depth >= growth->group->depth && step->depth - step->cycle <= growth->group->depth &&
	       (step->linked || step->cycle);
}

const char *if_awaits_itself(struct examination *exam, const struct growth *growth,
			     const struct path_group *step)
{
	return step == growth->group && step->linked ? async_method_of(exam, step) : NULL;
}

const char *if_wrapping(struct examination *exam, const struct growth *growth, const struct path_group *step)
{
	return is_link_of_chain(growth, step) ? field_above(exam, growth, growth->group) : NULL;
}

/* It lies in a queue, its segments and their arrays. */
const char *if_work_multiplies(struct examination *exam, const struct growth *growth,
			       const struct path_group *step)
{
	return growth->group->depth <= step->depth + NEAR_STEPS ? if_above(exam, growth, step) : NULL;
}

/* The tracker may be reached through the context's services as soon as through the context. */
const char *context_of_tracker(struct examination *exam, const struct growth *growth,
			       const struct path_group *step)
{
	uint32_t context = view_follow(&exam->view, step->example, "Context");
	if (step->depth >= growth->group->depth || context == NO_OBJECT)
		return NULL;
	return name_of_object(exam, context) ?: view_type(&exam->view, context)->name;
}

/* They lie behind a list and its array. One that merely leads on to a growth is some other idiom's. */
const char *if_disposables_multiply(struct examination *exam, const struct growth *growth,
				    const struct path_group *step)
{
	if (growth->group->depth > step->depth + 3)
		return NULL;
	const char *field = name_of_object(exam, view_follow(&exam->view, step->example, "RootProvider"));
	return field ? phrase(exam, "the root service scope in %s", field) : "the root service scope";
}

const char *if_scope_lasts(struct examination *exam, const struct growth *growth,
			   const struct path_group *step)
{
	uint32_t provider = view_follow(&exam->view, step->example, "RootProvider");
	bool is_root = view_follow(&exam->view, provider, "Root") == step->example;
	return is_root || growth->group->depth > step->depth + 3 ? NULL : field_of(exam, growth, step);
}

const char *if_slots_multiply(struct examination *exam, const struct growth *growth,
			      const struct path_group *step)
{
	return step->depth >= growth->group->depth ? thread_local_field(exam, growth, step) : NULL;
}

const char *if_entry_swells(struct examination *exam, const struct growth *growth,
			    const struct path_group *step)
{
	const struct path_group *entry =
		step_of_type(exam, growth->group, "Microsoft.Extensions.Caching.Memory.CacheEntry");
	return entry && entry->depth > step->depth && entry->depth < growth->group->depth
		       ? field_of(exam, growth, step)
		       : NULL;
}

struct fill cache_fill(const struct heap_view *view, uint32_t cache)
{
	return (struct fill){
		counts_of_object(view->counts, view_follow(view, cache, "_coherentState")).count,
		counts_of_object(view->counts, view_follow(view, cache, "_options")).capacity
	};
}

struct fill channel_fill(const struct heap_view *view, uint32_t channel)
{
	return (struct fill){ counts_of_object(view->counts, view_follow(view, channel, "_items")).count,
			      counts_of_object(view->counts, channel).capacity };
}
