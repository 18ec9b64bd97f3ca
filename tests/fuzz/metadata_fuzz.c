/* An assembly: its PE headers, metadata, method bodies and embedded PDB. And the same bytes as names. */
#include "allocations/assembly_file.h"
#include "allocations/pdb.h"
#include "base/cleanup.h"
#include "diagnostics/type_name.h"
#include "model/method_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error *read_assembly(const uint8_t *data, size_t size)
{
	_cleanup_buffer_ struct buffer names = { 0 }, bytes = { 0 };
	struct assembly_file file;
	struct metadata pdb;
	TRY(assembly_file_parse(data, size, &file));
	for (uint32_t row = 0; row < 8; row++) {
		struct cursor body;
		const char *name = NULL;
		error_destroy(assembly_file_method_body(&file, TABLE_METHOD_DEF << 24 | row, &body));
		error_destroy(
			metadata_enclosing_types(&file.metadata, TABLE_TYPE_DEF << 24 | row, &names, &name));
	}
	TRY(assembly_file_embedded_pdb(&file, &bytes));
	if (!file.pdb_id)
		return NULL;
	TRY(pdb_parse(bytes.data, bytes.size, file.pdb_id, &pdb));
	return assembly_file_check_pdb(&file, &bytes, &pdb);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	error_destroy(read_assembly(data, size));
	_cleanup_buffer_ struct buffer out = { 0 };
	_cleanup_free_ char *text = strndup((const char *)data, size);
	if (text) {
		type_name_append(&out, text);
		method_name_append(&out, text, text + strlen(text) / 2);
	}
	return 0;
}
