#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/parallel.h"
#include "heap/walk/heap_model.h"
#include "model/async_method.h"
#include "model/method_name.h"

/* The GC puts a free object of this size before each large object. */
enum { LOH_PADDING = 32 };

typedef VECTOR(struct loh_fragment) fragment_list;

static void add_totals(struct type_totals *to, struct type_totals amount)
{
	to->count += amount.count;
	to->bytes += amount.bytes;
}

static void total_segment(struct heap_model *model, struct graph_segment *segment,
			  struct type_totals *by_state)
{
	const struct graph *graph = &model->graph;
	struct type *types = model->types.types;
	uint32_t generation = segment->generation;
	uint64_t used = 0;
	struct packed_reader type_ids = graph_read_types(graph), words = graph_read_words(graph);
	for (uint32_t i = segment->first_object, end = graph_segment_end(graph, segment); i < end; i++) {
		struct type *type = &types[packed_read(&type_ids, i)];
		struct type_totals one = { 1, 8 * (uint64_t)packed_read(&words, i) };
		add_totals(graph_is_live(graph, i) ? &type->generations[generation] : &type->garbage, one);
		/* Nobody asks for the total of the commonest state. */
		if (graph->states[i] != OBJECT_ROOTED) {
			add_totals(&by_state[graph_state(graph, i)], one);
			if (graph->states[i] & OBJECT_AWAITS_FINALIZER)
				model->heap.garbage_awaiting_finalization_bytes += one.bytes;
			segment->pinned_objects += graph_is_pinned(graph, i);
		}
		used += one.bytes;
	}
	segment->free_bytes = subtract_or_zero(segment->size_bytes, used);
}

static void total_generation(struct heap_model *model, enum generation generation)
{
	struct heap *heap = &model->heap;
	struct generation_totals *totals = &heap->generations[generation];
	struct type_totals by_state[OBJECT_STATE_MASK + 1] = { 0 };
	*totals = (struct generation_totals){ 0 };
	for (size_t i = 0; i < model->graph.segment_count; i++) {
		struct graph_segment *segment = &model->graph.segments[i];
		if (segment->generation != generation)
			continue;
		total_segment(model, segment, by_state);
		totals->size_bytes += segment->size_bytes;
		totals->free_bytes += segment->free_bytes;
	}
	for (size_t i = 0; i < model->types.type_count; i++) {
		struct type *type = &model->types.types[i];
		add_totals(&type->live, type->generations[generation]);
		totals->live_objects += type->generations[generation].count;
		totals->live_bytes += type->generations[generation].bytes;
	}
	totals->garbage_bytes = by_state[OBJECT_GARBAGE].bytes;
	heap->live_bytes += totals->live_bytes;
	heap->live_objects += totals->live_objects;
	heap->garbage_bytes += totals->garbage_bytes;
	heap->garbage_objects += by_state[OBJECT_GARBAGE].count;
	heap->stack_only_bytes += by_state[OBJECT_ON_STACK].bytes;
	heap->finalizer_queue_bytes += by_state[OBJECT_FINALIZING].bytes;
}

static bool add_fragments(const struct graph *graph, const struct graph_segment *segment, uint64_t loh_offset,
			  fragment_list *out)
{
	uint64_t free_from = 0;
	for (uint32_t i = segment->first_object, end = graph_segment_end(graph, segment); i <= end; i++) {
		uint64_t next = i < end ? 8 * (uint64_t)graph_offset(graph, i) : segment->size_bytes;
		struct loh_fragment fragment = { segment->start + free_from,
						 subtract_or_zero(next, free_from), loh_offset + free_from };
		if (fragment.size_bytes > LOH_PADDING && !vector_push(out, fragment))
			return false;
		free_from = i < end ? next + graph_bytes(graph, i) : next;
	}
	return true;
}

