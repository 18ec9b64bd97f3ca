/*
 * ECMA-335 metadata, as an assembly and a Portable PDB both hold it: heaps, and tables whose column widths
 * depend on each other's sizes. It is read in place, so the bytes must outlive it.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/cursor.h"

enum metadata_table {
	TABLE_TYPE_DEF = 0x02,
	TABLE_METHOD_DEF = 0x06,
	TABLE_NESTED_CLASS = 0x29,
	TABLE_DOCUMENT = 0x30,
	TABLE_METHOD_DEBUG_INFORMATION = 0x31,
	TABLE_STATE_MACHINE_METHOD = 0x36,
	TABLE_COUNT = 0x38,
};

#define METADATA_MAX_COLUMNS 9
#define PDB_ID_SIZE 16

/* A token is a table in the high byte, and a row. Rows count from 1, and 0 is none. */
static inline uint32_t token_row(uint32_t token, enum metadata_table table)
{
	return token >> 24 == table ? token & 0xffffff : 0;
}

struct metadata {
	struct cursor strings, blobs;
	const uint8_t *pdb_id; /* NULL unless it is a PDB's */
	struct {
		uint32_t rows;
		const uint8_t *start;
		uint8_t offsets[METADATA_MAX_COLUMNS + 1]; /* of each column, and then of the next row */
		uint8_t row_size;
	} tables[TABLE_COUNT];
};

struct error *metadata_parse(struct cursor bytes, struct metadata *ret);

/* 0 for a row that does not exist. */
uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       unsigned column);
/* The first row with this value in a column, or 0. */
uint32_t metadata_find(const struct metadata *metadata, enum metadata_table table, unsigned column,
		       uint32_t value);

struct error *metadata_string(const struct metadata *metadata, uint32_t index, const char **ret);
struct error *metadata_blob(const struct metadata *metadata, uint32_t index, struct cursor *ret);

/* The compressed integers of blobs. */
struct error *metadata_unsigned(struct cursor *blob, uint32_t *ret);
struct error *metadata_signed(struct cursor *blob, int32_t *ret);

/*
 * Appends what comes before a nested type's own name, such as "Shop.Cart+", and gives that name. For a type
 * that is not nested it appends nothing.
 */
struct error *metadata_enclosing_types(const struct metadata *metadata, uint32_t token, struct buffer *out,
				       const char **own_name);
