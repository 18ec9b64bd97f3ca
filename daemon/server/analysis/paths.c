#include "analysis/paths.h"

#include "analysis/ranked_set.h"
#include "analysis/roots.h"
#include "base/cleanup.h"
#include "base/intern.h"

enum { RECENT_STEPS = 1 << 12, PREFETCH_AHEAD = 16 };

struct step {
	uint32_t parent, type, slot;
};

struct search {
	const struct graph *graph;
	struct paths *paths;
	VECTOR(struct path_group) groups;
	struct intern steps; /* numbers each step taken */
	VECTOR(uint32_t) step_groups;
	struct intern root_names;
	struct map leftovers; /* type -> its group that is cut short, + 1 */
	struct recent_step {
		struct step step;
		uint32_t group_number;
	} * recent;
	struct arena *arena;
	struct ranked_set reached;
	/* Objects with edges. */
	uint32_t *queue;
	size_t head, tail;
};

static void search_deinit(struct search *search)
{
	vector_deinit(&search->groups);
	vector_deinit(&search->step_groups);
	intern_deinit(&search->steps);
	intern_deinit(&search->root_names);
	map_deinit(&search->leftovers);
}

/* If the step completes a second round of some cycle, the group where the first round ended. */
static uint32_t fold_cycle(struct search *search, struct step step)
{
	struct step last[2 * PATH_MAX_CYCLE] = { step };
	size_t length = 1;
	for (; length < ARRAY_SIZE(last) && last[length - 1].parent != NO_GROUP; length++) {
		const struct path_group *group = &search->groups.items[last[length - 1].parent];
		last[length] = (struct step){ group->parent, group->type, group->slot };
	}
	for (size_t cycle = 2; 2 * cycle <= length; cycle++) {
		size_t same = 0;
		while (same < cycle && last[same + cycle].parent != NO_GROUP &&
		       last[same].type == last[same + cycle].type &&
		       last[same].slot == last[same + cycle].slot)
			same++;
		if (same == cycle) {
			search->groups.items[last[cycle - 1].parent].cycle = (uint8_t)cycle;
			return last[cycle - 1].parent;
		}
	}
	return NO_GROUP;
}

static struct error *add_group(struct search *search, struct path_group group, uint32_t *ret)
{
	*ret = (uint32_t)search->groups.count;
	TRY_ALLOC(vector_push(&search->groups, group));
	return NULL;
}

static struct error *leftover_group(struct search *search, uint32_t type, uint32_t root, uint32_t *ret)
{
	uint64_t *number = map_slot(&search->leftovers, type);
	TRY_ALLOC(number);
	if (*number) {
		*ret = (uint32_t)*number - 1;
		return NULL;
	}
	*number = search->groups.count + 1;
	return add_group(search, (struct path_group){ NO_GROUP, root, type, .cut_short = true }, ret);
}

/* For a step from a root, `step.slot` numbers the root's description. */
static struct error *group_of_step(struct search *search, struct step step, uint32_t root, uint32_t *ret)
{
	uint32_t number;
	if (intern_find(&search->steps, &step, sizeof(step), &number)) {
		*ret = search->step_groups.items[number];
		return NULL;
	}
	struct path_group group = { step.parent, root, step.type, .slot = (uint16_t)step.slot };
	if (step.parent != NO_GROUP)
		group.depth = search->groups.items[step.parent].depth + 1;
	*ret = fold_cycle(search, step);
	if (*ret == NO_GROUP && (search->groups.count >= PATH_MAX_GROUPS || group.depth == PATH_MAX_STEPS))
		return leftover_group(search, step.type, root, ret);
	if (*ret == NO_GROUP)
		TRY(add_group(search, group, ret));
	TRY_ALLOC(vector_push(&search->step_groups, *ret));
	return intern_add(&search->steps, &step, sizeof(step), &number);
}

static inline struct error *group_of_edge(struct search *search, struct step step, uint32_t *ret)
{
	struct path_group *parent = &search->groups.items[step.parent];
	if (parent->type == step.type) {
		parent->link_slot = parent->linked ? parent->link_slot : (uint16_t)step.slot;
		parent->links_vary |= parent->link_slot != step.slot;
		parent->linked = true;
		*ret = step.parent;
		return NULL;
	}
	struct recent_step *recent =
		&search->recent[(step.parent * 61 + step.type * 7 + step.slot) % RECENT_STEPS];
	if (!recent->group_number || recent->step.parent != step.parent || recent->step.type != step.type ||
	    recent->step.slot != step.slot) {
		TRY(group_of_step(search, step, parent->root, ret));
		*recent = (struct recent_step){ step, *ret + 1 };
	}
	*ret = recent->group_number - 1;
	return NULL;
}

