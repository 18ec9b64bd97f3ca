#include "heap/walk/kept_objects.h"

#include "base/cleanup.h"
#include "base/text.h"

enum { BLOCK = 128, ARRAY_LENGTH = 8, MAX_BASES = 256 };
/* Only the start of a larger object is kept. */
#define MAX_OBJECT_BYTES (4 * KIB)
#define MAX_FOLLOWED_ARRAY_BYTES (128 * KIB)

static const struct kept_kind {
	const char
		*name; /* how the name of a type or of its base starts; or the whole name of a static field */
	/* How many references further to keep, from such an object that a handle or a static holds directly.
	 */
	unsigned depth;
	bool is_static;
} kept_kinds[] = {
	{ LOAD_CONTEXT_TYPE, .depth = 1 },		       /* load_contexts.c: its state and name */
	{ LOADER_ALLOCATOR_TYPE, .depth = 1 },		       /* load_contexts.c: its scout */
	{ APP_CONTEXT_STATIC, .depth = 2, .is_static = true }, /* gc_facts.c: the program's settings */
};

static size_t read_kept(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	struct kept_objects *kept = CONTAINER_OF(reader, struct kept_objects, reader);
	if (!walk_segment_at(kept->walk, address) && !map_find(&kept->blocks, align_down(address, BLOCK)))
		return kept->memory.reader.read(&kept->memory.reader, address, out, size);
	size_t done = 0;
	while (done < size) {
		size_t offset = (address + done) % BLOCK, part = MIN(size - done, BLOCK - offset);
		const uint64_t *block = map_find(&kept->blocks, address + done - offset);
		if (!block)
			break;
		memcpy((char *)out + done, (const char *)(uintptr_t)*block + offset, part);
		done += part;
	}
	return done;
}

struct kept_objects kept_objects_over(struct walk *walk, const struct memory_reader *memory)
{
	return (struct kept_objects){ .reader = { .read = read_kept },
				      .walk = walk,
				      .memory = page_cache_over(memory) };
}

void kept_objects_deinit(struct kept_objects *kept)
{
	page_cache_clear(&kept->memory);
	map_deinit(&kept->blocks);
	arena_deinit(&kept->arena);
	vector_deinit(&kept->kinds);
}

/* From the object's header on. */
static struct error *keep_bytes(struct kept_objects *kept, uint64_t object, uint64_t size)
{
	for (uint64_t at = align_down(object - 8, BLOCK); at < object + size; at += BLOCK) {
		char bytes[BLOCK], *copy;
		if (!map_find(&kept->blocks, at) && memory_peek(&kept->memory.reader, at, bytes, BLOCK))
			TRY_ALLOC((copy = arena_copy(&kept->arena, bytes, 1, BLOCK)) &&
				  map_put(&kept->blocks, at, (uintptr_t)copy));
	}
	return NULL;
}

static const struct kept_kind *find_kind(const char *name, bool is_static)
{
	for (const struct kept_kind *kind = kept_kinds; name && kind < kept_kinds + ARRAY_SIZE(kept_kinds);
	     kind++) {
		if (kind->is_static == is_static &&
		    (is_static ? !strcmp(name, kind->name) : text_starts_with(name, kind->name)))
			return kind;
	}
	return NULL;
}

static const struct kept_kind *kind_of_type(const struct walk *walk, uint64_t method_table)
{
	const struct kept_kind *kind = NULL;
	const struct layout_type *type = walk_type_details(walk, method_table);
	for (int i = 0; type && !kind && i < MAX_BASES; i++, type = walk_type_details(walk, type->parent))
		kind = find_kind(type->name, false);
	return kind;
}

