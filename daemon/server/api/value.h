/*
 * JSON values as the API writes them: unknown is null. Each gives a new reference, or NULL when memory runs
 * out, which json_pack()'s "o" and reply_json() pass on.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* A size or a count; null for UNKNOWN. */
json_t *value_number(uint64_t number);
/* Null for NAN. */
json_t *value_real(double real);
/* Any bytes, made valid UTF-8. Null for NULL or "". */
json_t *value_text(const char *text);
/* What value_format() wrote: "" is not null, and TEXT_NUL is a NUL. */
json_t *value_contents(const char *text);
/* "0x7f12a000"; null for UNKNOWN. */
json_t *value_address(uint64_t address);
/* Milliseconds since the epoch, as RFC 3339; null for 0. */
json_t *value_time(int64_t time);
/* An id within a snapshot, such as "t17"; null for UNKNOWN. */
json_t *value_id(const char *prefix, uint64_t number);

/* These take over `value`. When memory runs out, now or before, they leave NULL for the container. */
void value_append(json_t **array, json_t *value);
void value_set(json_t **object, const char *name, json_t *value);

/* The number of a type's id is its index in the types section, and an object's is its index in the graph. */
#define TYPE_ID_PREFIX "t"
#define OBJECT_ID_PREFIX "o"
