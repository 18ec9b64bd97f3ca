/*
 * Each live object's shortest path from a root, and the objects grouped by the shape of that path.
 * Statics and handles are preferred to the finalizer queue, and that to words found on stacks.
 *
 * Groups form a tree: a group is its parent's path and one more step. Repeated links fold. An object
 * that one of its own type refers to stays in that one's group, and a run of up to PATH_MAX_CYCLE steps
 * that comes twice in a row returns to where it first ended.
 */
#pragma once

#include "analysis/small_numbers.h"
#include "model/graph.h"

#define NO_GROUP UINT32_MAX

enum { PATH_MAX_CYCLE = 4, PATH_MAX_STEPS = 128, PATH_MAX_GROUPS = 250000 };

struct path_group {
	uint32_t parent; /* a lower index; NO_GROUP if a root refers to these objects */
	uint32_t root;	 /* the index of one of the alike roots that the paths start from */
	uint32_t type;
	uint16_t slot;		 /* in the parent's objects */
	uint16_t link_slot;	 /* through which they refer to their own type, if `linked` */
	bool linked, links_vary; /* the second if through other fields too */
	uint8_t depth;		 /* the steps before this one */
	uint8_t cycle;		 /* how many steps, ending with this one, repeat; else 0 */
	bool cut_short;		 /* it stands for all of its type whose paths pass a limit above */
	bool singleton;		 /* its one object is a DI singleton: see owners_mark_singletons() */
	uint32_t example;	 /* the object that is nearest to its root */
	uint64_t count, bytes;
	uint64_t reached_bytes; /* `bytes`, and those of all groups beneath */
};

struct paths {
	struct path_group *groups;
	size_t group_count;
	/* By object, for live ones: */
	uint32_t *referrers; /* the object before it on its path, or NO_OBJECT if it is a root's */
	struct small_numbers group_numbers; /* its group's index + 1; 0 for garbage */
};

struct error *paths_compute(const struct graph *graph, struct arena *arena, struct paths *ret);

/* NULL for garbage. */
static inline const struct path_group *paths_group_of(const struct paths *paths, uint32_t object)
{
	uint64_t number = small_numbers_get(&paths->group_numbers, object);
	return number ? &paths->groups[number - 1] : NULL;
}

/* NULL at a root. */
static inline const struct path_group *paths_parent(const struct paths *paths, const struct path_group *group)
{
	return group->parent == NO_GROUP ? NULL : &paths->groups[group->parent];
}

/* Lists a group's path, from the root's group to itself. Gives the number of steps. */
size_t paths_steps(const struct paths *paths, const struct path_group *group,
		   const struct path_group *ret[PATH_MAX_STEPS]);

/* The root that a live object's own path starts from. */
const struct root *paths_root_of(const struct graph *graph, const struct paths *paths, uint32_t object);
