#include "heap/walk/shapes.h"

#include "base/cleanup.h"
#include "heap/method_table.h"

enum { STRING_BASE_SIZE = 22, MAX_REMEMBERED = 1 << 22 };
#define MAX_SHAPE_BYTES (512 * MIB)

enum {
	FLAG_FINALIZABLE = 0x00100000,
	/* One of these means "collectible": the first up to .NET 8, the second since. */
	FLAGS_MAYBE_COLLECTIBLE = 0x10000000 | 0x00200000,
};

struct reference_list {
	VECTOR(uint32_t) words;
	uint64_t limit; /* in bytes */
	bool exhausted;
};

static bool add_run(struct reference_list *list, uint64_t offset, uint64_t size)
{
	if (offset % 8 || size % 8 || offset > list->limit || size > list->limit - offset ||
	    list->words.count + size / 8 > list->limit / 8 || size > MAX_SHAPE_BYTES)
		return false;
	for (uint64_t word = offset / 8; word < (offset + size) / 8 && !list->exhausted; word++)
		list->exhausted = !vector_push(&list->words, (uint32_t)word);
	return size != 0;
}

/*
 * The GC's descriptor grows downwards from the method table. First comes a count, and then for each
 * run of references its offset and its size less the object's. An array of structs has a negative
 * count, the offset of the first reference, and for each run a number of words and of bytes to skip.
 */
static bool read_references(const struct memory_reader *memory, const struct shape *shape,
			    struct reference_list *list)
{
	uint64_t at = shape->method_table;
	int64_t runs = (int64_t)memory_word(memory, at - 8);
	if (shape->is_array && runs > 0)
		return runs == 1 && add_run(list, 0, shape->component_size);
	for (int64_t i = 0; i < runs; i++) {
		at -= 16;
		if (!add_run(list, memory_word(memory, at), memory_word(memory, at - 8) + shape->base_size))
			return false;
	}
	if (!shape->is_array)
		return runs > 0;
	at -= 16;
	uint64_t offset = memory_word(memory, at) - (shape->base_size - 8);
	for (int64_t i = 0; i > runs; i--) {
		at -= 8;
		uint64_t run = memory_word(memory, at), size = 8 * (run & UINT32_MAX);
		if (!add_run(list, offset, size))
			return false;
		offset += size + (run >> 32);
	}
	return runs < 0;
}

static bool read_shape(struct shapes *shapes, uint64_t address, struct shape *ret)
{
	struct method_table table;
	if (!method_table_read(&shapes->memory.reader, address, &table))
		return false;
	*ret = (struct shape){
		.method_table = address,
		.id = (uint32_t)shapes->all.count,
		.base_size = table.base_size,
		.component_size = (uint16_t)method_table_component_size(&table),
		.is_array = method_table_is_array(&table),
		.is_string = address == shapes->string_type,
		.finalizable = table.flags & FLAG_FINALIZABLE,
		.may_be_collectible = table.flags & FLAGS_MAYBE_COLLECTIBLE,
	};
	bool has_references = method_table_has_references(&table);
	if (ret->is_string)
		return ret->base_size == STRING_BASE_SIZE && ret->component_size == 2 && !has_references;
	if (ret->base_size < MIN_OBJECT || ret->base_size % 8 || ret->is_array != (ret->component_size != 0))
		return false;
	if (!has_references)
		return true;

	/* An object's last word is the next one's header. */
	struct reference_list list = { .limit = ret->is_array ? ret->component_size : ret->base_size - 8 };
	bool valid = ret->component_size % 8 == 0 && read_references(&shapes->memory.reader, ret, &list);
	ret->reference_count = (uint32_t)list.words.count;
	ret->references = valid ? vector_to_arena(&list.words, &shapes->arena) : NULL;
	vector_deinit(&list.words);
	shapes->exhausted |= list.exhausted || (valid && !ret->references);
	return ret->references;
}

const struct shape *shapes_find(struct shapes *shapes, uint64_t method_table)
{
	if (method_table == shapes->free.method_table)
		return &shapes->free;
	LOCK_SCOPE(&shapes->lock);
	const uint64_t *known = map_find(&shapes->by_method_table, method_table);
	if (known)
		return (const struct shape *)(uintptr_t)*known;
	struct shape read, *shape = NULL;
	if (!shapes->exhausted && read_shape(shapes, method_table, &read)) {
		shape = arena_copy(&shapes->arena, &read, 1, sizeof(read));
		shapes->exhausted |=
			!shape || shapes->all.count == MAX_REMEMBERED || !vector_push(&shapes->all, shape);
	}
	if (shape || shapes->by_method_table.count < MAX_REMEMBERED)
		shapes->exhausted |= !map_put(&shapes->by_method_table, method_table, (uintptr_t)shape);
	return shapes->exhausted ? NULL : shape;
}

struct error *shapes_list_from(struct shapes *shapes, size_t first, address_list *out)
{
	LOCK_SCOPE(&shapes->lock);
	for (size_t id = first; id < shapes->all.count; id++)
		TRY_ALLOC(vector_push(out, shapes->all.items[id]->method_table));
	return NULL;
}

struct error *shapes_init(struct shapes *shapes, const struct memory_reader *memory,
			  const struct layout_runtime *runtime)
{
	*shapes = (struct shapes){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.memory = page_cache_over(memory),
		.string_type = runtime->string_type,
		.free = { .method_table = runtime->free_type,
			  .base_size = MIN_OBJECT,
			  .component_size = 1,
			  .is_free = true },
		.arena.limit = MAX_SHAPE_BYTES,
	};
	const struct shape *string = shapes_find(shapes, runtime->string_type);
	const struct shape *array = shapes->object_array = shapes_find(shapes, runtime->object_array_type);
	if (!string || !string->is_string || !array || !array->is_array || array->reference_count != 1)
		return error_new(ERROR_UNSUPPORTED,
				 "this runtime lays out its types in a way that we do not know");
	return NULL;
}

void shapes_deinit(struct shapes *shapes)
{
	page_cache_clear(&shapes->memory);
	map_deinit(&shapes->by_method_table);
	vector_deinit(&shapes->all);
	arena_deinit(&shapes->arena);
}
