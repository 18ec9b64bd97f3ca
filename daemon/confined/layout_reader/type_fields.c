/* Describes the types that the walk met: their names, and the names of the fields that hold references. */
#include "base/text.h"
#include "heap/method_table.h"
#include "layout_reader/answers.h"
#include "layout_reader/declared_fields.h"
#include "layout_reader/names.h"
#include <string.h>

enum { MAX_STRUCT_DEPTH = 16, MAX_ANCESTORS = 256, MAX_FIELDS = 1 << 16, OBJECT_HEADER = 8 };

struct field_search {
	struct dac *dac;
	struct arena *arena;
	VECTOR(struct layout_field) found;
	size_t visited;
	bool plain;
};

/* Where a type's fields lie inside the object being described. */
struct placement {
	uint32_t offset;
	const char *path; /* of the struct field that holds them, or NULL */
	unsigned depth;
};

static uint32_t scalar_size(uint32_t element_type)
{
	return element_type == ELEMENT_CLASS || element_type == ELEMENT_VALUE_TYPE
		       ? 0
		       : element_size(element_type);
}

/* NOLINTBEGIN(misc-no-recursion): structs nest, and MAX_STRUCT_DEPTH bounds that */
static struct error *add_fields(struct field_search *search, uint64_t type, struct placement placement);

static struct error *add_field(struct field_search *search, uint64_t module,
			       const struct declared_field *field, struct placement placement, bool wanted)
{
	struct method_table table;
	bool is_struct = field->element_type == ELEMENT_VALUE_TYPE;
	uint64_t type = is_struct && !search->plain ? declared_field_type(search->dac, field) : 0;
	bool is_known_struct =
		method_table_read(search->dac->memory, type, &table) && method_table_is_value_type(&table);
	if (is_known_struct)
		wanted |= method_table_has_references(&table);
	else
		wanted |= is_struct || field->element_type == ELEMENT_CLASS;
	const char *name = wanted ? name_of_field(search->dac, module, field->token) : NULL;
	if (!name)
		return NULL;
	if (placement.path)
		TRY_ALLOC(name = arena_printf(search->arena, "%s.%s", placement.path, name));

	struct placement inside = { placement.offset + field->offset, name, placement.depth + 1 };
	size_t count = search->found.count;
	if (is_known_struct && inside.depth < MAX_STRUCT_DEPTH)
		TRY(add_fields(search, type, inside));
	if (search->found.count == count)
		TRY_ALLOC(vector_push(
			&search->found,
			(struct layout_field){ inside.offset, name, scalar_size(field->element_type) }));
	return NULL;
}

static struct error *add_fields(struct field_search *search, uint64_t type, struct placement placement)
{
	struct declared_fields fields;
	for (int i = 0; i < MAX_ANCESTORS && type && declared_fields_start(search->dac, type, &fields); i++) {
		bool want_all = layout_lists_scalars(name_of_type(search->dac, type) ?: "");
		struct declared_field field;
		while (search->visited++ < MAX_FIELDS && declared_fields_next(&fields, &field) &&
		       !field.is_static)
			TRY(add_field(search, fields.type.module, &field, placement, want_all));
		type = fields.type.parent;
	}
	return NULL;
}
/* NOLINTEND(misc-no-recursion) */

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(((const struct layout_field *)a)->offset, ((const struct layout_field *)b)->offset);
}

static struct error *describe_fields(struct field_search *search, uint64_t type,
				     const struct method_table *table, struct layout_type *ret)
{
	struct method_table element;
	search->found.count = search->visited = 0;
	if (!method_table_has_references(table))
		return NULL;
	if (!method_table_is_array(table))
		TRY(add_fields(search, type, (struct placement){ .offset = OBJECT_HEADER }));
	else if (method_table_read(search->dac->memory, table->arguments, &element) &&
		 method_table_is_value_type(&element))
		TRY(add_fields(search, table->arguments, (struct placement){ 0 }));
	vector_sort(&search->found, compare_offsets);
	TRY_ALLOC(answer_list(&search->found, search->arena, ret->fields, ret->field_count));
	return NULL;
}

static struct error *describe_type(struct field_search *search, uint64_t type, struct layout_type *ret)
{
	struct dac *dac = search->dac;
	struct method_table table;
	struct dac_type described;
	struct dac_collectible collectible = { 0 };
	if (!method_table_read(dac->memory, type, &table) || !COM_OK(dac->sos, SOS_TYPE, type, &described) ||
	    !COM_OK(dac->sos6, SOS6_COLLECTIBLE, type, &collectible))
		return NULL;
	*ret = (struct layout_type){
		.name = name_of_type(dac, type),
		.module = described.module,
		.parent = described.parent,
		.loader_allocator_handle = collectible.collectible ? collectible.loader_allocator_handle : 0,
		.base_size = described.base_size,
		.component_size = described.component_size,
	};
	if (ret->name && !method_table_is_array(&table) && strstr(ret->name, ".<>c__DisplayClass"))
		ret->closure_method = name_of_first_lambda(dac, described.module, described.token);
	return describe_fields(search, type, &table, ret);
}

struct error *answer_types(struct dac *dac, const struct layout_request *request, struct arena *arena,
			   struct layout_types *ret)
{
	ret->type_count = request->subject_count;
	TRY_ALLOC(ret->types = arena_new(arena, struct layout_type, ret->type_count));
	struct field_search search = { .dac = dac, .arena = arena, .plain = request->plain };
	struct error *err = NULL;
	for (size_t i = 0; i < ret->type_count && !err; i++)
		err = describe_type(&search, request->subjects[i], &ret->types[i]);
	vector_deinit(&search.found);
	return err;
}
