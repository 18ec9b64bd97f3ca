/* Gathers the roots, as addresses. */
#include "base/text.h"
#include "heap/freeze/thread_state.h"
#include "heap/walk/walk.h"

enum { RED_ZONE = 128, CHUNK_WORDS = 8192, ARRAY_LENGTH = 8, ARRAY_DATA = 16 };
#define MAX_STACK_BYTES GIB
#define MAX_ROOTS ((size_t)1 << 28)

static struct error *add_root(struct walk *walk, struct root_address root)
{
	if (walk->roots.count == MAX_ROOTS)
		return error_new(ERROR_LIMIT, "the target has more than %zu roots", MAX_ROOTS);
	TRY_ALLOC(!root.address || vector_push(&walk->roots, root));
	return NULL;
}

/* Calls `visit` with each word of a range that points into the heap. */
static struct error *scan_words(struct walk *walk, const struct memory_reader *memory,
				struct layout_span span, struct root_address root,
				struct error *(*visit)(struct walk *, struct root_address))
{
	uint64_t words[CHUNK_WORDS];
	for (uint64_t at = span.start; at < span.end; at += MIN(span.end - at, sizeof(words))) {
		size_t count = MIN(span.end - at, sizeof(words)) / 8;
		TRY(memory_read(memory, at, words, 8 * count,
				root.kind == ROOT_STACK ? "a stack" : "the finalizer queue"));
		for (size_t i = 0; i < count; i++) {
			root.address = words[i];
			if (walk_segment_at(walk, root.address))
				TRY(visit(walk, root));
		}
	}
	return NULL;
}

static struct error *add_finalizable(struct walk *walk, struct root_address root)
{
	TRY_ALLOC(vector_push(&walk->finalizable, root.address));
	return NULL;
}

static struct error *read_finalizer_queues(struct walk *walk, const struct memory_reader *memory)
{
	struct root_address queued = { .kind = ROOT_FINALIZER_QUEUE };
	uint64_t room = walk->heap_bytes;
	for (size_t i = 0; i < walk->layout.finalizer_queue_count; i++) {
		struct layout_span ready = walk->layout.ready_to_finalize[i],
				   rest = walk->layout.finalizable[i];
		if (__builtin_sub_overflow(room, ready.end - ready.start, &room) ||
		    __builtin_sub_overflow(room, rest.end - rest.start, &room))
			return error_new(ERROR_INCONSISTENT, "the finalizer queue makes no sense");
		struct error *err = scan_words(walk, memory, ready, queued, add_root)
					    ?: scan_words(walk, memory, rest, queued, add_finalizable);
		TRY(err);
	}
	return NULL;
}

static int compare_pairs(const void *a, const void *b)
{
	return COMPARE(((const struct address_pair *)a)->from, ((const struct address_pair *)b)->from);
}

struct error *walk_read_roots(struct walk *walk, const struct memory_reader *memory)
{
	const struct layout_heap *layout = &walk->layout;
	for (size_t i = 0; i < layout->handle_count; i++) {
		uint64_t object = layout->handle_objects[i], dependent = layout->handle_dependents[i];
		uint8_t kind = layout->handle_kinds[i];
		struct root_address root = { .address = object,
					     .kind = kind == LAYOUT_HANDLE_PINNED ? ROOT_PINNED_HANDLE
										  : ROOT_STRONG_HANDLE };
		if (kind == LAYOUT_HANDLE_STRONG || kind == LAYOUT_HANDLE_PINNED)
			TRY(add_root(walk, root));
		else if (kind == LAYOUT_HANDLE_DEPENDENT && dependent)
			TRY_ALLOC(vector_push(&walk->dependents, (struct address_pair){ object, dependent }));
	}
	vector_sort(&walk->dependents, compare_pairs);
	for (size_t i = 0; i < layout->thread_count; i++) {
		const struct layout_thread *thread = &layout->threads[i];
		TRY(add_root(walk, (struct root_address){ .address = thread->statics,
							  .kind = ROOT_THREAD_STATIC,
							  .thread = thread->tid }));
	}
	return read_finalizer_queues(walk, memory);
}

/* A thread's control block lies at the top of its stack, whose mapping may have merged with the next. */
static struct layout_span stack_of(const struct thread_state *thread, const struct heap_range *mappings,
				   size_t count)
{
	for (; count > 1; count -= count / 2)
		mappings += mappings[count / 2].start <= thread->sp ? count / 2 : 0;
	if (!count || thread->sp < mappings->start || thread->sp >= mappings->end)
		return (struct layout_span){ 0 };
	uint64_t start = MAX(mappings->start, subtract_or_zero(align_down(thread->sp, 8), RED_ZONE));
	uint64_t end = thread->tls > start && thread->tls < mappings->end ? thread->tls : mappings->end;
	return (struct layout_span){ start, start + MIN(end - start, MAX_STACK_BYTES) };
}

