/* The GC's segments, and the roots that the runtime keeps outside the heap. */
#include "layout_reader/answers.h"

enum { MAX_HEAPS = 1024 };
/* The finalizer queue is one array: a part for each generation, then two that are ready to finalize. */
enum { QUEUE_FIRST = 0, QUEUE_READY = DAC_GENERATIONS - 1, QUEUE_END = DAC_GENERATIONS + 1 };

struct survey {
	struct dac *dac;
	struct layout_heap *answer;
	VECTOR(struct runtime_range) segments;
	VECTOR(struct layout_span) contexts, ready, finalizable;
	VECTOR(struct layout_thread) threads;
};

static void survey_deinit(struct survey *survey)
{
	vector_deinit(&survey->segments);
	vector_deinit(&survey->contexts);
	vector_deinit(&survey->ready);
	vector_deinit(&survey->finalizable);
	vector_deinit(&survey->threads);
}

/* A list that changes under us reads as nonsense, and reads well a moment later. */
static struct error *unreadable(const char *what)
{
	return error_new(ERROR_INCONSISTENT, "the runtime's %s could not be read", what);
}

static bool first_visit(struct map *visited, uint64_t link)
{
	return visited->count < MAX_LIST_LENGTH && !map_find(visited, link) && map_put(visited, link, 0);
}

/* Workstation GC's one heap has the address 0. */
static bool list_heaps(struct dac *dac, struct dac_gc *gc, uint64_t heaps[MAX_HEAPS])
{
	uint32_t count = 0;
	heaps[0] = 0;
	dac->last_u32 = NULL;
	if (!dac->heap_count && COM_OK(dac->sos, SOS_SERVER_HEAPS, 0, NULL, &count) && dac->last_u32 &&
	    *dac->last_u32 == count)
		dac->heap_count = dac->last_u32;
	return COM_OK(dac->sos, SOS_GC, gc) && gc->heap_count &&
	       gc->heap_count <= (gc->server ? MAX_HEAPS : 1) &&
	       (!gc->server || COM_OK(dac->sos, SOS_SERVER_HEAPS, gc->heap_count, heaps, &count));
}

static bool read_heap(struct dac *dac, uint64_t address, struct dac_heap *ret)
{
	return address ? COM_OK(dac->sos, SOS_SERVER_HEAP, address, ret)
		       : COM_OK(dac->sos, SOS_WORKSTATION_HEAP, ret);
}

/*
 * A GC without background collection gives -1. .NET 10 gives "marking" even when idle, with no range to mark.
 */
static bool runs_background_gc(const struct dac_heap *heap)
{
	return (uint32_t)heap->background_state < DAC_BACKGROUND_GC_IDLE && heap->sweep[4] != 0;
}

struct layout_gc_state answer_gc_state(struct dac *dac)
{
	struct dac_gc gc = { 0 };
	struct dac_thread_store store = { 0 };
	struct dac_heap heap = { 0 };
	uint64_t heaps[MAX_HEAPS];
	bool readable = list_heaps(dac, &gc, heaps) && COM_OK(dac->sos, SOS_THREAD_STORE, &store) &&
			read_heap(dac, heaps[0], &heap);
	return (struct layout_gc_state){ .blocking = !readable || !gc.structures_valid || store.suspending,
					 .background = readable && runs_background_gc(&heap),
					 .has_collectible = dac->has_collectible,
					 .has_many_collectible = dac->has_many_collectible };
}

static bool add_context(struct survey *survey, uint64_t pointer, uint64_t limit)
{
	return !pointer || vector_push(&survey->contexts, (struct layout_span){ pointer, limit });
}

/* Without regions, the newest segment holds the end of generation 2, then generations 1 and 0. */
static bool split_ephemeral(struct survey *survey, struct runtime_range rest,
			    const struct dac_generation *generations)
{
	for (uint32_t generation = 2; generation > 0; generation--) {
		uint64_t end = generations[generation - 1].start;
		struct runtime_range older = { rest.start, end, end, end, generation, rest.heap };
		if (!vector_push(&survey->segments, older))
			return false;
		rest.start = end;
	}
	rest.kind = RUNTIME_RANGE_GEN0;
	return vector_push(&survey->segments, rest);
}

static struct error *add_segments(struct survey *survey, const struct dac_heap *heap, uint32_t heap_index,
				  const struct dac_generation *generations, uint32_t generation)
{
	_cleanup_map_ struct map visited = { 0 };
	struct dac_segment segment;
	for (uint64_t at = generations[generation].first_segment; at; at = segment.next) {
		if (!first_visit(&visited, at) || !COM_OK(survey->dac->sos, SOS_SEGMENT, at, &segment))
			return unreadable("list of heap segments");
		bool ephemeral = at == heap->ephemeral_segment;
		struct runtime_range range = {
			.start = segment.start,
			.used_end = ephemeral ? heap->allocated : segment.allocated,
			.committed_end = segment.committed,
			.end = segment.reserved,
			.kind = segment.flags & DAC_SEGMENT_FROZEN ? RUNTIME_RANGE_FROZEN : generation,
			.heap = heap_index,
		};
		if (ephemeral && !survey->answer->regions)
			TRY_ALLOC(split_ephemeral(survey, range, generations));
		else
			TRY_ALLOC(vector_push(&survey->segments, range));
	}
	return NULL;
}

