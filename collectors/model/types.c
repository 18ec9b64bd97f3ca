#include "model/types.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "model/graph.h"

static const struct field totals_fields[] = {
	FIELD(struct type_totals, count),
	FIELD(struct type_totals, bytes),
};
static const struct record_type totals_record = RECORD_TYPE(struct type_totals, totals_fields);

static const struct field field_fields[] = {
	FIELD(struct type_field, slot),
	FIELD(struct type_field, name),
};
static const struct record_type field_record = RECORD_TYPE(struct type_field, field_fields);

static const struct field type_fields[] = {
	FIELD(struct type, name),
	FIELD_NULLABLE(struct type, module),
	FIELD(struct type, assembly),
	FIELD(struct type, base),
	FIELD(struct type, method_table),
	FIELD_NULLABLE(struct type, method_label),
	FIELD(struct type, is_reference_array),
	FIELD(struct type, is_array),
	FIELD(struct type, is_string),
	FIELD(struct type, collectible),
	FIELD(struct type, finalizable),
	FIELD_RECORD(struct type, live, &totals_record),
	FIELD_ARRAY(struct type, generations, &totals_record),
	FIELD_RECORD(struct type, garbage, &totals_record),
	FIELD(struct type, ready_to_finalize),
	FIELD_LIST(struct type, fields, field_count, &field_record),
};
static const struct record_type type_record = RECORD_TYPE(struct type, type_fields);

static const struct field types_fields[] = {
	FIELD_LIST(struct types, types, type_count, &type_record),
};
static const struct record_type types_record = RECORD_TYPE(struct types, types_fields);

/* Each chain of bases is stamped with the type that it began at; meeting one's own stamp is a cycle. */
static struct error *validate_types(const void *value)
{
	const struct types *types = value;
	_cleanup_free_ size_t *stamps = calloc(types->type_count + 1, sizeof(*stamps));
	TRY_ALLOC(stamps);
	for (size_t first = 0; first < types->type_count; first++) {
		size_t type = first;
		for (; type < types->type_count && !stamps[type]; type = types->types[type].base)
			stamps[type] = first + 1;
		if (type != NO_TYPE && (type >= types->type_count || stamps[type] == first + 1))
			return error_new(ERROR_CORRUPT, "type %zu has no valid chain of base types", first);
	}
	return NULL;
}

const struct section_type types_section = { "types", &types_record, validate_types };

const char *type_field_name(const struct type *type, uint32_t slot)
{
	if (slot >= SLOT_UNKNOWN)
		return NULL;
	size_t low = 0, high = type->field_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (type->fields[middle].slot <= slot)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? type->fields[low - 1].name : NULL;
}

char *field_plain_name(char *name)
{
	static const char suffix[] = ">k__BackingField";
	if (name[0] != '<' || !text_ends_with(name, suffix))
		return name;
	name[strlen(name) - strlen(suffix)] = 0;
	return name + 1;
}

bool type_derives_from(const struct types *types, uint32_t type, const char *name)
{
	for (; type != NO_TYPE; type = types->types[type].base) {
		if (!strcmp(types->types[type].name, name))
			return true;
	}
	return false;
}
