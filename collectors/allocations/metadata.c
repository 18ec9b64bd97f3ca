#include "allocations/metadata.h"

#include "base/util.h"

#define ROOT_SIGNATURE 0x424a5342
#define MAX_NESTING 64

/* A column is the number of the table that it indexes, or one of these. */
enum {
	U16 = 0x40,
	U32,
	STRING,
	GUID,
	BLOB,
	/* Coded indexes: a tag that picks one of several tables, and a row. */
	TYPE_DEF_OR_REF,
	HAS_CONSTANT,
	HAS_ATTRIBUTE,
	HAS_MARSHAL,
	HAS_SECURITY,
	MEMBER_PARENT,
	HAS_SEMANTICS,
	METHOD_DEF_OR_REF,
	FORWARDED,
	IMPLEMENTATION,
	ATTRIBUTE_TYPE,
	SCOPE,
	TYPE_OR_METHOD,
	HAS_DEBUG_INFORMATION,
	COLUMN_KIND_COUNT,
};

#define T(table) ((uint64_t)1 << (table))
#define ATTRIBUTE_OWNERS                                                                                     \
	(T(0) | T(1) | T(2) | T(4) | T(6) | T(8) | T(9) | T(0xa) | T(0xe) | T(0x11) | T(0x14) | T(0x17) |    \
	 T(0x1a) | T(0x1b) | T(0x20) | T(0x23) | T(0x26) | T(0x27) | T(0x28) | T(0x2a) | T(0x2b) | T(0x2c))

/* Partition II, 24.2.6. */
static const struct {
	unsigned tag_bits;
	uint64_t tables;
} coded[COLUMN_KIND_COUNT] = {
	[TYPE_DEF_OR_REF] = { 2, T(1) | T(2) | T(0x1b) },
	[HAS_CONSTANT] = { 2, T(4) | T(8) | T(0x17) },
	[HAS_ATTRIBUTE] = { 5, ATTRIBUTE_OWNERS },
	[HAS_MARSHAL] = { 1, T(4) | T(8) },
	[HAS_SECURITY] = { 2, T(2) | T(6) | T(0x20) },
	[MEMBER_PARENT] = { 3, T(1) | T(2) | T(6) | T(0x1a) | T(0x1b) },
	[HAS_SEMANTICS] = { 1, T(0x14) | T(0x17) },
	[METHOD_DEF_OR_REF] = { 1, T(6) | T(0xa) },
	[FORWARDED] = { 1, T(4) | T(6) },
	[IMPLEMENTATION] = { 2, T(0x23) | T(0x26) | T(0x27) },
	[ATTRIBUTE_TYPE] = { 3, T(6) | T(0xa) },
	[SCOPE] = { 2, T(0) | T(1) | T(0x1a) | T(0x23) },
	[TYPE_OR_METHOD] = { 1, T(2) | T(6) },
	[HAS_DEBUG_INFORMATION] = { 5, ATTRIBUTE_OWNERS | T(0x30) | T(0x32) | T(0x33) | T(0x34) | T(0x35) },
};

