/* The types of a snapshot's objects, and their base types. A type's id is its index. */
#pragma once

#include "model/heap.h"

#define NO_TYPE UINT32_MAX
#define NO_ASSEMBLY UINT32_MAX

struct type_totals {
	uint64_t count, bytes;
};

/* A field that holds a reference. Its slot is its offset in words: in an array, from its element's start. */
struct type_field {
	uint32_t slot;
	const char *name; /* "entry.key" inside a struct */
};

struct type {
	const char *name;   /* as in C#. Not unique: two assemblies may define the same */
	const char *module; /* its assembly's name, or NULL */
	uint32_t assembly;  /* index into the assemblies section, which checks nothing here; or NO_ASSEMBLY */
	uint32_t base;	    /* or NO_TYPE. Following these always ends */
	uint64_t method_table;
	const char *method_label; /* of what the compiler made for a method: "Shop.Cart.AddAsync (async)";
				     else NULL */
	bool is_reference_array;  /* a plain array whose elements are references */
	bool is_array, is_string, collectible, finalizable;
	/* `live.count` is 0 for a type that is only garbage or only a base: lists of classes skip those. */
	struct type_totals live, generations[GENERATION_COUNT];
	struct type_totals garbage;
	uint64_t ready_to_finalize; /* objects in the finalizer queue */
	struct type_field *fields;  /* by slot; inherited ones included */
	size_t field_count;
};

struct types {
	struct type *types;
	size_t type_count;
};

extern const struct section_type types_section;

/* The name to show to people. */
static inline const char *type_label(const struct type *type)
{
	return type->method_label ?: type->name;
}

/* The field that an edge's slot lies in. NULL for an element of a plain array, or when it is not known. */
const char *type_field_name(const struct type *type, uint32_t slot);

/* Turns the name of a property's hidden field into the property's, in place. Returns it. */
char *field_plain_name(char *name);

/* Whether the type or one of its bases has this name. */
bool type_derives_from(const struct types *types, uint32_t type, const char *name);
