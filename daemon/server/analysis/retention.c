#include "analysis/retention.h"

#include "analysis/classes.h"
#include "analysis/roots.h"
#include "base/cleanup.h"
#include "base/intern.h"

/* Bounds the memory that a heap of unusual variety can take before the tree is pruned. */
enum { MAX_DRAFT_NODES = 500000, RECENT_CHILDREN = 1 << 12 };
#define REST_NAME "(smaller or deeper objects)"

struct draft_node {
	struct retention_node node;
	uint32_t name, depth;
	uint64_t example_bytes;
};

/* A visit's tags. */
enum { TAG_GROUP, TAG_NODE };

/* A group's total takes an object's retained size unless another of the group dominates it. */
struct totalling {
	struct dominator_visitor visitor;
	const struct graph *graph;
	struct object_groups groups;
	uint32_t *open_counts; /* by group: its objects that have been entered and not left */
	uint64_t *totals;
};

struct draft {
	struct totalling types;
	const struct graph *graph;
	struct intern names;
	uint32_t *type_names; /* by type, so that types of one name share a node */
	uint32_t rest_name;
	struct map children; /* parent and name -> node */
	struct recent_child {
		uint32_t parent, name, child;
	} * recent; /* some of those, found sooner */
	VECTOR(struct draft_node) nodes;
	const struct root *root; /* the last that was entered */
};

static void draft_deinit(struct draft *draft)
{
	intern_deinit(&draft->names);
	map_deinit(&draft->children);
	vector_deinit(&draft->nodes);
}

static struct error *open_group(struct dominator_visitor *visitor, struct visit *visit)
{
	const struct totalling *totalling = CONTAINER_OF(visitor, struct totalling, visitor);
	const struct object_groups *groups = &totalling->groups;
	if (visit->vertex >= totalling->graph->object_count)
		return NULL;
	visit->tags[TAG_GROUP] = groups->of_object
					 ? groups->of_object[visit->vertex]
					 : groups->of_type[graph_type(totalling->graph, visit->vertex)];
	totalling->open_counts[visit->tags[TAG_GROUP]]++;
	return NULL;
}

static void close_group(struct dominator_visitor *visitor, const struct visit *visit)
{
	const struct totalling *totalling = CONTAINER_OF(visitor, struct totalling, visitor);
	if (visit->vertex < totalling->graph->object_count &&
	    !--totalling->open_counts[visit->tags[TAG_GROUP]])
		totalling->totals[visit->tags[TAG_GROUP]] += visit->bytes;
}

/* NOLINTBEGIN(readability-non-const-parameter): the walk writes `totals` */
struct error *retention_total_groups(const struct graph *graph, const struct dominators *tree,
				     struct object_groups groups, uint64_t *totals)
{
	_cleanup_free_ uint32_t *open_counts = calloc(groups.count + 1, sizeof(*open_counts));
	TRY_ALLOC(open_counts);
	struct totalling totalling = { { open_group, close_group }, graph, groups, open_counts, totals };
	return dominators_walk(graph, tree, &totalling.visitor);
}
/* NOLINTEND(readability-non-const-parameter) */

static struct error *add_name(struct draft *draft, const char *name, uint32_t *ret)
{
	return intern_add(&draft->names, name, strlen(name), ret);
}

static struct error *find_child(struct draft *draft, uint32_t parent, uint32_t name, uint32_t type,
				uint32_t *ret)
{
	uint64_t *child = map_find(&draft->children, (uint64_t)parent << 32 | name);
	uint32_t depth = draft->nodes.items[parent].depth + 1;
	bool full = draft->nodes.count >= MAX_DRAFT_NODES || depth >= RETENTION_MAX_DEPTH;
	if (!child && full && name != draft->rest_name)
		return find_child(draft, parent, draft->rest_name, NO_TYPE, ret);
	*ret = (uint32_t)(child ? *child : draft->nodes.count);
	if (child)
		return NULL;
	struct draft_node added = { .name = name, .depth = depth };
	added.node = (struct retention_node){ .parent = parent, .type = type, .example = NO_OBJECT };
	added.node.kind = name == draft->rest_name ? RETENTION_REST
			  : type == NO_TYPE	   ? RETENTION_ROOT
						   : RETENTION_TYPE;
	TRY_ALLOC(map_put(&draft->children, (uint64_t)parent << 32 | name, *ret) &&
		  vector_push(&draft->nodes, added));
	return NULL;
}

