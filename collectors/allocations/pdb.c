#include "allocations/pdb.h"

#define MAX_LINE 0x20000000
#define MAX_PATH_BYTES 4096

struct error *pdb_parse(const void *bytes, size_t size, const uint8_t id[PDB_ID_SIZE], struct metadata *ret)
{
	TRY(metadata_parse(cursor_over(bytes, size, "a Portable PDB"), ret));
	if (!ret->pdb_id || memcmp(ret->pdb_id, id, PDB_ID_SIZE) != 0)
		return error_new(ERROR_CONFLICT, "the PDB is from another build than the running assembly");
	return NULL;
}

/* Reads the rest of a point, and leaves `*last_line` at its line unless it is hidden. */
static struct error *read_position(struct cursor *blob, uint32_t *last_line, uint32_t *line)
{
	uint32_t lines = 0, columns = 0, column = 0;
	TRY(metadata_unsigned(blob, &lines));
	TRY(metadata_unsigned(blob, &columns)); /* signed if `lines` is not 0, but of the same length */
	*line = 0;
	if (!lines && !columns)
		return NULL;
	int32_t delta = 0;
	TRY(*last_line ? metadata_signed(blob, &delta) : metadata_unsigned(blob, last_line));
	TRY(metadata_unsigned(blob, &column));
	*line = *last_line += delta;
	return *line && *line < MAX_LINE ? NULL : cursor_error(blob, "a line number is out of range");
}

struct error *pdb_sequence_points(const struct metadata *pdb, uint32_t method_token, sequence_points *out)
{
	enum { DOCUMENT, POINTS };
	uint32_t row = token_row(method_token, TABLE_METHOD_DEF);
	uint32_t index = metadata_cell(pdb, TABLE_METHOD_DEBUG_INFORMATION, row, POINTS);
	out->count = 0;
	if (!index)
		return NULL;
	struct sequence_point point = { .document = metadata_cell(pdb, TABLE_METHOD_DEBUG_INFORMATION, row,
								  DOCUMENT) };
	struct cursor blob;
	uint32_t locals = 0, last_line = 0;
	TRY(metadata_blob(pdb, index, &blob));
	TRY(metadata_unsigned(&blob, &locals));
	if (!point.document)
		TRY(metadata_unsigned(&blob, &point.document));
	while (cursor_left(&blob)) {
		uint32_t delta = 0;
		TRY(metadata_unsigned(&blob, &delta));
		if (!delta && out->count) { /* a change of document */
			TRY(metadata_unsigned(&blob, &point.document));
			continue;
		}
		if (__builtin_add_overflow(point.il_offset, delta, &point.il_offset))
			return cursor_error(&blob, "an IL offset is out of range");
		TRY(read_position(&blob, &last_line, &point.line));
		TRY_ALLOC(vector_push(out, point));
	}
	return NULL;
}

uint32_t pdb_body_method(const struct metadata *pdb, uint32_t method_token)
{
	enum { MOVE_NEXT, KICKOFF };
	uint32_t row = metadata_find(pdb, TABLE_STATE_MACHINE_METHOD, KICKOFF,
				     token_row(method_token, TABLE_METHOD_DEF));
	return row ? TABLE_METHOD_DEF << 24 | metadata_cell(pdb, TABLE_STATE_MACHINE_METHOD, row, MOVE_NEXT)
		   : method_token;
}

struct error *pdb_document_name(const struct metadata *pdb, uint32_t document, struct buffer *out)
{
	struct cursor name, part;
	uint8_t separator = 0;
	size_t start = out->size;
	TRY(metadata_blob(pdb, metadata_cell(pdb, TABLE_DOCUMENT, document, 0), &name));
	TRY(cursor_u8(&name, &separator));
	for (size_t parts = 0; cursor_left(&name); parts++) {
		uint32_t index = 0;
		TRY(metadata_unsigned(&name, &index));
		TRY(metadata_blob(pdb, index, &part));
		if (parts + out->size - start + cursor_left(&part) > MAX_PATH_BYTES)
			return cursor_error(&name, "the path of a source file is too long");
		buffer_append(out, &separator, parts && separator ? 1 : 0);
		buffer_append(out, part.at, cursor_left(&part));
	}
	return buffer_check(out);
}
