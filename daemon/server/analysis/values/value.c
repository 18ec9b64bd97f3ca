#include "analysis/values/value.h"

#include "base/text.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* An object's base size counts its header and its method table, which are not among its bytes. */
enum { OBJECT_HEAD_BYTES = 16 };

static int by_method_table(const void *key, const void *type)
{
	return COMPARE(*(const uint64_t *)key, ((const struct value_type *)type)->method_table);
}

static const struct value_type *find_type(const struct value_view *view, uint64_t method_table)
{
	const struct value_types *all = &view->values->types;
	const struct value_type *type = all->type_count ? bsearch(&method_table, all->types, all->type_count,
								  sizeof(*type), by_method_table)
							: NULL;
	return type && type->name ? type : NULL;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static const uint32_t *find_object(const struct values *values, uint32_t object)
{
	return values->count ? bsearch(&object, values->objects, values->count, sizeof(object), by_number)
			     : NULL;
}

bool value_is_drawn(const struct value_view *view, uint32_t object)
{
	const uint32_t *found = find_object(view->values, object);
	return found && view->values->drawn[found - view->values->objects];
}

struct value value_of_object(const struct value_view *view, uint32_t object)
{
	const struct values *values = view->values;
	const uint32_t *found = object < view->graph->object_count ? find_object(values, object) : NULL;
	if (!found)
		return (struct value){ 0 };
	size_t index = (size_t)(found - values->objects);
	uint64_t start = index ? values->ends[index - 1] : 0;
	return (struct value){ ELEMENT_VALUE_TYPE,
			       find_type(view,
					 view->types->types[graph_type(view->graph, object)].method_table),
			       values->bytes + start, values->ends[index] - start };
}

struct value value_unwrap(struct value value)
{
	const struct value_type *type = value.type;
	if (value.element != ELEMENT_VALUE_TYPE || !type || type->field_count != 1 ||
	    type->fields->element == ELEMENT_VALUE_TYPE)
		return value;
	bool is_primitive =
		text_starts_with(type->name, "System.") &&
		(text_equal(type->fields->name, "m_value") || text_ends_with(type->name, "IntPtr")) &&
		!strpbrk(type->name + strlen("System."), ".<");
	if (is_primitive || type->is_enum) {
		value.element = type->fields->element;
		if (value.size < element_size(value.element))
			value.bytes = NULL;
	}
	return value;
}

static struct value part_of(const struct value_view *view, struct value whole,
			    const struct value_field *field, uint64_t offset, uint64_t least_size)
{
	struct value part = { field->element, .type = field->type ? find_type(view, field->type) : NULL };
	least_size = MAX(least_size, field->element == ELEMENT_VALUE_TYPE ? 1 : element_size(field->element));
	if (whole.bytes && offset + least_size <= whole.size) {
		part.bytes = whole.bytes + offset;
		part.size = whole.size - offset;
	}
	return value_unwrap(part);
}

struct value value_field_at(const struct value_view *view, struct value whole,
			    const struct value_field *field)
{
	return part_of(view, whole, field, field->offset, 0);
}

const struct value_field *value_find_field(struct value whole, const char *name)
{
	for (size_t i = whole.element == ELEMENT_VALUE_TYPE && whole.type ? whole.type->field_count : 0; i--;)
		if (text_equal(whole.type->fields[i].name, name))
			return &whole.type->fields[i];
	return NULL;
}

struct value value_member(const struct value_view *view, struct value whole, const char *name)
{
	whole = value_follow(view, whole);
	const struct value_field *field = value_find_field(whole, name);
	return field ? value_field_at(view, whole, field) : (struct value){ 0 };
}

uint64_t value_bits(struct value value)
{
	uint64_t bits = 0;
	if (value.bytes && value.element != ELEMENT_VALUE_TYPE)
		memcpy(&bits, value.bytes, MIN(value.size, (size_t)element_size(value.element)));
	return bits;
}

bool value_is_null(struct value value)
{
	return value.element == ELEMENT_CLASS && value.bytes && !value_bits(value);
}

uint32_t value_target(const struct value_view *view, struct value value)
{
	return value.element == ELEMENT_CLASS && value_bits(value)
		       ? graph_object_containing(view->graph, value_bits(value))
		       : NO_OBJECT;
}

struct value value_follow(const struct value_view *view, struct value value)
{
	return value.element == ELEMENT_CLASS ? value_of_object(view, value_target(view, value)) : value;
}

uint32_t value_length(struct value array)
{
	return (uint32_t)value_bits((struct value){ ELEMENT_U4, NULL, array.bytes, array.size });
}

struct value value_element(const struct value_view *view, struct value array, uint64_t index)
{
	const struct value_type *type = array.type;
	if (!type || !type->component_size || type->field_count != 1 || type->base_size < OBJECT_HEAD_BYTES ||
	    index >= value_length(array))
		return (struct value){ 0 };
	return part_of(view, array, type->fields,
		       type->base_size - OBJECT_HEAD_BYTES + index * type->component_size,
		       type->component_size);
}