static struct error *place_root(struct draft *draft, const struct root *root, uint32_t *ret)
{
	_cleanup_buffer_ struct buffer label = { 0 };
	uint32_t name;
	root_describe(root, &label);
	TRY(buffer_check(&label));
	TRY(add_name(draft, buffer_text(&label), &name));
	return find_child(draft, 0, name, NO_TYPE, ret);
}

static struct error *place_object(struct draft *draft, struct visit *visit)
{
	uint32_t type = graph_type(draft->graph, visit->vertex), name = draft->type_names[type];
	uint32_t *node = &visit->tags[TAG_NODE], parent = *node;
	const struct draft_node *above = &draft->nodes.items[parent];
	if (above->name != name && above->node.kind != RETENTION_REST) {
		struct recent_child *recent = &draft->recent[(parent * 61 + name) % RECENT_CHILDREN];
		if (!recent->child || recent->parent != parent || recent->name != name) {
			*recent = (struct recent_child){ parent, name, 0 };
			TRY(find_child(draft, parent, name, type, &recent->child));
		}
		*node = recent->child;
	}
	draft->nodes.items[*node].node.count++;
	draft->nodes.items[*node].node.bytes += visit->bytes;
	return NULL;
}

/* A root gets its node only once it has been seen to retain an object. */
static struct error *enter_vertex(struct dominator_visitor *visitor, struct visit *visit)
{
	struct draft *draft = CONTAINER_OF(visitor, struct draft, types.visitor);
	if (visit->vertex >= draft->graph->object_count) {
		draft->root = &draft->graph->roots[visit->vertex - draft->graph->object_count];
		visit->tags[TAG_NODE] = NO_NODE;
		return NULL;
	}
	if (visit->tags[TAG_NODE] == NO_NODE)
		TRY(place_root(draft, draft->root, &visit->tags[TAG_NODE]));
	return open_group(visitor, visit) ?: place_object(draft, visit);
}

static void leave_vertex(struct dominator_visitor *visitor, const struct visit *visit)
{
	struct draft *draft = CONTAINER_OF(visitor, struct draft, types.visitor);
	close_group(visitor, visit);
	if (visit->vertex >= draft->graph->object_count)
		return;
	struct draft_node *placed = &draft->nodes.items[visit->tags[TAG_NODE]];
	if (visit->bytes > placed->example_bytes) {
		placed->example_bytes = visit->bytes;
		placed->node.example = visit->vertex;
	}
}

static struct error *begin_draft(struct draft *draft, const struct types *types)
{
	struct arena *scratch = &draft->names.arena;
	size_t type_count = draft->graph->type_count;
	uint32_t *representatives;
	TRY(classes_representatives(types, scratch, &representatives));
	draft->types.groups =
		(struct object_groups){ .of_type = representatives, .count = types->type_count };
	TRY_ALLOC(draft->types.open_counts = arena_new(scratch, uint32_t, types->type_count));
	TRY_ALLOC(draft->type_names = arena_new(scratch, uint32_t, type_count));
	TRY_ALLOC(draft->recent = arena_new(scratch, struct recent_child, RECENT_CHILDREN));

	struct draft_node top = { .node = { .type = NO_TYPE, .example = NO_OBJECT } };
	TRY(add_name(draft, "All live objects", &top.name));
	TRY(add_name(draft, REST_NAME, &draft->rest_name));
	TRY_ALLOC(vector_push(&draft->nodes, top));
	for (size_t type = 0; type < type_count; type++)
		TRY(add_name(draft, types->types[type].name, &draft->type_names[type]));
	return NULL;
}

static void sum_draft(struct draft *draft)
{
	for (size_t i = draft->nodes.count - 1; i; i--) {
		struct retention_node *node = &draft->nodes.items[i].node;
		node->retained_bytes += node->bytes;
		draft->nodes.items[node->parent].node.retained_bytes += node->retained_bytes;
	}
}