static struct error *add_heap(struct survey *survey, uint64_t address, uint32_t index)
{
	void *sos8 = survey->dac->sos8;
	struct dac_heap heap = { 0 };
	struct dac_generation generations[DAC_GENERATIONS];
	uint32_t count = 0;
	if (!read_heap(survey->dac, address, &heap) ||
	    !(address ? COM_OK(sos8, SOS8_SERVER_GENERATIONS, address, DAC_GENERATIONS, generations, &count)
		      : COM_OK(sos8, SOS8_GENERATIONS, DAC_GENERATIONS, generations, &count)))
		return unreadable("generations");
	if (count != DAC_GENERATIONS)
		return error_new(ERROR_UNSUPPORTED, "this runtime's GC has %u generations", count);

	survey->answer->regions = generations[0].first_segment != generations[1].first_segment;
	survey->answer->background_gc |= runs_background_gc(&heap);
	const uint64_t *queue = heap.finalizer_queue;
	TRY_ALLOC(vector_push(&survey->finalizable,
			      (struct layout_span){ queue[QUEUE_FIRST], queue[QUEUE_READY] }));
	TRY_ALLOC(vector_push(&survey->ready, (struct layout_span){ queue[QUEUE_READY], queue[QUEUE_END] }));
	TRY_ALLOC(add_context(survey, generations[0].allocation_pointer, generations[0].allocation_limit));
	for (uint32_t generation = survey->answer->regions ? 0 : 2; generation < DAC_GENERATIONS;
	     generation++)
		TRY(add_segments(survey, &heap, index, generations, generation));
	return NULL;
}

struct error *list_threads(struct dac *dac, address_list *out)
{
	struct dac_thread_store store;
	struct dac_thread thread;
	if (!COM_OK(dac->sos, SOS_THREAD_STORE, &store))
		return unreadable("list of threads");
	_cleanup_map_ struct map visited = { 0 };
	for (uint64_t at = store.first; at; at = thread.next) {
		if (!first_visit(&visited, at) || !COM_OK(dac->sos, SOS_THREAD, at, &thread))
			return unreadable("list of threads");
		if (thread.tid || thread.allocation_pointer)
			TRY_ALLOC(vector_push(out, at));
	}
	return NULL;
}

/*
 * From .NET 9 on, a thread's statics hang off a block that no call returns. The Thread points at the
 * block and the block points back, which identifies it. `offset` remembers where that pointer was.
 */
static bool find_thread_statics(struct dac *dac, uint64_t thread, uint32_t *offset, uint64_t *ret)
{
	enum { THREAD_SIZE = 2048, BLOCK_ARRAY = 8, BLOCK_THREAD = 24 };
	for (uint32_t at = *offset; at < (*offset ? *offset + 8 : THREAD_SIZE); at += 8) {
		uint64_t block = memory_word(dac->memory, thread + at);
		/* The Thread also holds lists that lead back to itself. */
		if (block - thread < THREAD_SIZE || block % 8 ||
		    memory_word(dac->memory, block + BLOCK_THREAD) != thread)
			continue;
		uint64_t array = memory_word(dac->memory, block + BLOCK_ARRAY);
		if (!*offset && (memory_word(dac->memory, array) & ~7ul) != dac->globals.object_array)
			continue;
		*offset = at;
		*ret = array;
		return true;
	}
	return false;
}

static struct error *add_threads(struct survey *survey)
{
	struct dac *dac = survey->dac;
	_cleanup_vector_ address_list threads = { 0 };
	TRY(list_threads(dac, &threads));
	uint32_t statics_offset = 0;
	vector_for_each(address, &threads) {
		struct dac_thread thread;
		if (!COM_OK(dac->sos, SOS_THREAD, *address, &thread))
			return unreadable("list of threads");
		struct layout_thread found = { .tid = thread.tid, .in_managed_code = thread.cooperative };
		if (dac->sos14)
			find_thread_statics(dac, *address, &statics_offset, &found.statics);
		TRY_ALLOC(vector_push(&survey->threads, found));
		TRY_ALLOC(add_context(survey, thread.allocation_pointer, thread.allocation_limit));
	}
	uint64_t pointer = 0, limit = 0;
	if (dac->sos12 && COM_OK(dac->sos12, SOS12_GLOBAL_ALLOCATION_CONTEXT, &pointer, &limit))
		TRY_ALLOC(add_context(survey, pointer, limit));
	return NULL;
}

struct error *answer_heap(struct dac *dac, struct arena *arena, struct layout_heap *ret)
{
	__attribute__((cleanup(survey_deinit))) struct survey survey = { .dac = dac, .answer = ret };
	struct dac_gc gc;
	uint64_t heaps[MAX_HEAPS];
	if (!list_heaps(dac, &gc, heaps))
		return unreadable("list of heaps");
	ret->server = gc.server;
	ret->heap_count = gc.heap_count;
	for (uint32_t i = 0; i < gc.heap_count; i++)
		TRY(add_heap(&survey, heaps[i], i));
	TRY(add_threads(&survey));
	TRY(answer_handles(dac, arena, ret));

	TRY_ALLOC(answer_list(&survey.segments, arena, ret->segments, ret->segment_count));
	TRY_ALLOC(answer_list(&survey.contexts, arena, ret->allocation_contexts,
			      ret->allocation_context_count));
	TRY_ALLOC(answer_list(&survey.ready, arena, ret->ready_to_finalize, ret->finalizer_queue_count));
	TRY_ALLOC(answer_list(&survey.finalizable, arena, ret->finalizable, ret->finalizer_queue_count));
	TRY_ALLOC(answer_list(&survey.threads, arena, ret->threads, ret->thread_count));
	return NULL;
}
