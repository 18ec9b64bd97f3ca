/* A snapshot's objects with their types and paths, for analyses that read them as a programmer would. */
#pragma once

#include "analysis/paths.h"
#include "model/counts.h"
#include "model/graph.h"
#include "model/types.h"

struct heap_view {
	const struct graph *graph;
	const struct types *types;
	const struct paths *paths;
	const struct counts *counts; /* NULL where the snapshot has none */
};

static inline const struct type *view_type(const struct heap_view *view, uint32_t object)
{
	return &view->types->types[graph_type(view->graph, object)];
}

static inline const struct type *view_group_type(const struct heap_view *view, const struct path_group *group)
{
	return &view->types->types[group->type];
}

/* The field that an object's edge lies in; "" if it has no name. */
const char *view_edge_field(const struct heap_view *view, uint32_t object, uint32_t edge);

/* What a field refers to. NO_OBJECT if it is null, if there is no such field, or if `object` is NO_OBJECT. */
uint32_t view_follow(const struct heap_view *view, uint32_t object, const char *field);

/* The field through which a group's objects are reached, or NULL. */
const char *view_field_into(const struct heap_view *view, const struct path_group *group);

/* For each type, whether it has live objects and its name passes the test. NULL when memory runs out. */
bool *view_pick_types(const struct heap_view *view, bool (*test)(const char *name), struct arena *arena);