static struct error *total_fragments(struct heap_model *model)
{
	_cleanup_vector_ fragment_list fragments = { 0 };
	uint64_t loh_offset = 0;
	for (size_t i = 0; i < model->graph.segment_count; i++) {
		const struct graph_segment *segment = &model->graph.segments[i];
		if (segment->generation != GENERATION_LOH)
			continue;
		TRY_ALLOC(add_fragments(&model->graph, segment, loh_offset, &fragments));
		loh_offset += segment->size_bytes;
	}
	struct loh_totals *loh = &model->heap.loh;
	*loh = (struct loh_totals){ .fragment_count = fragments.count,
				    .threshold_bytes = loh->threshold_bytes };
	vector_for_each(fragment, &fragments) {
		loh->fragment_bytes += fragment->size_bytes;
		loh->largest_fragment_bytes = MAX(loh->largest_fragment_bytes, fragment->size_bytes);
		loh->unusable_bytes += fragment->size_bytes < loh->threshold_bytes ? fragment->size_bytes : 0;
	}
	model->fragments.fragment_count = fragments.count;
	TRY_ALLOC(model->fragments.fragments = vector_to_arena(&fragments, &model->arena));
	return NULL;
}

static struct error *total_async_methods(struct heap_model *model)
{
	const struct graph *graph = &model->graph;
	_cleanup_free_ bool *is_box = calloc(model->types.type_count + 1, sizeof(*is_box));
	bool has_boxes = false;
	TRY_ALLOC(is_box);
	for (size_t i = 0; i < model->types.type_count; i++) {
		struct type *type = &model->types.types[i];
		_cleanup_buffer_ struct buffer method = { 0 };
		is_box[i] = is_state_machine_box(type->name);
		has_boxes |= is_box[i];
		if (method_name_of_state_machine(&method, type->name))
			TRY_ALLOC(type->method_label =
					  arena_printf(&model->arena, "%s (%s)", buffer_text(&method),
						       is_box[i] ? "async" : "state machine"));
	}
	if (!model->counts.objects)
		return NULL;
	uint64_t waiting = 0;
	struct packed_reader type_ids = graph_read_types(graph);
	for (uint32_t object = 0; has_boxes && object < graph->object_count; object++)
		waiting += is_box[packed_read(&type_ids, object)] &&
			   async_wait_of(graph, &model->types, &model->counts, object).await;
	model->heap.waiting_async_methods = waiting;
	return NULL;
}

struct settling {
	struct heap_model *model;
	struct string_hashes strings;
	struct arena edge_arena, duplicate_arena;
};

/* The longest first. */
static struct error *settle_part(void *context, size_t index)
{
	struct settling *settling = context;
	struct heap_model *model = settling->model;
	if (index == 0)
		return heap_model_drop_edges(model, &settling->edge_arena);
	if (index == 1)
		return settling->strings.items ? heap_model_find_duplicates(model, settling->strings,
									    &settling->duplicate_arena)
					       : NULL;
	for (enum generation generation = 0; generation < GENERATION_COUNT; generation++)
		total_generation(model, generation);
	return NULL;
}

struct error *heap_model_settle(struct heap_model *model, struct string_hashes strings)
{
	struct heap *heap = &model->heap;
	const struct graph *graph = &model->graph;
	struct settling settling = { model, .strings = strings };
	heap->live_bytes = heap->live_objects = heap->garbage_bytes = heap->garbage_objects = 0;
	heap->garbage_awaiting_finalization_bytes = 0;
	heap->stack_only_bytes = heap->finalizer_queue_bytes = heap->finalizer_queue_objects = 0;
	struct error *error = try_in_parallel(3, settle_part, &settling);
	arena_adopt(&model->arena, &settling.edge_arena);
	arena_adopt(&model->arena, &settling.duplicate_arena);
	TRY(error);
	heap_model_keep_states(model, OBJECT_STATE_MASK | OBJECT_PINNED);
	for (size_t i = 0; i < graph->root_count; i++) {
		bool queued = graph->roots[i].kind == ROOT_FINALIZER_QUEUE;
		model->types.types[graph_type(graph, graph->roots[i].object)].ready_to_finalize += queued;
		heap->finalizer_queue_objects += queued;
	}
	heap->assembly_count = model->assemblies.assembly_count;
	heap->dynamic_assembly_count = heap->bytes_assembly_count = heap->collectible_assembly_count = 0;
	for (size_t i = 0; i < model->assemblies.assembly_count; i++) {
		const struct assembly *assembly = &model->assemblies.assemblies[i];
		heap->dynamic_assembly_count += assembly->dynamic;
		heap->bytes_assembly_count += !assembly->dynamic && !assembly->path;
		heap->collectible_assembly_count += assembly->collectible;
	}
	TRY(total_async_methods(model));
	return total_fragments(model);
}
