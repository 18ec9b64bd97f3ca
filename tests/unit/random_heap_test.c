/* Heaps whose every object and reference the test has placed itself, of each size that the walk treats apart.
 */
#include "base/cleanup.h"
#include "support/fake_heap.h"
#include "support/test.h"

enum {
	FREE,
	STRING,
	OBJECTS,
	STRUCTS,
	LARGE_STRUCTS,
	BYTES,
	LONGS,
	NODE,
	FINALIZABLE,
	COLLECTIBLE,
	LARGE,
	HUGE,
	KIND_COUNT
};
enum { TYPE_WORDS = 16, TEXTS = 24, MAX_SEGMENTS = 8, VIEW_BYTES = 50000 * 8 };
enum { IS_ARRAY = (int)0x80080000, HAS_REFERENCES = 0x01000000 };

static const struct kind {
	uint32_t flags, base_size, component_size;
	uint32_t first_slot, slot_count;
} kinds[KIND_COUNT] = {
	[FREE] = { 0, 24, 1, 0, 0 },
	[STRING] = { 0x80000000, 22, 2, 0, 0 },
	[OBJECTS] = { IS_ARRAY, 24, 8, 0, 1 },
	[STRUCTS] = { IS_ARRAY, 24, 24, 1, 2 },
	[LARGE_STRUCTS] = { IS_ARRAY, 24, 5000, 600, 2 },
	[BYTES] = { IS_ARRAY, 24, 1, 0, 0 },
	[LONGS] = { IS_ARRAY, 24, 8, 0, 0 },
	[NODE] = { 0, 40, 0, 1, 3 },
	[FINALIZABLE] = { 0x00100000, 24, 0, 1, 1 },
	[COLLECTIBLE] = { 0x00200000, 32, 0, 2, 1 },
	[LARGE] = { 0, 4104, 0, 509, 3 },
	[HUGE] = { 0, 8 * 66000, 0, SLOT_UNKNOWN - 2, 8 },
};

struct object {
	uint64_t address, size;
	uint32_t kind, length;
	uint32_t text; /* strings of one text and length are equal */
	size_t word;   /* in the image */
	size_t first_edge, end_edge;
	bool is_live, awaits_finalizer;
};

struct edge {
	uint32_t to, slot;
};

/* Of a segment, only the first `stored` bytes are in the image. The rest is zeros. */
struct stretch {
	uint64_t start, end, stored;
	size_t word;
};

struct sample {
	struct memory_reader reader;
	uint64_t random;
	VECTOR(uint64_t) image;
	VECTOR(struct stretch) stretches; /* the types, and then the segments with their first header */
	VECTOR(struct object) objects;
	VECTOR(struct edge) edges;
	VECTOR(uint64_t) handles, dependents, finalizable;
	VECTOR(uint8_t) handle_kinds;
};

static uint32_t below(struct sample *heap, uint64_t bound)
{
	return (uint32_t)test_random_below(&heap->random, bound);
}

static uint64_t table_of(uint32_t kind)
{
	return FAKE_HEAP_START + 8 * (uint64_t)TYPE_WORDS * (kind + 1);
}

static const struct stretch *stretch_at(const struct sample *heap, uint64_t address)
{
	vector_for_each(stretch, &heap->stretches)
		if (address >= stretch->start && address < stretch->end)
			return stretch;
	return NULL;
}

static const void *view_sample(const struct memory_reader *reader, uint64_t address, size_t *ret_size)
{
	const struct sample *heap = CONTAINER_OF(reader, struct sample, reader);
	const struct stretch *stretch = stretch_at(heap, address);
	uint64_t offset = stretch ? address - stretch->start : 0;
	if (!stretch || offset >= stretch->stored)
		return NULL;
	*ret_size = MIN(stretch->stored - offset, VIEW_BYTES - offset % VIEW_BYTES);
	return (const char *)&heap->image.items[stretch->word] + offset;
}

