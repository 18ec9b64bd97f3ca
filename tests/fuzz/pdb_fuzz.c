/* A Portable PDB: every method's sequence points, and their documents. */
#include "allocations/pdb.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error *read_method(const struct metadata *pdb, uint32_t row)
{
	_cleanup_vector_ sequence_points points = { 0 };
	_cleanup_buffer_ struct buffer name = { 0 };
	TRY(pdb_sequence_points(pdb, pdb_body_method(pdb, TABLE_METHOD_DEF << 24 | row), &points));
	for (size_t i = 1; i < points.count; i++) {
		if (points.items[i].il_offset <= points.items[i - 1].il_offset)
			abort();
	}
	return points.count ? pdb_document_name(pdb, points.items[0].document, &name) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct metadata pdb;
	_cleanup_error_ struct error *error = metadata_parse(cursor_over(data, size, "a PDB"), &pdb);
	for (uint32_t row = 0; !error && row < 32; row++)
		error_destroy(read_method(&pdb, row));
	return 0;
}
