#include "analysis/call_stack.h"
#include "analysis/findings/rule.h"
#include "analysis/roots.h"
#include "model/method_name.h"
#include <string.h>

const char *group_type_name(const struct examination *exam, const struct path_group *group)
{
	return exam->now->types->types[group->type].name;
}

const char *group_label(const struct examination *exam, const struct path_group *group)
{
	return type_label(&exam->now->types->types[group->type]);
}

const struct path_group *step_of_type(const struct examination *exam, const struct path_group *group,
				      const char *pattern)
{
	const struct path_group *first = NULL;
	for (; group; group = paths_parent(exam->input->paths, group))
		if (text_glob(pattern, group_type_name(exam, group)))
			first = group;
	return first;
}

const struct path_group *largest_child(const struct examination *exam, const struct path_group *group)
{
	const struct paths *paths = exam->input->paths;
	const struct path_group *largest = NULL;
	for (const struct path_group *child = group + 1; child < paths->groups + paths->group_count; child++)
		if (paths_parent(paths, child) == group &&
		    (!largest || child->reached_bytes > largest->reached_bytes))
			largest = child;
	return largest;
}

const struct path_group *own_descendant(const struct examination *exam, const struct path_group *group)
{
	const struct paths *paths = exam->input->paths;
	const struct path_group *own = NULL;
	for (const struct path_group *at = group + 1; at < paths->groups + paths->group_count; at++)
		if ((!own || at->reached_bytes > own->reached_bytes) &&
		    !is_framework_name(group_label(exam, at)) && lies_beneath(exam, at, group))
			own = at;
	return own ? own : largest_child(exam, group);
}

const char *root_phrase(struct examination *exam, const struct path_group *top)
{
	const struct root *root = &exam->input->graph->roots[top->root];
	if (top->cut_short)
		return "paths too varied to group";
	if (root->kind == ROOT_STACK)
		return phrase(exam, "a local variable of %s%s (uncertain)",
			      root->name ? "thread " : "a thread", root->name ? root->name : "");
	_cleanup_buffer_ struct buffer label = { 0 };
	root_describe(root, &label);
	const char *article = root->kind > ROOT_PINNED_HANDLE	 ? "the "
			      : root->kind >= ROOT_STRONG_HANDLE ? "a "
								 : "";
	return phrase(exam, "%s%s", article, buffer_text(&label));
}

const char *method_with_local(struct examination *exam, const struct path_group *top)
{
	const struct root *root = &exam->input->graph->roots[top->root];
	const struct managed_threads *all = exam->input->threads;
	struct call_stack calls = { 0 };
	for (size_t i = 0; all && root->kind == ROOT_STACK && !top->cut_short && i < all->thread_count; i++) {
		_cleanup_error_ struct error *err =
			all->threads[i].tid == root->thread
				? call_stack_of(all, &all->threads[i], exam->arena, &calls)
				: NULL;
		exam->failed |= err != NULL;
	}
	return calls.own_method;
}

const char *async_method_of(struct examination *exam, const struct path_group *group)
{
	_cleanup_buffer_ struct buffer method = { 0 };
	return method_name_of_state_machine(&method, group_type_name(exam, group))
		       ? phrase(exam, "%s", buffer_text(&method))
		       : NULL;
}

/* "Type.field" for the reference that leads to a group, or NULL if that is a root's or an array's. */
static const char *field_phrase(struct examination *exam, const struct path_group *group)
{
	const struct path_group *parent = paths_parent(exam->input->paths, group);
	const struct type *owner = parent ? &exam->now->types->types[parent->type] : NULL;
	const char *field = owner && !owner->is_array ? type_field_name(owner, group->slot) : NULL;
	const char *name = field ? owners_describe_field(owner, field, exam->arena) : NULL;
	exam->failed |= field && !name;
	return name;
}

const char *referrer_of(struct examination *exam, const struct path_group *group)
{
	return field_phrase(exam, group) ?: holder_of(exam, group).name;
}

/* `events` gives a static's name without its class. The runtime's own then show by what they refer to. */
static bool is_own_static(const struct examination *exam, const struct root *root,
			  const struct path_group *top)
{
	if (root->kind > ROOT_THREAD_STATIC || !root->name)
		return false;
	if (strchr(root->name, '.'))
		return !is_framework_name(root->name);
	const char *type = group_type_name(exam, top);
	return !is_framework_name(type) || text_starts_with(type, "System.Collections.") ||
	       !strchr(type + strlen("System."), '.');
}

struct holder holder_of(struct examination *exam, const struct path_group *group)
{
	const struct path_group *steps[PATH_MAX_STEPS];
	size_t count = paths_steps(exam->input->paths, group, steps);
	struct holder framework = { 0 };
	for (size_t i = count - 1; i; i--) {
		const char *field = field_phrase(exam, steps[i]);
		if (field && !is_framework_name(field))
			return (struct holder){ field, steps[i], true };
		const struct type *owner = &exam->now->types->types[steps[i - 1]->type];
		if (!field && steps[i]->slot == SLOT_UNKNOWN && !owner->is_array &&
		    !is_framework_name(owner->name))
			return (struct holder){ phrase(exam, "a field of %s", owner->name), steps[i], true };
		if (field && !framework.name && !text_starts_with(field, "System.Collections."))
			framework = (struct holder){ field, steps[i], false };
	}
	const struct root *root = &exam->input->graph->roots[group->root];
	bool own = is_own_static(exam, root, steps[0]);
	if (!own && root->kind <= ROOT_THREAD_STATIC && root->name && !strchr(root->name, '.'))
		return (struct holder){ phrase(exam, "a static %s", group_type_name(exam, steps[0])),
					steps[0], false };
	return framework.name && !own ? framework
				      : (struct holder){ root_phrase(exam, steps[0]), steps[0], own };
}

bool lies_beneath(const struct examination *exam, const struct path_group *group,
		  const struct path_group *above)
{
	while (group && group > above)
		group = paths_parent(exam->input->paths, group);
	return group == above;
}

void mark_explained(struct examination *exam, const struct path_group *group)
{
	if (exam->explained_count < MAX_EXPLAINED)
		exam->explained[exam->explained_count++] = group;
}

bool is_explained(const struct examination *exam, const struct path_group *group)
{
	for (size_t i = 0; i < exam->explained_count; i++)
		if (lies_beneath(exam, group, exam->explained[i]) ||
		    lies_beneath(exam, exam->explained[i], group))
			return true;
	return false;
}
