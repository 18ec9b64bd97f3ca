/* Every field of a type, and the names of an enum's numbers, so that its objects' bytes can be shown. */
#include "layout_reader/answers.h"

#include "base/text.h"
#include "heap/method_table.h"
#include "layout_reader/declared_fields.h"
#include "layout_reader/inline_arrays.h"
#include "layout_reader/names.h"

#include <string.h>

enum { MAX_ANCESTORS = 256, MAX_FIELDS = 1 << 16, FIELD_IS_LITERAL = 0x40 };

typedef VECTOR(struct value_field) field_list;

static uint64_t if_value_type(struct dac *dac, uint64_t type)
{
	struct method_table table;
	return method_table_read(dac->memory, type, &table) && method_table_is_value_type(&table) ? type : 0;
}

/* The runtime gives a field of an enum the element type of its numbers. */
static bool may_have_type(uint32_t element)
{
	return element == ELEMENT_VALUE_TYPE || (element >= ELEMENT_I1 && element <= ELEMENT_U8);
}

static struct error *add_fields(struct dac *dac, uint64_t type, bool plain, field_list *out)
{
	struct declared_fields levels[MAX_ANCESTORS];
	size_t depth = 0;
	for (; depth < MAX_ANCESTORS && type && declared_fields_start(dac, type, &levels[depth]); depth++)
		type = levels[depth].type.parent;
	while (depth--) {
		struct declared_field field;
		while (out->count < MAX_FIELDS && declared_fields_next(&levels[depth], &field) &&
		       !field.is_static) {
			uint64_t own_type = !plain && may_have_type(field.element_type)
						    ? if_value_type(dac, declared_field_type(dac, &field))
						    : 0;
			TRY_ALLOC(vector_push(
				out,
				(struct value_field){
					name_of_field(dac, levels[depth].type.module, field.token) ?: "?",
					field.offset, field.element_type, own_type }));
		}
	}
	return NULL;
}

static struct error *list_members(struct dac *dac, const struct dac_type *type, struct arena *arena,
				  struct value_type *ret)
{
	static struct dac_text text;
	_cleanup_vector_ VECTOR(struct enum_member) members = { 0 };
	void *metadata = metadata_of(dac, type->module), *list = NULL;
	const void *constant = NULL;
	uint32_t token, count = 0, length, attributes, element;
	bool stored = true;
	if (!metadata)
		return NULL;
	ret->is_flags = COM_CALL(metadata, METADATA_ATTRIBUTE, type->token, u"System.FlagsAttribute",
				 &constant, &length) == 0;
	while (stored && members.count < MAX_FIELDS &&
	       COM_OK(metadata, METADATA_FIELDS, &list, type->token, &token, 1, &count) && count) {
		if (!COM_OK(metadata, METADATA_FIELD, token, NULL, text.characters, DAC_TEXT_LENGTH, &length,
			    &attributes, NULL, NULL, &element, &constant, &length) ||
		    !(attributes & FIELD_IS_LITERAL) || !constant)
			continue;
		struct enum_member member = { .name = dac_text_copy(&text, arena) ?: "?" };
		memcpy(&member.number, constant, element_size(element));
		stored = vector_push(&members, member);
	}
	COM_CALL(metadata, METADATA_CLOSE_LIST, list);
	TRY_ALLOC(stored && answer_list(&members, arena, ret->members, ret->member_count));
	return NULL;
}

static struct error *list_inline_elements(struct dac *dac, const struct dac_type *type, struct arena *arena,
					  struct value_type *ret)
{
	struct inline_array array;
	if (!inline_array_measure(dac, type, ret, &array))
		return NULL;
	struct value_field element = *ret->fields;
	ret->inline_length = array.length;
	ret->field_count = MIN(array.length, (uint32_t)VALUES_MAX_INLINE_LENGTH);
	TRY_ALLOC(ret->fields = arena_new(arena, struct value_field, ret->field_count));
	for (size_t i = 0; i < ret->field_count; i++, element.offset += array.stride) {
		TRY_ALLOC(element.name = arena_printf(arena, "[%zu]", i));
		ret->fields[i] = element;
	}
	return NULL;
}

static struct error *describe(struct dac *dac, bool plain, struct arena *arena, struct value_type *ret)
{
	_cleanup_vector_ field_list fields = { 0 };
	struct method_table table;
	struct dac_type described;
	if (!method_table_read(dac->memory, ret->method_table, &table) ||
	    !COM_OK(dac->sos, SOS_TYPE, ret->method_table, &described))
		return NULL;
	ret->name = name_of_type(dac, ret->method_table);
	ret->base_size = table.base_size;
	ret->component_size = method_table_component_size(&table);
	if (method_table_is_array(&table)) {
		uint64_t element = if_value_type(dac, table.arguments);
		uint32_t kind = element				      ? ELEMENT_VALUE_TYPE
				: method_table_has_references(&table) ? ELEMENT_CLASS
								      : ELEMENT_POINTER;
		TRY_ALLOC(vector_push(&fields, (struct value_field){ "", 0, kind, element }));
	} else {
		TRY(add_fields(dac, ret->method_table, plain, &fields));
	}
	TRY_ALLOC(answer_list(&fields, arena, ret->fields, ret->field_count));
	ret->is_enum = described.parent && text_equal(name_of_type(dac, described.parent), "System.Enum");
	if (ret->is_enum)
		return list_members(dac, &described, arena, ret);
	return ret->field_count == 1 && method_table_is_value_type(&table)
		       ? list_inline_elements(dac, &described, arena, ret)
		       : NULL;
}

struct error *answer_value_types(struct dac *dac, const struct layout_request *request, struct arena *arena,
				 struct value_types *ret)
{
	ret->type_count = request->subject_count;
	TRY_ALLOC(ret->types = arena_new(arena, struct value_type, ret->type_count));
	for (size_t i = 0; i < ret->type_count; i++) {
		ret->types[i].method_table = request->subjects[i];
		TRY(describe(dac, request->plain, arena, &ret->types[i]));
	}
	return NULL;
}
