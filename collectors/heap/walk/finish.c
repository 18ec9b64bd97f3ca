/* Turns what the walk found, as addresses, into the graph. */
#include "base/parallel.h"
#include "base/text.h"
#include "heap/walk/walk.h"

#include <inttypes.h>

void walk_init(struct walk *walk)
{
	*walk = (struct walk){ 0 };
	heap_model_init(&walk->model);
}

static void release_scratch(struct walk *walk)
{
	shapes_deinit(&walk->shapes);
	vector_deinit(&walk->roots);
	vector_deinit(&walk->dependents);
	vector_deinit(&walk->stacks);
	vector_deinit(&walk->stack_words);
	vector_deinit(&walk->finalizable);
	vector_deinit(&walk->learnt);
	map_deinit(&walk->learnt_indexes);
	vector_deinit(&walk->described);
	arena_deinit(&walk->arena);
	walk->layout = (struct layout_heap){ 0 };
}

void walk_deinit(struct walk *walk)
{
	release_scratch(walk);
	count_reader_deinit(&walk->counts);
	arena_deinit(&walk->string_arena);
	heap_model_deinit(&walk->model);
}

struct linking {
	const struct graph *graph;
	uint32_t *allocators; /* by type; EDGE_DROPPED for none */
};

/* The scan left a dropped edge, the last of each object, wherever the type might be collectible. */
static void link_part(void *context, struct part part)
{
	const struct linking *linking = context;
	const struct graph *graph = linking->graph;
	const uint32_t *allocators = linking->allocators;
	struct packed_reader types = graph_read_types(graph);
	for (size_t object = part.first; object < part.end; object++) {
		uint32_t allocator = allocators[packed_read(&types, object)];
		if (allocator != EDGE_DROPPED)
			graph->edges[graph_end_edge(graph, (uint32_t)object) - 1] = allocator;
	}
}

static struct error *link_loader_allocators(struct walk *walk)
{
	const struct graph *graph = &walk->model.graph;
	struct linking linking = { graph, arena_new(&walk->arena, uint32_t, graph->type_count) };
	_cleanup_map_ struct map handles = { 0 };
	bool any = false;
	TRY_ALLOC(linking.allocators);
	for (uint32_t type = 0; type < graph->type_count; type++)
		TRY_ALLOC(map_put(&handles, walk->described.items[type].loader_allocator_handle, 0));
	walk_look_up_handles(walk, &handles);
	for (uint32_t type = 0; type < graph->type_count; type++) {
		uint64_t address = *map_find(&handles, walk->described.items[type].loader_allocator_handle);
		bool is_linked = address && walk->shapes.all.items[type]->may_be_collectible;
		linking.allocators[type] = is_linked ? walk_object_at(walk, address) : EDGE_DROPPED;
		any |= is_linked;
	}
	run_in_parts(any ? graph->object_count : 0, link_part, &linking);
	return NULL;
}

/* A named static is a root, so the array that stores it gives up one edge to its value. */
static void drop_static_edges(struct graph *graph, const struct map *arrays, struct map *named)
{
	map_for_each(array, arrays) {
		for_each_edge(i, graph, (uint32_t)array->key) {
			uint64_t *count = map_find(named, array->key << 32 | graph->edges[i]);
			if (count && *count) {
				--*count;
				graph->edges[i] = EDGE_DROPPED;
			}
		}
	}
}

static struct error *resolve_exact_roots(struct walk *walk)
{
	struct graph *graph = &walk->model.graph;
	_cleanup_map_ struct map arrays = { 0 }, named = { 0 };
	vector_for_each(root, &walk->roots) {
		uint32_t object = walk_object_at(walk, root->address);
		if (object == NO_OBJECT)
			return error_new(
				ERROR_INCONSISTENT,
				"the heap was inconsistent: a %s root refers to no object at 0x%" PRIx64,
				root_kind_names[root->kind], root->address);
		TRY_ALLOC(vector_push(&walk->model.roots,
				      (struct root){ object, root->kind, root->thread, root->name }));
		if (!root->slot)
			continue;
		uint64_t array = graph_object_containing(graph, root->slot);
		uint64_t *count = map_slot(&named, array << 32 | object);
		TRY_ALLOC(count && map_put(&arrays, array, 0));
		++*count;
	}
	drop_static_edges(graph, &arrays, &named);
	return NULL;
}