/* Of those that any thread has met since the last call. */
static struct error *learn_new_types(struct kept_objects *kept, struct layout_client *client)
{
	_cleanup_vector_ address_list method_tables = { 0 };
	TRY(shapes_list_from(&kept->walk->shapes, kept->kinds.count, &method_tables));
	TRY(walk_learn_types(kept->walk, client, method_tables.items, method_tables.count));
	vector_for_each(method_table, &method_tables) {
		TRY_ALLOC(vector_push(&kept->kinds, kind_of_type(kept->walk, *method_table)));
		kept->keeps_any_type |= *vector_last(&kept->kinds) != NULL;
	}
	return NULL;
}

static const struct shape *shape_of(struct kept_objects *kept, uint64_t object)
{
	if (!walk_segment_at(kept->walk, object))
		return NULL;
	const struct shape *shape =
		shapes_find(&kept->walk->shapes, memory_word(&kept->memory.reader, object) & ~(uint64_t)7);
	return shape && !shape->is_free ? shape : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the table bounds the depth */
static struct error *keep_with_referents(struct kept_objects *kept, uint64_t object, unsigned depth)
{
	const struct shape *shape = shape_of(kept, object);
	if (!shape)
		return NULL;
	const struct memory_reader *memory = &kept->memory.reader;
	uint64_t length = shape->component_size ? (uint32_t)memory_word(memory, object + ARRAY_LENGTH) : 0;
	bool follows = depth && shape->reference_count;
	uint64_t size = MIN(shape->base_size + shape->component_size * length,
			    follows ? MAX_FOLLOWED_ARRAY_BYTES : MAX_OBJECT_BYTES);
	TRY(keep_bytes(kept, object, size));

	uint64_t at = shape->is_array ? object + shape->base_size - 8 : object;
	for (uint64_t left = shape->is_array ? length : 1; follows && left && at < object + size;
	     left--, at += shape->component_size) {
		for (uint32_t i = 0; i < shape->reference_count; i++)
			TRY(keep_with_referents(kept,
						memory_word(memory, at + 8 * (uint64_t)shape->references[i]),
						depth - 1));
	}
	return NULL;
}

struct held_object {
	uint64_t address;
	const struct shape *shape;
};
typedef VECTOR(struct held_object) held_list;

static bool note_held(struct kept_objects *kept, uint64_t address, held_list *held)
{
	const struct shape *shape = shape_of(kept, address);
	return !shape || vector_push(held, (struct held_object){ address, shape });
}

struct error *keep_rooted_objects(struct kept_objects *kept, struct layout_client *client)
{
	const struct layout_heap *layout = &kept->walk->layout;
	_cleanup_vector_ held_list held = { 0 };
	for (size_t i = 0; i < layout->handle_count; i++)
		TRY_ALLOC(layout->handle_kinds[i] > HANDLE_STRONG ||
			  note_held(kept, layout->handle_objects[i], &held));
	vector_for_each(root, &kept->walk->roots) {
		const struct kept_kind *kind = find_kind(root->name, true);
		TRY(kind ? keep_with_referents(kept, root->address, kind->depth) : NULL);
		TRY_ALLOC(!root->slot || note_held(kept, root->address, &held));
	}
	TRY(learn_new_types(kept, client));
	vector_for_each(object, &held) {
		const struct kept_kind *kind = kept->kinds.items[object->shape->id];
		TRY(kind ? keep_with_referents(kept, object->address, kind->depth) : NULL);
	}
	page_cache_clear(&kept->memory);
	return NULL;
}

struct error *keep_scanned_objects(struct kept_objects *kept, struct layout_client *client,
				   struct scanned_segment scanned)
{
	const struct graph *graph = &kept->walk->model.graph;
	struct packed_reader types = graph_read_types(graph);
	TRY(learn_new_types(kept, client));
	for (uint32_t object = scanned.first_object; kept->keeps_any_type && object < scanned.end_object;
	     object++) {
		if (kept->kinds.items[packed_read(&types, object)])
			TRY(keep_bytes(kept, graph_address_in(graph, scanned.segment, object),
				       MIN(graph_bytes(graph, object), MAX_OBJECT_BYTES)));
	}
	page_cache_clear(&kept->memory);
	return NULL;
}
