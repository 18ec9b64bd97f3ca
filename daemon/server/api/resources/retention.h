/* What the resources about instances, paths and objects share. */
#pragma once

#include "api/request.h"
#include "watch/heap_analysis.h"

#define IDENTITY_PREFIX "i"

/* For each of `types`, whether it has the assembly and name of `like`. */
struct error *class_members(struct request *request, const struct types *types, const struct type *like,
			    const bool **ret);
/* Refuses one generation of a snapshot, or of a baseline, that does not tell them apart. */
struct error *check_generation(struct request *request, enum generation generation);

/* What the route's {type} names. */
struct error *request_type(struct request *request, const struct types *types, const struct type **ret);

/* `{root, uncertain, steps, folded}` for a group's path. The steps begin at the root. */
struct error *path_json(const struct typed_graph *heap, const struct paths *paths,
			const struct path_group *group, const struct root *root, json_t **ret);

json_t *root_json(const struct root *root, bool cut_short);
