/* Reading the kept bytes of objects as fields. The bytes and the types are untrusted, so any read may fail.
 */
#pragma once

#include "base/buffer.h"
#include "model/graph.h"
#include "model/values.h"

struct value_view {
	const struct graph *graph;
	const struct types *types;
	const struct values *values;
};

/* A field, an element, or the inside of an object. */
struct value {
	uint32_t element;	       /* enum element_type; the inside of an object is ELEMENT_VALUE_TYPE */
	const struct value_type *type; /* of a struct, an enum or an object's inside; may be NULL */
	const uint8_t *bytes;	       /* NULL if it was not kept, or does not exist */
	size_t size;		       /* how many may be read there */
};

/* The inside of an object, which may be NO_OBJECT. */
struct value value_of_object(const struct value_view *view, uint32_t object);
/* Whether it is in the uniform sample of its class. */
bool value_is_drawn(const struct value_view *view, uint32_t object);

struct value value_field_at(const struct value_view *view, struct value whole,
			    const struct value_field *field);
/* The most derived field of that name, or NULL. */
const struct value_field *value_find_field(struct value whole, const char *name);
/* A field of a struct, or of the object that a reference leads to. */
struct value value_member(const struct value_view *view, struct value whole, const char *name);

/* The bits of a number or a reference, not sign-extended; 0 if it was not kept. */
uint64_t value_bits(struct value value);
bool value_is_null(struct value value);
/* NO_OBJECT unless it is a reference to one. */
uint32_t value_target(const struct value_view *view, struct value value);
/* The inside of what a reference leads to. Any other value is itself. */
struct value value_follow(const struct value_view *view, struct value value);

/* Of an array's or a string's inside. */
uint32_t value_length(struct value array);
struct value value_element(const struct value_view *view, struct value array, uint64_t index);

/* A struct that only wraps a number, such as an enum or a System.Int32, is that number. */
struct value value_unwrap(struct value value);