/* Partition II, 22, and the Portable PDB format. No column indexes table 0, so 0 ends a list. */
static const uint8_t schema[TABLE_COUNT][METADATA_MAX_COLUMNS] = {
	[0x00] = { U16, STRING, GUID, GUID, GUID },			  /* Module */
	[0x01] = { SCOPE, STRING, STRING },				  /* TypeRef */
	[0x02] = { U32, STRING, STRING, TYPE_DEF_OR_REF, 0x04, 0x06 },	  /* TypeDef */
	[0x03] = { 0x04 },						  /* FieldPtr */
	[0x04] = { U16, STRING, BLOB },					  /* Field */
	[0x05] = { 0x06 },						  /* MethodPtr */
	[0x06] = { U32, U16, U16, STRING, BLOB, 0x08 },			  /* MethodDef */
	[0x07] = { 0x08 },						  /* ParamPtr */
	[0x08] = { U16, U16, STRING },					  /* Param */
	[0x09] = { 0x02, TYPE_DEF_OR_REF },				  /* InterfaceImpl */
	[0x0a] = { MEMBER_PARENT, STRING, BLOB },			  /* MemberRef */
	[0x0b] = { U16, HAS_CONSTANT, BLOB },				  /* Constant */
	[0x0c] = { HAS_ATTRIBUTE, ATTRIBUTE_TYPE, BLOB },		  /* CustomAttribute */
	[0x0d] = { HAS_MARSHAL, BLOB },					  /* FieldMarshal */
	[0x0e] = { U16, HAS_SECURITY, BLOB },				  /* DeclSecurity */
	[0x0f] = { U16, U32, 0x02 },					  /* ClassLayout */
	[0x10] = { U32, 0x04 },						  /* FieldLayout */
	[0x11] = { BLOB },						  /* StandAloneSig */
	[0x12] = { 0x02, 0x14 },					  /* EventMap */
	[0x13] = { 0x14 },						  /* EventPtr */
	[0x14] = { U16, STRING, TYPE_DEF_OR_REF },			  /* Event */
	[0x15] = { 0x02, 0x17 },					  /* PropertyMap */
	[0x16] = { 0x17 },						  /* PropertyPtr */
	[0x17] = { U16, STRING, BLOB },					  /* Property */
	[0x18] = { U16, 0x06, HAS_SEMANTICS },				  /* MethodSemantics */
	[0x19] = { 0x02, METHOD_DEF_OR_REF, METHOD_DEF_OR_REF },	  /* MethodImpl */
	[0x1a] = { STRING },						  /* ModuleRef */
	[0x1b] = { BLOB },						  /* TypeSpec */
	[0x1c] = { U16, FORWARDED, STRING, 0x1a },			  /* ImplMap */
	[0x1d] = { U32, 0x04 },						  /* FieldRVA */
	[0x1e] = { U32, U32 },						  /* EncLog */
	[0x1f] = { U32 },						  /* EncMap */
	[0x20] = { U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING },  /* Assembly */
	[0x21] = { U32 },						  /* AssemblyProcessor */
	[0x22] = { U32, U32, U32 },					  /* AssemblyOS */
	[0x23] = { U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB }, /* AssemblyRef */
	[0x24] = { U32, 0x23 },						  /* AssemblyRefProcessor */
	[0x25] = { U32, U32, U32, 0x23 },				  /* AssemblyRefOS */
	[0x26] = { U32, STRING, BLOB },					  /* File */
	[0x27] = { U32, U32, STRING, STRING, IMPLEMENTATION },		  /* ExportedType */
	[0x28] = { U32, U32, STRING, IMPLEMENTATION },			  /* ManifestResource */
	[0x29] = { 0x02, 0x02 },					  /* NestedClass */
	[0x2a] = { U16, U16, TYPE_OR_METHOD, STRING },			  /* GenericParam */
	[0x2b] = { METHOD_DEF_OR_REF, BLOB },				  /* MethodSpec */
	[0x2c] = { 0x2a, TYPE_DEF_OR_REF },				  /* GenericParamConstraint */
	[0x30] = { BLOB, GUID, BLOB, GUID },				  /* Document */
	[0x31] = { 0x30, BLOB },					  /* MethodDebugInformation */
	[0x32] = { 0x06, 0x35, 0x33, 0x34, U32, U32 },			  /* LocalScope */
	[0x33] = { U16, U16, STRING },					  /* LocalVariable */
	[0x34] = { STRING, BLOB },					  /* LocalConstant */
	[0x35] = { 0x35, BLOB },					  /* ImportScope */
	[0x36] = { 0x06, 0x06 },					  /* StateMachineMethod */
	[0x37] = { HAS_DEBUG_INFORMATION, GUID, BLOB },			  /* CustomDebugInformation */
};

/*
 * What decides the widths. A PDB also counts the rows of its assembly, which it refers to and does not hold.
 */
struct sizes {
	uint32_t rows[64];
	uint8_t wide_heaps;
};