static size_t read_sample(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	const struct sample *heap = CONTAINER_OF(reader, struct sample, reader);
	const struct stretch *stretch = stretch_at(heap, address);
	if (!stretch)
		return 0;
	uint64_t offset = address - stretch->start;
	size = MIN(size, stretch->end - address);
	memset(out, 0, size);
	if (offset < stretch->stored)
		memcpy(out, (const char *)&heap->image.items[stretch->word] + offset,
		       MIN(size, stretch->stored - offset));
	return size;
}

/* Gives the first of the new words. */
static size_t extend(struct sample *heap, uint64_t bytes, uint64_t stored)
{
	size_t first = heap->image.count;
	assert_true(vector_reserve(&heap->image, first + stored / 8));
	memset(heap->image.items + first, 0, stored);
	heap->image.count += stored / 8;
	vector_last(&heap->stretches)->end += bytes;
	vector_last(&heap->stretches)->stored += stored;
	return first;
}

static void begin_stretch(struct sample *heap, uint64_t start, uint64_t bytes)
{
	assert_true(vector_push(&heap->stretches, (struct stretch){ start, start, 0, heap->image.count }));
	extend(heap, bytes, bytes);
}

static void add_types(struct sample *heap)
{
	begin_stretch(heap, FAKE_HEAP_START, 4096);
	for (uint32_t i = FREE + 1; i < KIND_COUNT; i++) {
		const struct kind *kind = &kinds[i];
		size_t at = (size_t)TYPE_WORDS * (i + 1);
		uint64_t *image = heap->image.items, bytes = 8 * (uint64_t)kind->slot_count;
		fake_heap_add_type(
			image, at, kind->flags | kind->component_size | (bytes ? HAS_REFERENCES : 0),
			kind->base_size, 8 * (uint64_t)kind->first_slot + (kind->component_size ? 16 : 0),
			(int64_t)bytes - kind->base_size);
		if (i == STRUCTS || i == LARGE_STRUCTS) {
			image[at - 1] = (uint64_t)-1;
			image[at - 3] = kind->slot_count | (kind->component_size - bytes) << 32;
		}
	}
}

/* An object of gigabytes ends its segment. */
static void add_object(struct sample *heap, uint32_t kind, uint32_t length)
{
	struct object object = {
		vector_last(&heap->stretches)->end,
		align_up(kinds[kind].base_size + (uint64_t)kinds[kind].component_size * length, 8), kind,
		length, .text = length ? below(heap, TEXTS) : 0
	};
	object.word = extend(heap, object.size, object.size > GIB ? 16 : object.size);
	uint64_t *words = &heap->image.items[object.word];
	words[0] = table_of(kind) | (below(heap, 50) == 0);
	words[1] = kinds[kind].component_size ? length : 0;
	if (kind == STRING && length)
		((uint16_t *)words)[6 + length - 1] = (uint16_t)object.text;
	assert_true(kind == FREE || vector_push(&heap->objects, object));
}

static void add_any_object(struct sample *heap)
{
	static const uint32_t lengths[] = { 0, 1, 2, 7, 2036, 2037, 2038, 2048, 2049, 4096, 70000 };
	uint32_t kind = below(heap, 3) ? NODE : below(heap, HUGE), bytes = below(heap, 40)   ? 60
									   : below(heap, 30) ? 9000
											     : 300000;
	if (!below(heap, 20000))
		add_object(heap, HUGE, 0);
	else if (kind == STRING)
		add_object(heap, kind, lengths[below(heap, bytes == 60 ? 4 : ARRAY_SIZE(lengths))]);
	else if (kind != LARGE || bytes > 60)
		add_object(heap, kind,
			   kinds[kind].component_size ? below(heap, bytes / kinds[kind].component_size + 1)
						      : 0);
}

static void add_handle(struct sample *heap, uint8_t kind, uint64_t object, uint64_t dependent)
{
	assert_true(vector_push(&heap->handle_kinds, kind) && vector_push(&heap->handles, object) &&
		    vector_push(&heap->dependents, dependent));
}