static struct error *read_stack(struct walk *walk, const struct memory_reader *memory,
				const struct thread_state *thread, struct layout_span stack)
{
	_cleanup_buffer_ struct buffer name = { 0 };
	text_append_utf8(&name, thread->name);
	struct root_address root = { .kind = ROOT_STACK, .thread = thread->tid };
	TRY_ALLOC(root.name = arena_strdup(&walk->model.arena, buffer_text(&name)));
	for (uint32_t i = 0; i < MIN(thread->word_count, THREAD_STATE_MAX_WORDS); i++) {
		root.address = thread->words[i];
		if (walk_segment_at(walk, root.address))
			TRY(add_root(walk, root));
	}
	return scan_words(walk, memory, stack, root, add_root);
}

/* Threads do not stop at safe points, so any word in a register or on a stack may be a reference. */
struct error *walk_read_stacks(struct walk *walk, const struct memory_reader *memory,
			       const struct thread_state *threads, size_t thread_count,
			       const struct heap_range *mappings, size_t mapping_count)
{
	_cleanup_map_ struct map managed = { 0 };
	for (size_t i = 0; i < walk->layout.thread_count; i++)
		TRY_ALLOC(map_put(&managed, walk->layout.threads[i].tid, 0));
	bool matched = false;
	for (const struct thread_state *thread = threads; thread < threads + thread_count; thread++) {
		bool is_managed = thread->tid && map_find(&managed, thread->tid);
		matched |= is_managed;
		/* The GC's own threads hold no roots, only addresses of what they last swept. */
		if ((is_managed || !thread->tid) && !thread->is_server_gc &&
		    strcmp(thread->name, ".NET BGC") != 0)
			TRY(read_stack(walk, memory, thread, stack_of(thread, mappings, mapping_count)));
	}
	return matched ? NULL
		       : error_new(ERROR_INCONSISTENT, "none of the stopped threads is one that the runtime lists");
}

void walk_look_up_handles(const struct walk *walk, struct map *handles)
{
	const struct layout_heap *layout = &walk->layout;
	for (size_t i = 0; i < layout->handle_count; i++) {
		uint64_t *wanted = map_find(handles, layout->handle_addresses[i]);
		if (wanted)
			*wanted = layout->handle_objects[i];
	}
}

/* The reference in a slot, if that lies in an object[] as the runtime's statics do; else 0. */
static uint64_t read_slot(const struct walk *walk, const struct memory_reader *heap, uint64_t slot)
{
	const struct graph *graph = &walk->model.graph;
	uint32_t array = graph_object_containing(graph, slot);
	if (array == NO_OBJECT || slot % 8 || graph->types[array] != walk->shapes.object_array->id ||
	    slot - graph_address(graph, array) - ARRAY_DATA >= graph_bytes(graph, array) - ARRAY_DATA - 8)
		return 0;
	return memory_word(heap, slot);
}

static struct error *add_static(struct walk *walk, const struct memory_reader *heap, struct root_address root,
				uint64_t base, uint32_t offset)
{
	root.slot = base + offset;
	root.address = base ? read_slot(walk, heap, root.slot) : 0;
	return add_root(walk, root);
}

static struct error *add_for_each_thread(struct walk *walk, const struct memory_reader *heap,
					 struct root_address root, const struct layout_static *field)
{
	for (size_t i = 0; i < walk->layout.thread_count; i++) {
		const struct layout_thread *thread = &walk->layout.threads[i];
		if (!thread->statics ||
		    field->base >= (uint32_t)memory_word(heap, thread->statics + ARRAY_LENGTH))
			continue;
		root.thread = thread->tid;
		uint64_t array = read_slot(walk, heap, thread->statics + ARRAY_DATA + 8 * field->base);
		TRY(add_static(walk, heap, root, array, field->offset));
	}
	return NULL;
}

struct error *walk_read_statics(struct walk *walk, const struct memory_reader *heap,
				const struct layout_statics *statics)
{
	_cleanup_map_ struct map handles = { 0 };
	for (size_t i = 0; i < statics->field_count; i++)
		TRY_ALLOC(statics->fields[i].storage != LAYOUT_STORAGE_HANDLE ||
			  map_put(&handles, statics->fields[i].base, 0));
	walk_look_up_handles(walk, &handles);

	for (size_t i = 0; i < statics->field_count; i++) {
		const struct layout_static *field = &statics->fields[i];
		if (field->name >= statics->name_count)
			return error_new(ERROR_CORRUPT, "a static field has no name");
		struct root_address root = { .kind = ROOT_THREAD_STATIC,
					     .thread = field->tid,
					     .name = statics->names[field->name] };
		if (field->storage == LAYOUT_STORAGE_THREAD_ARRAY) {
			TRY(add_for_each_thread(walk, heap, root, field));
		} else if (field->storage == LAYOUT_STORAGE_HANDLE) {
			TRY(add_static(walk, heap, root, *map_find(&handles, field->base), field->offset));
		} else {
			root.kind = ROOT_STATIC;
			TRY(add_static(walk, heap, root, field->base, field->offset));
		}
	}
	return NULL;
}
