/* Visits the fields that a type itself declares, instance and static. */
#pragma once

#include "heap/layout/dac.h"

struct declared_fields {
	struct dac *dac;
	struct dac_type type;
	uint64_t next;
	int32_t left;
};

/* False if the runtime does not know the type. */
static inline bool declared_fields_start(struct dac *dac, uint64_t method_table, struct declared_fields *ret)
{
	struct dac_type_fields own = { 0 }, inherited = { 0 };
	*ret = (struct declared_fields){ .dac = dac };
	if (!COM_OK(dac->sos, SOS_TYPE, method_table, &ret->type) ||
	    !COM_OK(dac->sos, SOS_TYPE_FIELDS, method_table, &own) ||
	    (ret->type.parent && !COM_OK(dac->sos, SOS_TYPE_FIELDS, ret->type.parent, &inherited)))
		return false;
	ret->next = own.first;
	ret->left = own.instance_count - inherited.instance_count + own.static_count;
	return true;
}

static inline bool declared_fields_next(struct declared_fields *fields, struct dac_field *ret)
{
	if (fields->left-- <= 0 || !COM_OK(fields->dac->sos, SOS_FIELD, fields->next, ret))
		return false;
	fields->next = ret->next;
	return true;
}