/* `filled` of a hundred references are not null. */
static void connect(struct sample *heap, struct object *object, uint32_t filled)
{
	const struct kind *kind = &kinds[object->kind];
	object->first_edge = heap->edges.count;
	for (size_t i = 0; i < (kind->component_size ? object->length : 1) * (size_t)kind->slot_count; i++) {
		uint32_t slot = kind->first_slot + (uint32_t)(i % kind->slot_count),
			 to = below(heap, heap->objects.count);
		size_t element =
			kind->component_size ? 2 + i / kind->slot_count * kind->component_size / 8 : 0;
		if (below(heap, 100) >= filled)
			continue;
		heap->image.items[object->word + element + slot] = heap->objects.items[to].address;
		assert_true(
			vector_push(&heap->edges, (struct edge){ to, MIN(slot, (uint32_t)SLOT_UNKNOWN) }));
	}
	if (!below(heap, 500)) {
		uint32_t to = below(heap, heap->objects.count);
		add_handle(heap, HANDLE_DEPENDENT, object->address, heap->objects.items[to].address);
		assert_true(vector_push(&heap->edges, (struct edge){ to, SLOT_DEPENDENT_HANDLE }));
	}
	object->end_edge = heap->edges.count;
}

static void reach(struct sample *heap, uint32_t root, bool is_live)
{
	_cleanup_vector_ VECTOR(uint32_t) stack = { 0 };
	assert_true(vector_push(&stack, root));
	while (stack.count) {
		struct object *object = &heap->objects.items[stack.items[--stack.count]];
		if (object->is_live || object->awaits_finalizer)
			continue;
		*(is_live ? &object->is_live : &object->awaits_finalizer) = true;
		for (size_t i = object->first_edge; i < object->end_edge; i++)
			assert_true(vector_push(&stack, heap->edges.items[i].to));
	}
}

static void add_roots(struct sample *heap)
{
	for (uint32_t i = 0; i < 4; i++) {
		uint32_t root = i ? below(heap, heap->objects.count) : 0;
		add_handle(heap, HANDLE_STRONG, heap->objects.items[root].address, 0);
		reach(heap, root, true);
	}
	for (uint32_t i = 0; i < heap->objects.count; i++) {
		const struct object *object = &heap->objects.items[i];
		if (object->kind != FINALIZABLE || below(heap, 2))
			continue;
		assert_true(vector_push(&heap->finalizable, object->address));
		if (below(heap, 2))
			heap->image.items[object->word - 1] = UINT64_C(0x40000000) << 32; /* suppressed */
		else
			reach(heap, i, false);
	}
}

static void assert_same_edges(const struct sample *heap, const struct graph *graph, uint32_t id)
{
	const struct object *object = &heap->objects.items[id];
	size_t next = object->first_edge;
	assert_int_equal(graph_end_edge(graph, id) - graph_first_edge(graph, id),
			 object->is_live ? object->end_edge - next : 0);
	for_each_edge(edge, graph, id) {
		assert_int_equal(graph_edge_target(graph, edge), heap->edges.items[next].to);
		assert_int_equal(graph_edge_slot(graph, edge), heap->edges.items[next++].slot);
	}
}

static void assert_same_heap(const struct sample *heap, const struct heap_model *model)
{
	const struct graph *graph = &model->graph;
	_cleanup_map_ struct map texts = { 0 };
	uint64_t live_bytes = 0, garbage_bytes = 0, awaiting_bytes = 0, duplicate_bytes = 0;
	assert_int_equal(graph->object_count, heap->objects.count);
	for (uint32_t id = 0; id < graph->object_count; id++) {
		const struct object *object = &heap->objects.items[id];
		assert_int_equal(graph_address(graph, id), object->address);
		assert_int_equal(graph_bytes(graph, id), object->size);
		assert_int_equal(model->types.types[graph_type(graph, id)].method_table,
				 table_of(object->kind));
		assert_int_equal(graph->states[id], object->is_live ? OBJECT_ROOTED : OBJECT_GARBAGE);
		assert_same_edges(heap, graph, id);
		*(object->is_live ? &live_bytes : &garbage_bytes) += object->size;
		awaiting_bytes += object->awaits_finalizer ? object->size : 0;
		if (object->kind == STRING && object->is_live &&
		    (*map_slot(&texts, (uint64_t)object->length << 32 | object->text))++)
			duplicate_bytes += object->size;
	}
	assert_int_equal(model->heap.live_bytes, live_bytes);
	assert_int_equal(model->heap.garbage_bytes, garbage_bytes);
	assert_int_equal(model->heap.garbage_awaiting_finalization_bytes, awaiting_bytes);
	assert_int_equal(model->heap.duplicate_string_bytes, duplicate_bytes);
}

