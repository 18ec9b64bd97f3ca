#include "analysis/heap_view.h"

#include <string.h>

const char *view_edge_field(const struct heap_view *view, uint32_t object, uint32_t edge)
{
	return type_field_name(view_type(view, object), graph_edge_slot(view->graph, edge)) ?: "";
}

uint32_t view_follow(const struct heap_view *view, uint32_t object, const char *field)
{
	if (object == NO_OBJECT)
		return NO_OBJECT;
	for_each_edge(edge, view->graph, object) {
		if (!strcmp(view_edge_field(view, object, edge), field))
			return graph_edge_target(view->graph, edge);
	}
	return NO_OBJECT;
}

const char *view_field_into(const struct heap_view *view, const struct path_group *group)
{
	const struct path_group *parent = paths_parent(view->paths, group);
	return parent ? type_field_name(view_group_type(view, parent), group->slot) : NULL;
}

bool *view_pick_types(const struct heap_view *view, bool (*test)(const char *name), struct arena *arena)
{
	bool *picked = arena_new(arena, bool, view->types->type_count);
	for (size_t i = 0; picked && i < view->types->type_count; i++)
		picked[i] = view->types->types[i].live.count && test(view->types->types[i].name);
	return picked;
}
