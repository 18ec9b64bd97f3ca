/* Finds the AssemblyLoadContext objects, and which assemblies belong to each. */
#include "base/cleanup.h"
#include "base/unknown.h"
#include "heap/walk/walk.h"

#define DEFAULT_CONTEXT "Default"
#define NO_CONTEXT UINT32_MAX

typedef VECTOR(struct load_context) context_list;

static struct load_context read_context(struct walk *walk, const struct memory_reader *heap, uint32_t object)
{
	struct heap_model *model = &walk->model;
	const char *name =
		walk_read_string(walk, heap, walk_read_field(walk, heap, object, "_name"), &model->arena);
	return (struct load_context){
		.name = name && *name ? name : model->types.types[graph_type(&model->graph, object)].name,
		.object = object,
		.loader_allocator = NO_OBJECT,
		.collectible = (uint8_t)walk_read_field(walk, heap, object, "_isCollectible"),
		.unloading = (uint32_t)walk_read_field(walk, heap, object, "_state"),
		.loader_bytes = UNKNOWN,
	};
}

static struct error *find_contexts(struct walk *walk, const struct memory_reader *heap, context_list *out,
				   struct map *by_binder)
{
	const struct heap_model *model = &walk->model;
	_cleanup_free_ bool *is_context = calloc(model->types.type_count + 1, sizeof(bool));
	TRY_ALLOC(is_context);
	for (uint32_t type = 0; type < model->graph.type_count; type++)
		is_context[type] = type_derives_from(&model->types, type, LOAD_CONTEXT_TYPE);
	/*
	 * A binder holds a handle to its context until it is freed, after which its address may be used
	 * again.
	 */
	for (size_t i = 0; i < walk->layout.handle_count; i++) {
		uint32_t object = walk_object_at(walk, walk->layout.handle_objects[i]);
		if (object == NO_OBJECT || !is_context[graph_type(&model->graph, object)])
			continue;
		uint64_t binder = walk_read_field(walk, heap, object, "_nativeAssemblyLoadContext");
		if (binder && !map_find(by_binder, binder))
			TRY_ALLOC(map_put(by_binder, binder, out->count) &&
				  vector_push(out, read_context(walk, heap, object)));
	}
	return NULL;
}

/* Maps each native loader allocator to its object, through the scout whose only field points at it. */
static struct error *find_loader_allocators(const struct walk *walk, const struct memory_reader *heap,
					    struct map *out)
{
	const struct heap_model *model = &walk->model;
	for (size_t i = 0; i < walk->layout.handle_count; i++) {
		uint32_t object = walk_object_at(walk, walk->layout.handle_objects[i]);
		if (object == NO_OBJECT || strcmp(model->types.types[graph_type(&model->graph, object)].name,
						  LOADER_ALLOCATOR_TYPE) != 0)
			continue;
		uint64_t scout = walk_read_field(walk, heap, object, "m_scout");
		TRY_ALLOC(!scout || map_put(out, memory_word(heap, scout + 8), object));
	}
	return NULL;
}

static uint32_t context_of(const struct layout_assembly *assembly, const struct map *by_binder)
{
	for (size_t i = 0; i < assembly->binder_candidate_count; i++) {
		const uint64_t *context = map_find(by_binder, assembly->binder_candidates[i]);
		if (context)
			return (uint32_t)*context;
	}
	return NO_CONTEXT;
}

static struct error *assign_assemblies(struct heap_model *model, const struct layout_assemblies *found,
				       const struct map *by_binder, const struct map *allocators)
{
	struct load_context *contexts = model->assemblies.load_contexts;
	for (size_t i = 0; i < found->assembly_count; i++) {
		uint32_t context = context_of(&found->assemblies[i], by_binder);
		if (context != NO_CONTEXT)
			contexts[context].assembly_count++;
	}
	for (size_t i = 0; i < model->assemblies.load_context_count; i++)
		TRY_ALLOC(contexts[i].assemblies =
				  arena_new(&model->arena, uint32_t, TAKE(contexts[i].assembly_count, 0)));

	for (uint32_t i = 0; i < found->assembly_count; i++) {
		const struct layout_assembly *assembly = &found->assemblies[i];
		uint32_t index = context_of(assembly, by_binder);
		if (index == NO_CONTEXT) {
			/* The default context has no object until someone asks for it. */
			bool in_default = assembly->binder_candidate_count &&
					  (!assembly->collectible || assembly->dynamic);
			model->assemblies.assemblies[i].load_context = in_default ? DEFAULT_CONTEXT : NULL;
			continue;
		}
		struct load_context *context = &contexts[index];
		model->assemblies.assemblies[i].load_context = context->name;
		context->assemblies[context->assembly_count++] = i;
		const uint64_t *allocator = map_find(allocators, assembly->loader_allocator);
		if (context->collectible && context->loader_allocator == NO_OBJECT && allocator) {
			context->loader_allocator = (uint32_t)*allocator;
			context->loader_bytes = assembly->loader_bytes;
		}
	}
	return NULL;
}

struct error *walk_list_load_contexts(struct walk *walk, const struct memory_reader *heap,
				      const struct layout_assemblies *found)
{
	struct heap_model *model = &walk->model;
	_cleanup_vector_ context_list contexts = { 0 };
	_cleanup_map_ struct map by_binder = { 0 }, allocators = { 0 };
	TRY(find_contexts(walk, heap, &contexts, &by_binder));
	TRY(find_loader_allocators(walk, heap, &allocators));
	model->assemblies.load_context_count = contexts.count;
	TRY_ALLOC(model->assemblies.load_contexts = vector_to_arena(&contexts, &model->arena));
	return assign_assemblies(model, found, &by_binder, &allocators);
}