static void check_walk(struct sample *heap)
{
	struct runtime_range segments[MAX_SEGMENTS];
	struct walk walk;
	walk_init(&walk);
	for (size_t i = 1; i < heap->stretches.count; i++) {
		uint64_t start = heap->stretches.items[i].start + 8, end = heap->stretches.items[i].end;
		segments[i - 1] = (struct runtime_range){ start, end, end, end, RUNTIME_RANGE_GEN2, 0 };
	}
	walk.layout = (struct layout_heap){ .segments = segments,
					    .segment_count = heap->stretches.count - 1,
					    .handle_addresses = heap->handles.items,
					    .handle_objects = heap->handles.items,
					    .handle_dependents = heap->dependents.items,
					    .handle_kinds = heap->handle_kinds.items,
					    .handle_count = heap->handles.count };
	vector_for_each(address, &heap->finalizable)
		assert_true(vector_push(&walk.finalizable, *address));
	assert_ok(fake_heap_read(
		&heap->reader,
		&(struct layout_runtime){ table_of(FREE), table_of(STRING), table_of(OBJECTS) }, &walk));
	assert_same_heap(heap, &walk.model);
	walk_deinit(&walk);
}

struct plan {
	uint32_t objects; /* about so many in a segment */
	uint32_t held;	  /* the length of an array that is a root */
	uint32_t filled;
	bool is_vast; /* every other segment ends with 20 GiB */
};

static void check_heap(uint64_t seed, struct plan plan)
{
	struct sample heap = { { read_sample, seed % 2 ? view_sample : NULL }, .random = seed };
	add_types(&heap);
	for (uint32_t segment = 0, count = plan.is_vast ? MAX_SEGMENTS : 1 + below(&heap, MAX_SEGMENTS);
	     segment < count; segment++) {
		/* Some share a megabyte, and some lie 64 GiB apart, so that they share a hint. */
		uint64_t gap = below(&heap, 2) ? 4096 : 64 * GIB - 8 * (uint64_t)below(&heap, 9999);
		begin_stretch(&heap, vector_last(&heap.stretches)->end + gap, 8);
		add_object(&heap, segment ? FREE : OBJECTS, plan.held);
		for (uint32_t left = plan.objects / 2 + below(&heap, plan.objects); left; left--)
			add_any_object(&heap);
		if (plan.is_vast && segment % 2)
			add_object(&heap, LONGS, (uint32_t)(20 * GIB / 8));
	}
	vector_for_each(object, &heap.objects)
		connect(&heap, object, object == heap.objects.items ? 100 : plan.filled);
	add_roots(&heap);
	check_walk(&heap);
	void *vectors[] = { &heap.image,   &heap.stretches,  &heap.objects,	&heap.edges,
			    &heap.handles, &heap.dependents, &heap.finalizable, &heap.handle_kinds };
	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++)
		vector_deinit(vectors[i]);
}

static void test_small_heaps_with_much_or_little_garbage(void **state)
{
	(void)state;
	for (uint32_t seed = 1; seed <= 40; seed++)
		check_heap(seed, (struct plan){ 1U << seed % 13, 10, .filled = seed * 7 % 100 });
}

static void test_a_heap_without_garbage_that_several_threads_mark(void **state)
{
	(void)state;
	check_heap(3, (struct plan){ 40000, 1500000, .filled = 20 });
}

static void test_heaps_over_32_gib(void **state)
{
	(void)state;
	for (uint32_t seed = 1; seed <= 2; seed++)
		check_heap(seed, (struct plan){ 2000, 10, 60, true });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_small_heaps_with_much_or_little_garbage),
		cmocka_unit_test(test_a_heap_without_garbage_that_several_threads_mark),
		cmocka_unit_test(test_heaps_over_32_gib),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