struct error *walk_resolve_roots(struct walk *walk)
{
	TRY(resolve_exact_roots(walk));
	vector_for_each(stack, &walk->stacks) {
		for (size_t i = 0; i < stack->word_count; i++) {
			uint32_t object = graph_object_containing(
				&walk->model.graph, walk->stack_words.items[stack->first_word + i]);
			struct root root = { object, ROOT_STACK, stack->tid, stack->name };
			TRY_ALLOC(object == NO_OBJECT || vector_push(&walk->model.roots, root));
		}
	}
	return NULL;
}

/* Those that are registered and have not been suppressed. The GC frees weak references itself. */
static struct error *list_finalizable(struct walk *walk)
{
	const struct graph *graph = &walk->model.graph;
	vector_for_each(address, &walk->finalizable) {
		uint32_t object = walk_object_at(walk, *address);
		if (object != NO_OBJECT && graph->states[object] & OBJECT_WANTS_FINALIZER &&
		    !text_starts_with(walk->model.types.types[graph_type(graph, object)].name,
				      "System.WeakReference"))
			TRY_ALLOC(vector_push(&walk->model.finalizable, object));
	}
	return NULL;
}

/*
 * A type that was unloaded between the freeze and the question has lost its name, and its link to its loader.
 */
static struct error *check_unloaded(const struct heap_model *model, const bool *unloaded)
{
	const struct graph *graph = &model->graph;
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (unloaded[graph_type(graph, object)] && graph_is_live(graph, object))
			return error_new(ERROR_INCONSISTENT,
					 "a type was unloaded while its objects were being read");
	}
	return NULL;
}

/* A handle holds each array of statics, so one that nothing reaches shows that handles were missed. */
static struct error *check_static_arrays(const struct graph *graph, const struct map *arrays)
{
	map_for_each(array, arrays) {
		if (!graph_is_live(graph, (uint32_t)array->key))
			return error_new(ERROR_INCONSISTENT,
					 "the runtime's library did not list all of its handles");
	}
	return NULL;
}

static void forget_dead_contexts(struct heap_model *model)
{
	struct assemblies *all = &model->assemblies;
	size_t kept = 0;
	for (size_t i = 0; i < all->load_context_count; i++) {
		if (graph_is_live(&model->graph, all->load_contexts[i].object))
			all->load_contexts[kept++] = all->load_contexts[i];
	}
	all->load_context_count = kept;
}

struct error *walk_finish(struct walk *walk)
{
	struct heap_model *model = &walk->model;
	walk_resolve_edges(walk);
	TRY(link_loader_allocators(walk));
	TRY(walk_resolve_roots(walk));
	walk_find_capacities(walk);
	TRY(list_finalizable(walk));
	heap_model_keep_states(model, OBJECT_IS_LEAF);

	bool *unloaded = arena_new(&model->arena, bool, model->graph.type_count), any_unloaded = false;
	TRY_ALLOC(unloaded);
	for (uint32_t type = 0; type < model->graph.type_count; type++)
		any_unloaded |= unloaded[type] =
			!walk->described.items[type].base_size ||
			(model->types.types[type].collectible && !walk->described.items[type].name);
	_cleanup_map_ struct map static_arrays = { 0 };
	vector_for_each(root, &walk->roots)
		TRY_ALLOC(root->kind != ROOT_STATIC ||
			  map_put(&static_arrays, graph_object_containing(&model->graph, root->slot), 0));
	release_scratch(walk);

	TRY(heap_model_mark(model));
	TRY(check_static_arrays(&model->graph, &static_arrays));
	if (any_unloaded)
		TRY(check_unloaded(model, unloaded));
	forget_dead_contexts(model);
	TRY(walk_keep_live_counts(walk));
	TRY(heap_model_settle(model, walk->strings));
	arena_deinit(&walk->string_arena);
	return NULL;
}