static unsigned column_width(const struct sizes *sizes, unsigned kind)
{
	if (kind == U16 || kind == U32)
		return kind == U16 ? 2 : 4;
	if (kind >= STRING && kind <= BLOB)
		return sizes->wide_heaps >> (kind - STRING) & 1 ? 4 : 2;
	uint64_t tables = kind < U16 ? T(kind) : coded[kind].tables;
	for (unsigned table = 0; table < TABLE_COUNT; table++) {
		if (tables & T(table) && sizes->rows[table] >> (16 - coded[kind].tag_bits))
			return 4;
	}
	return 2;
}

static struct error *read_row_counts(struct cursor *stream, uint64_t present, struct sizes *sizes)
{
	for (unsigned table = 0; table < ARRAY_SIZE(sizes->rows); table++) {
		if (present & T(table))
			TRY(cursor_u32(stream, &sizes->rows[table]));
	}
	return NULL;
}

static struct error *read_tables(struct cursor stream, struct sizes *sizes, struct metadata *metadata)
{
	const uint8_t has_extra_word = 0x40;
	uint64_t present = 0;
	TRY(cursor_skip(&stream, 6));
	TRY(cursor_u8(&stream, &sizes->wide_heaps));
	TRY(cursor_skip(&stream, 1));
	TRY(cursor_u64(&stream, &present));
	TRY(cursor_skip(&stream, 8));
	TRY(read_row_counts(&stream, present, sizes));
	TRY(cursor_skip(&stream, sizes->wide_heaps & has_extra_word ? 4 : 0));
	for (unsigned number = 0; number < TABLE_COUNT; number++) {
		if (!(present & T(number)))
			continue;
		if (!schema[number][0])
			return cursor_error(&stream, "table 0x%x is unknown", number);
		__auto_type table = &metadata->tables[number];
		for (unsigned column = 0; column < METADATA_MAX_COLUMNS; column++) {
			if (schema[number][column])
				table->row_size += column_width(sizes, schema[number][column]);
			table->offsets[column + 1] = table->row_size;
		}
		table->start = stream.at;
		table->rows = sizes->rows[number];
		TRY(cursor_skip(&stream, (uint64_t)table->rows * table->row_size));
	}
	return NULL;
}

static struct error *read_pdb_stream(struct cursor stream, struct sizes *sizes, struct metadata *metadata)
{
	uint64_t referenced = 0;
	metadata->pdb_id = stream.at;
	TRY(cursor_skip(&stream, PDB_ID_SIZE + 8)); /* then a time stamp and the entry point */
	TRY(cursor_u64(&stream, &referenced));
	return read_row_counts(&stream, referenced, sizes);
}

static struct error *read_stream_header(struct cursor *root, const char **name, struct cursor *ret)
{
	uint32_t offset = 0, size = 0;
	TRY(cursor_u32(root, &offset));
	TRY(cursor_u32(root, &size));
	TRY(cursor_string(root, name));
	TRY(cursor_seek(root, align_up(cursor_offset(root), 4)));
	struct cursor whole = *root;
	TRY(cursor_seek(&whole, offset));
	return cursor_slice(&whole, size, ret);
}

struct error *metadata_parse(struct cursor bytes, struct metadata *ret)
{
	struct cursor tables = cursor_over(NULL, 0, bytes.what);
	*ret = (struct metadata){ .strings = tables, .blobs = tables };
	uint32_t signature = 0, version_size = 0;
	uint16_t stream_count = 0;
	TRY(cursor_u32(&bytes, &signature));
	if (signature != ROOT_SIGNATURE)
		return cursor_error(&bytes, "it is not .NET metadata");
	TRY(cursor_skip(&bytes, 8));
	TRY(cursor_u32(&bytes, &version_size));
	TRY(cursor_skip(&bytes, (uint64_t)version_size + 2));
	TRY(cursor_u16(&bytes, &stream_count));
	struct sizes sizes = { 0 };
	for (unsigned i = 0; i < stream_count; i++) {
		const char *name = "";
		struct cursor stream;
		TRY(read_stream_header(&bytes, &name, &stream));
		if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
			tables = stream;
		else if (strcmp(name, "#Strings") == 0)
			ret->strings = stream;
		else if (strcmp(name, "#Blob") == 0)
			ret->blobs = stream;
		else if (strcmp(name, "#Pdb") == 0)
			TRY(read_pdb_stream(stream, &sizes, ret));
	}
	return read_tables(tables, &sizes, ret);
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       unsigned column)
{
	const __auto_type of = &metadata->tables[table];
	uint32_t value = 0;
	if (row && row <= of->rows)
		memcpy(&value, of->start + (size_t)(row - 1) * of->row_size + of->offsets[column],
		       of->offsets[column + 1] - of->offsets[column]);
	return value;
}

