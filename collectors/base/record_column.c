#include "base/record_column.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/parallel.h"

struct error *column_decoder_init(struct column_decoder *decoder, const struct field *field, struct cursor in,
				  size_t count, struct arena *arena, char *row)
{
	decoder->field = field;
	decoder->in = in;
	decoder->count = count;
	if (field->packed) {
		TRY(packer_init(&decoder->packer, arena, count));
		*(struct packed *)(row + field->offset) = decoder->packer.packed;
		return NULL;
	}
	TRY_ALLOC(*(void **)(row + field->offset) = decoder->items = arena_alloc(arena, count, field->size));
	return NULL;
}

/* Most blocks have a byte for each number. */
static inline bool is_block_of_bytes(const struct cursor *in, size_t count)
{
	return count == PACKED_BLOCK && cursor_left(in) >= PACKED_BLOCK &&
	       varints_are_bytes(in->at, PACKED_BLOCK);
}

/* Inlined once for each width, since a graph has tens of millions of these. `*last` is the number before
 * them. */
static inline __attribute__((always_inline)) struct error *decode_numbers(const struct field *field,
									  struct cursor *in,
									  char *restrict items, size_t count,
									  size_t size, uint64_t *last)
{
	bool delta = field->kind == FIELD_KIND_DELTA_COLUMN;
	struct cursor rest = *in;
	uint64_t value = *last, all_bits = 0;
	if (is_block_of_bytes(in, count)) {
		for (size_t i = 0; !delta && i < PACKED_BLOCK; i++)
			memcpy(items + i * size, &(uint64_t){ rest.at[i] }, size);
		for (size_t i = 0; delta && i < PACKED_BLOCK; i++) {
			value += unzigzag(rest.at[i]);
			memcpy(items + i * size, &value, size);
		}
		rest.at += PACKED_BLOCK;
		count = 0;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t stored = 0;
		uint8_t byte = 0x80;
		for (unsigned shift = 0; byte >= 0x80 && shift < 64 && rest.at < rest.end; shift += 7)
			stored |= (uint64_t)((byte = *rest.at++) & 0x7f) << shift;
		if (__builtin_expect(byte >= 0x80, 0))
			return cursor_error(in, "a number is cut short or too long");
		all_bits |= stored;
		value = delta ? value + unzigzag(stored) : stored;
		memcpy(items + i * size, &value, size);
	}
	in->at = rest.at;
	*last = value;
	return all_bits > largest_of(field->size) ? field_out_of_range(field, in) : NULL;
}

static struct error *decode_block(struct column_decoder *decoder, size_t first, size_t count, uint64_t *last)
{
	const struct field *field = decoder->field;
	struct cursor *in = &decoder->in;
	if (field->packed) {
		TRY(decode_numbers(field, in, (char *)packer_next(&decoder->packer), count, 4, last));
		packer_commit(&decoder->packer, count);
		packer_finish(&decoder->packer);
		return NULL;
	}
	char *items = decoder->items + first * field->size;
	return field->size == 1	  ? decode_numbers(field, in, items, count, 1, last)
	       : field->size == 2 ? decode_numbers(field, in, items, count, 2, last)
	       : field->size == 4 ? decode_numbers(field, in, items, count, 4, last)
				  : decode_numbers(field, in, items, count, 8, last);
}

static struct error *decode(struct column_decoder *decoder, bool frees_input)
{
	uint64_t last = 0;
	uintptr_t freed = align_up((uintptr_t)decoder->in.at, HUGE_PAGE_BYTES);
	for (size_t first = 0; first < decoder->count; first += PACKED_BLOCK) {
		TRY(decode_block(decoder, first, MIN(decoder->count - first, (size_t)PACKED_BLOCK), &last));
		if (frees_input && (uintptr_t)decoder->in.at >= freed + HUGE_PAGE_BYTES) {
			madvise((void *)freed, HUGE_PAGE_BYTES, MADV_DONTNEED);
			freed += HUGE_PAGE_BYTES;
		}
	}
	return NULL;
}

struct error *column_decode(struct column_decoder *decoder)
{
	return decode(decoder, false);
}

static int larger_first(const void *a, const void *b)
{
	return COMPARE(cursor_left(&((const struct column_decoder *)b)->in),
		       cursor_left(&((const struct column_decoder *)a)->in));
}

static struct error *consume(void *decoders, size_t index)
{
	return decode((struct column_decoder *)decoders + index, true);
}

struct error *columns_consume(struct column_decoder *decoders, size_t count, struct arena *arena)
{
	qsort(decoders, count, sizeof(*decoders), larger_first);
	TRY(try_in_parallel(count, consume, decoders));
	for (size_t i = 0; i < count; i++) {
		if (decoders[i].field->packed)
			packer_trim(&decoders[i].packer, arena);
	}
	return NULL;
}
