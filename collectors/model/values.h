/*
 * The contents of a snapshot's objects. They are never part of its file: they travel in a file in memory,
 * which holds the objects' bytes, then this record, then the record's size as a uint64_t.
 */
#pragma once

#include "base/arena.h"
#include "base/record.h"

/* ECMA-335, II.23.1.16 */
enum element_type {
	ELEMENT_BOOLEAN = 0x02,
	ELEMENT_CHAR,
	ELEMENT_I1,
	ELEMENT_U1,
	ELEMENT_I2,
	ELEMENT_U2,
	ELEMENT_I4,
	ELEMENT_U4,
	ELEMENT_I8,
	ELEMENT_U8,
	ELEMENT_R4,
	ELEMENT_R8,
	ELEMENT_POINTER = 0x0f,
	ELEMENT_VALUE_TYPE = 0x11,
	ELEMENT_CLASS = 0x12,
	ELEMENT_NATIVE_INT = 0x18,
	ELEMENT_FUNCTION_POINTER = 0x1b,
};

/* Of a number, a pointer or a reference. */
uint32_t element_size(enum element_type type);

struct value_field {
	const char *name;
	uint32_t offset;  /* from the start of its struct, or from just after an object's method table */
	uint32_t element; /* enum element_type; an enum has that of its numbers */
	uint64_t
		type; /* the method table of a struct or an enum; 0 if it is neither, or if that is unknown */
};

struct enum_member {
	const char *name;
	uint64_t number; /* not sign-extended */
};

struct value_type {
	uint64_t method_table;
	const char *name; /* NULL if the runtime does not know the type */
	uint32_t base_size, component_size;
	/* A base's come first. An array has one, for its element. */
	struct value_field *fields;
	size_t field_count;
	/* Of an inline array or a fixed buffer, whose fields are then its first elements; else 0. */
	uint32_t inline_length;
	bool is_enum, is_flags;
	struct enum_member *members;
	size_t member_count;
};

struct value_types {
	struct value_type *types;
	size_t type_count;
};

struct values {
	struct value_types types; /* by method table */
	bool sampled;		  /* not every live object is here */
	uint32_t *objects;	  /* in order */
	uint64_t *ends; /* of each one's bytes, which start after its method table and may be cut short */
	uint8_t *drawn; /* it is in the uniform sample of its class, and not only referred to from one */
	size_t count;
	const uint8_t *bytes; /* not part of the record */
};

/* What is kept of a long string or array, unless it holds references. */
enum { VALUES_MAX_STRING_LENGTH = 1024, VALUES_MAX_PLAIN_BYTES = 4096, VALUES_MAX_INLINE_LENGTH = 1024 };

extern const struct record_type value_types_record, values_record;

/* Reads a whole file of values, which is untrusted. The result points into `file` and into `arena`. */
struct error *values_parse(const void *file, size_t size, struct arena *arena, struct values *ret);