uint32_t metadata_find(const struct metadata *metadata, enum metadata_table table, unsigned column,
		       uint32_t value)
{
	for (uint32_t row = 0; row < metadata->tables[table].rows; row++) {
		if (metadata_cell(metadata, table, row + 1, column) == value)
			return row + 1;
	}
	return 0;
}

struct error *metadata_string(const struct metadata *metadata, uint32_t index, const char **ret)
{
	struct cursor heap = metadata->strings;
	TRY(cursor_seek(&heap, index));
	return cursor_string(&heap, ret);
}

struct error *metadata_blob(const struct metadata *metadata, uint32_t index, struct cursor *ret)
{
	struct cursor heap = metadata->blobs;
	uint32_t size = 0;
	TRY(cursor_seek(&heap, index));
	TRY(metadata_unsigned(&heap, &size));
	return cursor_slice(&heap, size, ret);
}

/* Big-endian, in 7, 14 or 29 bits. */
static struct error *read_compressed(struct cursor *blob, uint32_t *value, unsigned *bits)
{
	uint8_t byte = 0;
	TRY(cursor_u8(blob, &byte));
	if (byte >= 0xe0)
		return cursor_error(blob, "a compressed number is malformed");
	*bits = byte < 0x80 ? 7 : byte < 0xc0 ? 14 : 29;
	*value = byte & (byte < 0x80 ? 0x7f : 0x3f);
	for (unsigned more = *bits / 8; more; more--) {
		TRY(cursor_u8(blob, &byte));
		*value = *value << 8 | byte;
	}
	return NULL;
}

struct error *metadata_unsigned(struct cursor *blob, uint32_t *ret)
{
	unsigned bits = 0;
	return read_compressed(blob, ret, &bits);
}

struct error *metadata_signed(struct cursor *blob, int32_t *ret)
{
	uint32_t value = 0;
	unsigned bits = 7;
	TRY(read_compressed(blob, &value, &bits));
	/* The sign has been rotated into the lowest bit. */
	*ret = (int32_t)(value >> 1) - (value & 1 ? 1 << (bits - 1) : 0);
	return NULL;
}

struct error *metadata_enclosing_types(const struct metadata *metadata, uint32_t token, struct buffer *out,
				       const char **own_name)
{
	enum { NESTED = 0, ENCLOSING = 1, NAME = 1, NAMESPACE = 2 };
	uint32_t rows[MAX_NESTING];
	size_t depth = 0;
	for (uint32_t row = token_row(token, TABLE_TYPE_DEF); row && depth < MAX_NESTING;) {
		rows[depth++] = row;
		row = metadata_cell(metadata, TABLE_NESTED_CLASS,
				    metadata_find(metadata, TABLE_NESTED_CLASS, NESTED, row), ENCLOSING);
	}
	if (!depth || depth == MAX_NESTING)
		return error_new(ERROR_CORRUPT, "the token 0x%08x names no type", token);
	for (size_t i = depth - 1; i > 0; i--) {
		const char *space = "", *name = "";
		TRY(metadata_string(metadata, metadata_cell(metadata, TABLE_TYPE_DEF, rows[i], NAMESPACE),
				    &space));
		TRY(metadata_string(metadata, metadata_cell(metadata, TABLE_TYPE_DEF, rows[i], NAME), &name));
		buffer_printf(out, "%.1024s%s%.1024s+", space, *space ? "." : "", name);
	}
	return metadata_string(metadata, metadata_cell(metadata, TABLE_TYPE_DEF, rows[0], NAME), own_name);
}
