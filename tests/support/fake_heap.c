#include "support/fake_heap.h"

/* Positions in the image, in words. The first few say what a layout reader would. */
enum { SEGMENT_START, SEGMENT_END, CONTEXT_START, CONTEXT_END, HANDLE, DEPENDENT_KEY, DEPENDENT_VALUE };
enum { STRING_TYPE = 16, ARRAY_TYPE = 32, NODE_TYPE = 48, FREE_TYPE = 64, HEAP = 80 };

static uint64_t address_of(size_t word)
{
	return FAKE_HEAP_START + 8 * word;
}

void fake_heap_add_type(uint64_t *image, size_t at, uint32_t flags, uint32_t size, uint64_t offset,
			int64_t references)
{
	image[at - 3] = (uint64_t)references;
	image[at - 2] = offset;
	image[at - 1] = 1;
	image[at] = flags | (uint64_t)size << 32;
	image[at + 5] = address_of(at + 7);
	image[at + 9] = address_of(at);
}

static size_t add_object(uint64_t *image, size_t at, size_t type, uint64_t second_word)
{
	image[at] = address_of(type);
	image[at + 1] = second_word;
	return at + 3;
}

void fake_heap_build(uint64_t image[FAKE_HEAP_WORDS])
{
	memset(image, 0, FAKE_HEAP_WORDS * sizeof(*image));
	fake_heap_add_type(image, STRING_TYPE, 0x80000002, 22, 0, 0);
	fake_heap_add_type(image, ARRAY_TYPE, 0x810a0008, 24, 16, -24);
	fake_heap_add_type(image, NODE_TYPE, 0x01000000, 24, 8, -16);

	size_t at = add_object(image, HEAP, ARRAY_TYPE, 1) + 1;
	image[HEAP + 2] = address_of(at);
	for (int i = 1; i <= FAKE_HEAP_NODES; i++)
		at = add_object(image, at, NODE_TYPE, i < FAKE_HEAP_NODES ? address_of(at + 3) : 0);
	/* An allocation that has no header yet, and then stale bytes inside an allocation context. */
	at = add_object(image, at + 5, FREE_TYPE, 0);
	image[CONTEXT_START] = address_of(at);
	at = add_object(image, at, NODE_TYPE, 0);
	image[CONTEXT_END] = address_of(at);
	image[DEPENDENT_VALUE] = address_of(at + 3);
	at = add_object(image, at + 3, STRING_TYPE, 1);
	at = add_object(image, at, NODE_TYPE, address_of(1));

	image[SEGMENT_START] = image[HANDLE] = image[DEPENDENT_KEY] = address_of(HEAP);
	image[SEGMENT_END] = address_of(at);
}

static struct error *name_types(struct walk *walk)
{
	struct types *types = &walk->model.types;
	TRY_ALLOC(types->types = arena_new(&walk->model.arena, struct type, walk->shapes.all.count));
	vector_for_each(shape, &walk->shapes.all) {
		types->types[types->type_count++] = (struct type){ .name = "Fake",
								   .base = NO_TYPE,
								   .is_string = (*shape)->is_string,
								   .method_table = (*shape)->method_table };
		TRY_ALLOC(vector_push(&walk->described,
				      (struct layout_type){ .base_size = (*shape)->base_size }));
	}
	return NULL;
}

struct error *fake_heap_read(const struct memory_reader *memory, const struct layout_runtime *runtime,
			     struct walk *walk)
{
	TRY(walk_plan(walk));
	TRY(walk_read_roots(walk, memory));
	TRY(shapes_init(&walk->shapes, memory, runtime));
	TRY(walk_scan_objects(walk, memory, &(struct heap_reader_host){ 0 }, NULL));
	TRY(name_types(walk));
	TRY(walk_finish(walk));
	if (graph_section.validate(&walk->model.graph))
		abort();
	return NULL;
}

struct error *fake_heap_walk(const uint64_t image[FAKE_HEAP_WORDS], struct walk *walk)
{
	struct memory_array memory = memory_array(address_of(0), image, FAKE_HEAP_WORDS * sizeof(*image));
	/* The walk reserves room in proportion to the segment's size. */
	uint64_t end = MIN(image[SEGMENT_END], image[SEGMENT_START] + MIB);
	struct runtime_range segment = { image[SEGMENT_START], end, end, end, RUNTIME_RANGE_LOH, 0 };
	struct layout_span context = { image[CONTEXT_START], image[CONTEXT_END] };
	struct layout_runtime runtime = { address_of(FREE_TYPE), address_of(STRING_TYPE),
					  address_of(ARRAY_TYPE) };
	walk_init(walk);
	walk->layout = (struct layout_heap){
		.segments = &segment,
		.segment_count = 1,
		.allocation_contexts = &context,
		.allocation_context_count = 1,
		.handle_addresses = (uint64_t[]){ 8, 16 },
		.handle_objects = (uint64_t[]){ image[HANDLE], image[DEPENDENT_KEY] },
		.handle_dependents = (uint64_t[]){ 0, image[DEPENDENT_VALUE] },
		.handle_kinds = (uint8_t[]){ HANDLE_STRONG, HANDLE_DEPENDENT },
		.handle_count = 2,
	};
	TRY(fake_heap_read(&memory.reader, &runtime, walk));
	if (walk->model.heap.live_bytes > end - segment.start)
		abort();
	return NULL;
}
