#include "analysis/classes.h"

#include "base/cleanup.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/unknown.h"

/* Numbers the distinct pairs of assembly and name in order of arrival. */
struct names {
	struct intern set;
	struct buffer key;
};

static void names_deinit(struct names *names)
{
	intern_deinit(&names->set);
	buffer_deinit(&names->key);
}

static struct error *names_add(struct names *names, const char *module, const char *name, uint32_t *ret)
{
	buffer_truncate(&names->key, 0);
	buffer_puts(&names->key, module ?: "");
	buffer_u8(&names->key, 0);
	buffer_puts(&names->key, name);
	TRY(buffer_check(&names->key));
	return intern_add(&names->set, names->key.data, names->key.size, ret);
}

struct error *classes_representatives(const struct types *types, struct arena *arena, uint32_t **ret)
{
	_cleanup_(names_deinit) struct names names = { 0 };
	uint32_t *first_types = arena_new(arena, uint32_t, types->type_count);

	TRY_ALLOC(first_types);
	TRY_ALLOC(*ret = arena_new(arena, uint32_t, types->type_count));
	for (uint32_t type = 0; type < types->type_count; type++) {
		size_t seen = names.set.keys.count;
		uint32_t number;
		TRY(names_add(&names, types->types[type].module, types->types[type].name, &number));
		if (number == seen)
			first_types[number] = type;
		(*ret)[type] = first_types[number];
	}
	return NULL;
}

struct error *classes_list(const struct types *types, enum generation generation, struct arena *arena,
			   struct classes *ret)
{
	uint32_t *representatives;

	*ret = (struct classes){ 0 };
	TRY(classes_representatives(types, arena, &representatives));
	TRY_ALLOC(ret->items = arena_new(arena, struct class, types->type_count));
	TRY_ALLOC(ret->of_type = arena_new(arena, uint32_t, types->type_count));

	/* First summed at the representative's index, then moved down over the empty places. */
	for (size_t i = 0; i < types->type_count; i++) {
		const struct type *type = &types->types[i];
		struct type_totals live =
			generation == ALL_GENERATIONS ? type->live : type->generations[generation];
		struct class *class = &ret->items[representatives[i]];
		class->count = known_sum(class->count, live.count);
		class->bytes = known_sum(class->bytes, live.bytes);
	}
	for (uint32_t i = 0; i < types->type_count; i++) {
		const struct class sum = ret->items[i];
		if (!sum.count) {
			ret->of_type[i] =
				representatives[i] == i ? NO_CLASS : ret->of_type[representatives[i]];
			continue;
		}
		ret->of_type[i] = (uint32_t)ret->count;
		ret->items[ret->count++] = (struct class){
			types->types[i].name,	     types->types[i].module, i, sum.count, sum.bytes,
			type_label(&types->types[i])
		};
	}
	return NULL;
}

struct error *classes_compare(const struct classes *current, const struct classes *baseline,
			      struct arena *arena, struct class_pair **ret, size_t *count)
{
	_cleanup_(names_deinit) struct names names = { 0 };
	struct class_pair *pairs = arena_new(arena, struct class_pair, current->count + baseline->count);
	uint32_t number;

	TRY_ALLOC(pairs);
	for (uint32_t i = 0; i < current->count; i++) {
		TRY(names_add(&names, current->items[i].module, current->items[i].name, &number));
		pairs[number] = (struct class_pair){ i, NO_CLASS };
	}
	for (uint32_t i = 0; i < baseline->count; i++) {
		TRY(names_add(&names, baseline->items[i].module, baseline->items[i].name, &number));
		pairs[number] = (struct class_pair){ number < current->count ? number : NO_CLASS, i };
	}
	*ret = pairs;
	*count = names.set.keys.count;
	return NULL;
}

struct error *classes_changes(const struct classes *current, const struct classes *baseline,
			      struct arena *arena, struct class_change **ret, size_t *count)
{
	struct class_pair *pairs;

	TRY(classes_compare(current, baseline, arena, &pairs, count));
	struct class_change *changes = arena_new(arena, struct class_change, *count);
	TRY_ALLOC(changes);
	for (size_t i = 0; i < *count; i++) {
		if (pairs[i].current != NO_CLASS)
			changes[i].now = current->items[pairs[i].current];
		if (pairs[i].baseline != NO_CLASS)
			changes[i].then = baseline->items[pairs[i].baseline];
	}
	*ret = changes;
	return NULL;
}

int classes_by_name(const struct class *a, const struct class *b)
{
	return strcmp(a->name, b->name) ?: strcmp(a->module ?: "", b->module ?: "");
}

size_t classes_largest(const struct classes *classes, size_t limit, struct class *ret)
{
	size_t count = 0;

	for (size_t i = 0; i < classes->count; i++) {
		size_t at = count < limit ? count++ : limit;
		for (; at && ret[at - 1].bytes < classes->items[i].bytes; at--)
			if (at < limit)
				ret[at] = ret[at - 1];
		if (at < limit)
			ret[at] = classes->items[i];
	}
	return count;
}

struct error *types_borrow_names(const struct types *types, const struct types *better, struct arena *arena,
				 const struct types **ret)
{
	_cleanup_map_ struct map by_table = { 0 };
	struct types *copy = arena_copy(arena, types, 1, sizeof(*types));
	TRY_ALLOC(copy &&
		  (copy->types = arena_copy(arena, types->types, types->type_count, sizeof(*types->types))));
	/* An unloaded type's address may go to another. */
	for (size_t i = 0; i < better->type_count; i++)
		TRY_ALLOC(better->types[i].collectible || !better->types[i].method_table ||
			  map_put(&by_table, better->types[i].method_table, i));
	for (struct type *type = copy->types; type < copy->types + copy->type_count; type++) {
		const uint64_t *same = type->collectible ? NULL : map_find(&by_table, type->method_table);
		if (!same)
			continue;
		type->name = better->types[*same].name;
		type->module = better->types[*same].module;
	}
	*ret = copy;
	return NULL;
}
