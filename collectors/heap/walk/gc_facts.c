/* What the GC has committed, and the limits that it works under. */
#include "base/text.h"
#include "base/unknown.h"
#include "heap/walk/gc_settings.h"
#include "heap/walk/walk.h"
#include "model/capture.h"
#include <elf.h>

enum {
	PAGE = 4096,
	ARRAY_LENGTH = 8,
	ARRAY_DATA = 16,
	BOXED_VALUE = 8,
	MAX_PROPERTIES = 4096,
	MAX_SEGMENTS = 64
};
#define MAX_VARIABLE_BYTES (16 * MIB)

/* The host hands runtimeconfig.json's settings to AppContext, which keeps them in a dictionary. */
struct app_context {
	struct gc_knobs knobs;
	struct walk *walk;
	const struct memory_reader *heap;
	uint32_t entries; /* the dictionary's array */
	const struct heap_source *source;
};

/* The object that AppContext has under a name, or 0. */
static uint64_t find_data(const struct app_context *context, const char *name)
{
	struct walk *walk = context->walk;
	const struct graph *graph = &walk->model.graph;
	uint64_t entry = graph_address(graph, context->entries);
	uint32_t count = MIN((uint32_t)memory_word(context->heap, entry + ARRAY_LENGTH), MAX_PROPERTIES);
	uint32_t key = walk_field_offset(walk, context->entries, "key");
	uint32_t value = walk_field_offset(walk, context->entries, "value");
	uint32_t stride = walk->shapes.all.items[graph_type(graph, context->entries)]->component_size;
	for (entry += ARRAY_DATA; key < stride && value < stride && count; count--, entry += stride) {
		_cleanup_arena_ struct arena scratch = { 0 };
		if (text_equal(name, walk_read_string(walk, context->heap,
						      memory_word(context->heap, entry + key), &scratch)))
			return memory_word(context->heap, entry + value);
	}
	return 0;
}

static const char *find_knob(const struct gc_knobs *knobs, const char *name)
{
	const struct app_context *context = CONTAINER_OF(knobs, struct app_context, knobs);
	return walk_read_string(context->walk, context->heap, find_data(context, name),
				&context->walk->arena);
}

static uint64_t find_refreshed(const struct gc_knobs *knobs, const char *name)
{
	const struct app_context *context = CONTAINER_OF(knobs, struct app_context, knobs);
	const struct heap_model *model = &context->walk->model;
	uint64_t box = find_data(context, name);
	uint32_t object = walk_object_at(context->walk, box);
	bool is_number =
		object != NO_OBJECT &&
		text_equal(model->types.types[graph_type(&model->graph, object)].name, "System.UInt64");
	return is_number ? memory_word(context->heap, box + BOXED_VALUE) : 0;
}

/* Searches the writable segments of the runtime's ELF file. */
static bool is_in_use(const struct gc_knobs *knobs, uint64_t number)
{
	const struct heap_source *source = CONTAINER_OF(knobs, struct app_context, knobs)->source;
	const struct memory_reader *memory = &source->memory.reader;
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	if (!is_known(number) || !memory_peek(memory, source->runtime_base, &header, sizeof(header)))
		return false;
	for (uint64_t i = 0; i < MIN(header.e_phnum, MAX_SEGMENTS); i++) {
		if (!memory_peek(memory, source->runtime_base + header.e_phoff + i * sizeof(segment),
				 &segment, sizeof(segment)) ||
		    segment.p_type != PT_LOAD || !(segment.p_flags & PF_W))
			continue;
		uint64_t words[PAGE / 8], start = source->runtime_base + segment.p_vaddr;
		for (uint64_t at = align_down(start, PAGE);
		     at < start + MIN(segment.p_memsz, MAX_VARIABLE_BYTES); at += PAGE)
			for (size_t left = memory->read(memory, at, words, sizeof(words)) / 8; left; left--)
				if (words[left - 1] == number)
					return true;
	}
	return false;
}

static struct gc_settings read_settings(struct walk *walk, const struct memory_reader *heap,
					const struct layout_client *client)
{
	struct app_context context = {
		{ find_knob, find_refreshed, is_in_use }, walk, heap, NO_OBJECT, client->source
	};
	vector_for_each(root, &walk->roots) {
		if (root->kind == ROOT_STATIC && !strcmp(root->name, APP_CONTEXT_STATIC)) {
			uint64_t entries =
				walk_read_field(walk, heap, walk_object_at(walk, root->address), "_entries");
			context.entries = walk_object_at(walk, entries);
		}
	}
	return gc_settings_derive(&client->host, context.entries == NO_OBJECT ? NULL : &context.knobs);
}

static void add_range(struct heap *heap, const struct runtime_range *range)
{
	uint64_t committed = range->committed_end - range->start;
	if (range->kind == RUNTIME_RANGE_LOADER || range->kind == RUNTIME_RANGE_STUBS)
		heap->loader_bytes += range->end - range->start;
	if (range->kind == RUNTIME_RANGE_FREE_REGION)
		heap->gc.free_region_bytes += committed;
	if (range->kind <= RUNTIME_RANGE_FREE_REGION && range->kind != RUNTIME_RANGE_FROZEN)
		heap->gc.committed_bytes +=
			align_down(range->committed_end, PAGE) - align_down(range->start, PAGE);
}

static void count_handles(const struct layout_heap *layout, struct heap *heap)
{
	memset(heap->handles, 0, sizeof(heap->handles));
	for (size_t i = 0; i < layout->handle_count; i++)
		heap->handles[MIN(layout->handle_kinds[i], HANDLE_EMPTY)].count++;
	heap->handles[HANDLE_EMPTY].count = layout->empty_handle_count;
}

void walk_read_gc_facts(struct walk *walk, const struct memory_reader *heap,
			const struct layout_client *client, const struct runtime_memory *memory)
{
	struct heap *figures = &walk->model.heap;
	struct gc_settings settings = read_settings(walk, heap, client);
	walk->tuning = settings.tuning;
	count_handles(&walk->layout, figures);
	figures->loh.threshold_bytes = settings.loh_threshold_bytes;
	figures->gc = (struct gc_facts){
		.server = walk->layout.server,
		.regions = walk->layout.regions,
		.background_gc = walk->layout.background_gc,
		.conserves_memory = settings.tuning & TUNED_CONSERVE_MEMORY,
		.heap_count = walk->layout.heap_count,
		.hard_limit_bytes = settings.hard_limit_bytes,
	};
	figures->loader_bytes = 0;
	for (size_t i = 0; i < memory->range_count; i++)
		add_range(figures, &memory->ranges[i]);
	/* A runtime that lists its own memory has a loader heap. */
	if (!figures->loader_bytes)
		figures->loader_bytes = figures->gc.committed_bytes = figures->gc.free_region_bytes = UNKNOWN;
}
