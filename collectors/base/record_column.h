/* Decoding one column of a record. Its memory is taken first, so that several can then be decoded at once. */
#pragma once

#include "base/record.h"

struct column_decoder {
	const struct field *field;
	struct cursor in;
	size_t count;
	char *items; /* unless it is packed */
	struct packer packer;
};

/* Takes the memory, and sets the row's member. `in` is at the first number. */
struct error *column_decoder_init(struct column_decoder *decoder, const struct field *field, struct cursor in,
				  size_t count, struct arena *arena, char *row);
struct error *column_decode(struct column_decoder *decoder);
/* For record_consume(): the largest first, side by side. Each frees its bytes as it goes. */
struct error *columns_consume(struct column_decoder *decoders, size_t count, struct arena *arena);

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

static inline uint64_t largest_of(size_t size)
{
	return UINT64_MAX >> (64 - 8 * size);
}

static inline struct error *field_out_of_range(const struct field *field, const struct cursor *in)
{
	return cursor_error(in, "the value of %s is out of range", field->name);
}
