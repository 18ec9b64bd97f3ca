/* Gathers the roots that are not on stacks, as addresses. */
#include "heap/walk/walk.h"

enum { CHUNK_WORDS = 8192, ARRAY_LENGTH = 8, ARRAY_DATA = 16 };
#define MAX_ROOTS ((size_t)1 << 28)

static struct error *add_root(struct walk *walk, struct root_address root)
{
	if (walk->roots.count == MAX_ROOTS)
		return error_new(ERROR_LIMIT, "the target has more than %zu roots", MAX_ROOTS);
	TRY_ALLOC(!root.address || vector_push(&walk->roots, root));
	return NULL;
}

struct error *walk_gather_words(const struct walk *walk, const struct memory_reader *memory,
				struct layout_span span, address_list *out, uint64_t *ret_hash)
{
	uint64_t words[CHUNK_WORDS];
	*ret_hash = 0;
	for (uint64_t at = span.start; at < span.end; at += MIN(span.end - at, sizeof(words))) {
		size_t count = MIN(span.end - at, sizeof(words)) / 8;
		TRY(memory_read(memory, at, words, 8 * count, "a stack or the finalizer queue"));
		*ret_hash = *ret_hash * 31 + map_hash(words, 8 * count);
		for (size_t i = 0; i < count; i++)
			TRY_ALLOC(!walk_segment_at(walk, words[i]) ||
				  (out->count < MAX_ROOTS && vector_push(out, words[i])));
	}
	return NULL;
}

static struct error *read_finalizer_queues(struct walk *walk, const struct memory_reader *memory)
{
	_cleanup_vector_ address_list queued = { 0 };
	uint64_t room = walk->heap_bytes, hash = 0;
	for (size_t i = 0; i < walk->layout.finalizer_queue_count; i++) {
		struct layout_span ready = walk->layout.ready_to_finalize[i],
				   rest = walk->layout.finalizable[i];
		if (__builtin_sub_overflow(room, ready.end - ready.start, &room) ||
		    __builtin_sub_overflow(room, rest.end - rest.start, &room))
			return error_new(ERROR_INCONSISTENT, "the finalizer queue makes no sense");
		TRY(walk_gather_words(walk, memory, ready, &queued, &hash));
		TRY(walk_gather_words(walk, memory, rest, &walk->finalizable, &hash));
	}
	vector_for_each(object, &queued)
		TRY(add_root(walk,
			     (struct root_address){ .address = *object, .kind = ROOT_FINALIZER_QUEUE }));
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
					     .kind = kind == HANDLE_PINNED ? ROOT_PINNED_HANDLE
									   : ROOT_STRONG_HANDLE };
		if (kind == HANDLE_STRONG || kind == HANDLE_PINNED)
			TRY(add_root(walk, root));
		else if (kind == HANDLE_DEPENDENT && dependent)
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

void walk_look_up_handles(const struct walk *walk, struct map *handles)
{
	const struct layout_heap *layout = &walk->layout;
	for (size_t i = 0; i < layout->handle_count; i++) {
		uint64_t *wanted = map_find(handles, layout->handle_addresses[i]);
		if (wanted)
			*wanted = layout->handle_objects[i];
	}
}

static uint64_t read_slot(const struct walk *walk, const struct memory_reader *heap, uint64_t slot)
{
	return slot % 8 == 0 && walk_segment_at(walk, slot) ? memory_word(heap, slot) : 0;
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

static bool is_slot_of_object_array(const struct walk *walk, uint64_t slot)
{
	const struct graph *graph = &walk->model.graph;
	uint32_t array = graph_object_containing(graph, slot);
	return array != NO_OBJECT && graph_type(graph, array) == walk->shapes.object_array->id &&
	       slot - graph_address(graph, array) - ARRAY_DATA < graph_bytes(graph, array) - ARRAY_DATA - 8;
}

void walk_check_statics(struct walk *walk)
{
	size_t kept = 0;
	vector_for_each(root, &walk->roots) {
		if (!root->slot || is_slot_of_object_array(walk, root->slot))
			walk->roots.items[kept++] = *root;
	}
	walk->roots.count = kept;
}