static int larger_first(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* Nodes that retain more than this are kept. A parent retains at least as much as its child. */
static struct error *pruning_threshold(const struct draft *draft, uint64_t *ret)
{
	*ret = 0;
	if (draft->nodes.count <= RETENTION_MAX_NODES)
		return NULL;
	_cleanup_free_ uint64_t *sizes = calloc(draft->nodes.count, sizeof(*sizes));
	TRY_ALLOC(sizes);
	for (size_t i = 0; i < draft->nodes.count; i++)
		sizes[i] = draft->nodes.items[i].node.retained_bytes;
	qsort(sizes, draft->nodes.count, sizeof(*sizes), larger_first);
	*ret = sizes[RETENTION_MAX_NODES];
	return NULL;
}

static struct error *prune_tree(const struct draft *draft, struct arena *arena, struct retention *ret)
{
	uint64_t threshold;
	TRY(pruning_threshold(draft, &threshold));
	_cleanup_arena_ struct arena scratch = { 0 };
	size_t room = MIN(draft->nodes.count, 2 * (size_t)RETENTION_MAX_NODES);
	uint32_t *new_index = arena_new(&scratch, uint32_t, draft->nodes.count);
	uint32_t *rest_of = arena_new(&scratch, uint32_t, room);
	TRY_ALLOC(new_index && rest_of && (ret->nodes = arena_new(arena, struct retention_node, room)));

	for (size_t i = 0; i < draft->nodes.count; i++) {
		struct retention_node node = draft->nodes.items[i].node;
		node.parent = new_index[node.parent];
		if (!i || (node.retained_bytes > threshold && node.kind != RETENTION_REST)) {
			TRY_ALLOC(node.name = arena_strdup(
					  arena, draft->names.keys.items[draft->nodes.items[i].name].bytes));
			new_index[i] = (uint32_t)ret->node_count++;
			ret->nodes[new_index[i]] = node;
			continue;
		}
		if (!rest_of[node.parent]) {
			uint32_t rest = (uint32_t)ret->node_count++;
			rest_of[node.parent] = rest_of[rest] = rest;
			ret->nodes[rest] = (struct retention_node){ node.parent, RETENTION_REST, REST_NAME,
								    NO_TYPE, .example = NO_OBJECT };
		}
		struct retention_node *rest = &ret->nodes[new_index[i] = rest_of[node.parent]];
		rest->count += node.count;
		rest->retained_bytes = rest->bytes += node.bytes;
	}
	return NULL;
}

struct error *retention_compute(const struct graph *graph, const struct types *types, struct arena *arena,
				struct dominators *ret_dominators, struct retention *ret)
{
	*ret = (struct retention){ .type_bytes = arena_new(arena, uint64_t, types->type_count),
				   .type_count = types->type_count };
	TRY_ALLOC(ret->type_bytes);
	_cleanup_(draft_deinit) struct draft draft = {
		.types = { { enter_vertex, leave_vertex }, graph, .totals = ret->type_bytes }, .graph = graph
	};
	TRY(begin_draft(&draft, types));
	TRY(dominators_compute(graph, &draft.types.visitor, arena, ret_dominators));
	sum_draft(&draft);
	return prune_tree(&draft, arena, ret);
}

static uint32_t child_named(const struct retention *tree, uint32_t parent, const char *name)
{
	for (uint32_t i = parent + 1; i < tree->node_count; i++)
		if (tree->nodes[i].parent == parent && !strcmp(tree->nodes[i].name, name))
			return i;
	return NO_NODE;
}

/* Goes down `other` by the names above `node`. Gives how far it came, and whether that is all the way. */
static bool descend(const struct retention *tree, uint32_t node, const struct retention *other, uint32_t *ret)
{
	uint32_t way[RETENTION_MAX_DEPTH + 1];
	size_t depth = 0;
	for (; node && depth < ARRAY_SIZE(way); node = tree->nodes[node].parent)
		way[depth++] = node;
	*ret = 0;
	while (depth--) {
		uint32_t child = child_named(other, *ret, tree->nodes[way[depth]].name);
		if (child == NO_NODE)
			return false;
		*ret = child;
	}
	return true;
}

uint32_t retention_counterpart(const struct retention *tree, uint32_t node, const struct retention *other)
{
	uint32_t reached;
	return descend(tree, node, other, &reached) ? reached : NO_NODE;
}

bool retention_may_hide(const struct retention *tree, uint32_t node, const struct retention *other)
{
	uint32_t reached;
	return !descend(tree, node, other, &reached) && child_named(other, reached, REST_NAME) != NO_NODE;
}
