/*
 * No call lists generic instances. A module keeps them in one of several hash tables, each of which
 * starts with a pointer back to the module. We look for those tables, and keep what proves to be a type.
 */
#include "layout_reader/loaded_types.h"
#include <string.h>

#include "heap/method_table.h"
#include "layout_reader/names.h"

enum { MODULE_SIZE = 1536, TABLE_BUCKETS = 16, TABLE_COUNT = 24, ENTRY_NEXT = 8, TYPE_DEFINITIONS = 0 };
/* A bucket array starts with its length, the array that replaces it and, from .NET 9 on, an end marker. */
enum { FIRST_BUCKET = 2, LAST_BUCKET_SLACK = 3 };
/* After this many misses and no type, it is some other table. */
enum { PATIENCE = 64 };

struct type_list {
	address_list *out;
	bool failed;
};

static void add_definition(uint32_t index, uint64_t method_table, struct type_list *list)
{
	(void)index;
	list->failed |= !vector_push(list->out, method_table);
}

/* An entry that is no new type is a miss, which also ends a chain that runs in a circle. */
static struct error *add_instances(struct dac *dac, uint64_t table, address_list *out)
{
	_cleanup_map_ struct map types = { 0 };
	uint64_t buckets = memory_word(dac->memory, table + TABLE_BUCKETS);
	uint64_t length = memory_word(dac->memory, buckets);
	uint64_t count = (uint32_t)memory_word(dac->memory, table + TABLE_COUNT);
	if (count > MAX_LIST_LENGTH || length > PATIENCE * (count + PATIENCE) || length > MAX_LIST_LENGTH)
		return NULL;
	size_t misses = 0;
	for (uint64_t i = FIRST_BUCKET; i < length + LAST_BUCKET_SLACK; i++) {
		uint64_t entry = memory_word(dac->memory, buckets + 8 * i);
		for (; entry && entry % 8 == 0; entry = memory_word(dac->memory, entry + ENTRY_NEXT)) {
			uint64_t type = memory_word(dac->memory, entry) & ~(uint64_t)1;
			struct method_table found;
			if (map_find(&types, type) || !method_table_read(dac->memory, type, &found)) {
				if (++misses > PATIENCE + 4 * types.count)
					return NULL;
				continue;
			}
			TRY_ALLOC(map_put(&types, type, 0) &&
				  (!method_table_is_generic(&found) || vector_push(out, type)));
		}
	}
	return NULL;
}

struct error *list_loaded_types(struct dac *dac, uint64_t module, address_list *out)
{
	struct type_list list = { .out = out };
	COM_CALL(dac->sos, SOS_MODULE_TYPES, TYPE_DEFINITIONS, module, add_definition, &list);
	TRY_ALLOC(!list.failed);
	for (uint64_t offset = 0; offset < MODULE_SIZE; offset += 8) {
		uint64_t table = memory_word(dac->memory, module + offset);
		if (table % 8 == 0 && table > MODULE_SIZE && memory_word(dac->memory, table) == module)
			TRY(add_instances(dac, table, out));
	}
	return NULL;
}

/* An interface, or a generic type without its arguments, has no objects under its own name. */
static bool may_have_objects(const struct method_table *table)
{
	enum { HAS_TYPE_VARIABLES = 0x20000000, CATEGORY_MASK = 0xf0000, CATEGORY_INTERFACE = 0xc0000 };
	return !(table->flags & HAS_TYPE_VARIABLES) && (table->flags & CATEGORY_MASK) != CATEGORY_INTERFACE;
}

struct error *answer_classes(struct dac *dac, struct arena *arena, struct loaded_classes *ret)
{
	_cleanup_vector_ address_list modules = { 0 };
	_cleanup_vector_ address_list types = { 0 };
	_cleanup_vector_ VECTOR(const char *) names = { 0 };
	TRY(list_modules(dac, &modules));
	vector_for_each(module, &modules)
		TRY(list_loaded_types(dac, *module, &types));
	vector_for_each(type, &types) {
		struct method_table table;
		const char *name = method_table_read(dac->memory, *type, &table) && may_have_objects(&table)
					   ? name_of_type(dac, *type)
					   : NULL;
		TRY_ALLOC(!name || strstr(name, "__Canon") || vector_push(&names, name));
	}
	TRY_ALLOC(answer_list(&names, arena, ret->names, ret->name_count));
	return NULL;
}
