/*
 * A path as a developer thinks of it. It starts at its last DI singleton, if it has one. A run of framework
 * objects is one step, so a collection's nodes and arrays do not show.
 */
#pragma once

#include "analysis/heap_view.h"

struct buffer;

struct folded_step {
	const struct path_group *group; /* the first of its run */
	const char *field;		/* that leads to it, or NULL */
	const char *meaning;		/* of the run, such as "a running timer"; or NULL */
};

struct folded_path {
	const char *root;
	struct folded_step steps[PATH_MAX_STEPS];
	size_t step_count;
};

/* `root` is one of the group's. Strings come from the arena, or from the view. */
struct error *path_fold(const struct heap_view *view, const struct path_group *group, const struct root *root,
			struct arena *arena, struct folded_path *ret);

/* Appends it on one line: "DI singleton > Shop.Cache > .orders List<Order> > Order". */
struct error *path_describe_folded(const struct heap_view *view, const struct path_group *group,
				   struct buffer *out);