static inline bool reach(struct search *search, uint32_t object, uint32_t referrer, uint32_t index)
{
	struct path_group *group = &search->groups.items[index];
	if (!group->count++)
		group->example = object;
	group->bytes += graph_bytes(search->graph, object);
	search->paths->referrers[object] = referrer;
	ranked_set_add(&search->reached, object);
	search->queue[search->tail] = object;
	search->tail += graph_first_edge(search->graph, object) < graph_end_edge(search->graph, object);
	return small_numbers_set(&search->paths->group_numbers, search->arena, object, index + 1);
}

static struct error *start_at_root(struct search *search, uint32_t root)
{
	uint32_t object = search->graph->roots[root].object, group;
	if (ranked_set_has(&search->reached, object))
		return NULL;
	_cleanup_buffer_ struct buffer name = { 0 };
	struct step step = { .parent = NO_GROUP, .type = graph_type(search->graph, object) };
	root_describe(&search->graph->roots[root], &name);
	TRY(buffer_check(&name));
	TRY(intern_add(&search->root_names, name.data, name.size, &step.slot));
	TRY(group_of_step(search, step, root, &group));
	TRY_ALLOC(reach(search, object, NO_OBJECT, group));
	return NULL;
}

static struct error *spread(struct search *search)
{
	const struct graph *graph = search->graph;
	for (; search->head < search->tail; search->head++) {
		if (search->head + PREFETCH_AHEAD < search->tail)
			graph_prefetch_edges(graph, search->queue[search->head + PREFETCH_AHEAD]);
		uint32_t from = search->queue[search->head];
		uint32_t parent = (uint32_t)small_numbers_get(&search->paths->group_numbers, from) - 1;
		for_each_edge(edge, graph, from) {
			uint32_t to = graph_edge_target(graph, edge), group;
			ranked_set_prefetch(&search->reached,
					    graph_target_ahead(graph, edge, 2 * PREFETCH_AHEAD));
			if (ranked_set_has(&search->reached, to))
				continue;
			TRY(group_of_edge(
				search,
				(struct step){ parent, graph_type(graph, to), graph_edge_slot(graph, edge) },
				&group));
			TRY_ALLOC(reach(search, to, from, group));
		}
	}
	return NULL;
}

struct error *paths_compute(const struct graph *graph, struct arena *arena, struct paths *ret)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	_cleanup_(search_deinit) struct search search = {
		.graph = graph,
		.paths = ret,
		.recent = arena_new(&scratch, struct recent_step, RECENT_STEPS),
		.arena = arena,
		.queue = arena_new(&scratch, uint32_t, graph->object_count),
	};
	*ret = (struct paths){ .referrers = arena_new(arena, uint32_t, graph->object_count) };
	TRY_ALLOC(search.recent && search.queue && ret->referrers &&
		  ranked_set_init(&search.reached, &scratch, graph->object_count) &&
		  small_numbers_init(&ret->group_numbers, arena, graph->object_count));

	for (uint32_t root = 0; root < graph->root_count; root++) {
		uint32_t kind = graph->roots[root].kind;
		if (root && kind > ROOT_PINNED_HANDLE && kind != graph->roots[root - 1].kind)
			TRY(spread(&search));
		TRY(start_at_root(&search, root));
	}
	TRY(spread(&search));

	for (size_t i = search.groups.count; i--;) {
		struct path_group *group = &search.groups.items[i];
		group->reached_bytes += group->bytes;
		if (group->parent != NO_GROUP)
			search.groups.items[group->parent].reached_bytes += group->reached_bytes;
	}
	TRY_ALLOC(ret->groups = vector_to_arena(&search.groups, arena));
	ret->group_count = search.groups.count;
	return NULL;
}

size_t paths_steps(const struct paths *paths, const struct path_group *group,
		   const struct path_group *ret[PATH_MAX_STEPS])
{
	size_t count = group->depth + 1U;
	for (size_t i = count; i--; group = paths_parent(paths, group))
		ret[i] = group;
	return count;
}

const struct root *paths_root_of(const struct graph *graph, const struct paths *paths, uint32_t object)
{
	while (paths->referrers[object] != NO_OBJECT)
		object = paths->referrers[object];
	const struct root *root = graph->roots;
	while (root->object != object)
		root++;
	return root;
}
