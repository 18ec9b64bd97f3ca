#include "allocations/assembly_file.h"

#include <gnutls/crypto.h>
#include <zlib.h>

#define DIRECTORY_DEBUG 6
#define DIRECTORY_CLI 14
#define DEBUG_CODE_VIEW 2
#define DEBUG_EMBEDDED_PDB 17
#define DEBUG_PDB_CHECKSUM 19
#define SHA256_SIZE 32
#define PORTABLE_CODE_VIEW 0x504d

struct directory {
	uint32_t address, size;
};

struct section {
	char name[8];
	uint32_t virtual_size, address, file_size, file_offset;
	uint8_t rest[16];
};

struct debug_entry {
	uint32_t flags, stamp;
	uint16_t major, minor;
	uint32_t type, size, address, file_offset;
};

static struct error *slice_at(struct cursor whole, uint64_t offset, uint64_t size, struct cursor *ret)
{
	TRY(cursor_seek(&whole, offset));
	return cursor_slice(&whole, size, ret);
}

/* From a relative virtual address to the end of its section. */
static struct error *locate(const struct assembly_file *file, uint32_t address, struct cursor *ret)
{
	struct cursor sections = file->sections;
	while (cursor_left(&sections)) {
		struct section section;
		TRY(cursor_read(&sections, &section, sizeof(section)));
		uint32_t within = address - section.address;
		if (address >= section.address && within < section.file_size)
			return slice_at(file->bytes, (uint64_t)section.file_offset + within,
					section.file_size - within, ret);
	}
	return cursor_error(&sections, "an address is in no section");
}

static struct error *follow(const struct assembly_file *file, struct cursor holder, size_t offset,
			    struct cursor *ret)
{
	struct directory directory;
	struct cursor rest = cursor_over(NULL, 0, holder.what);
	TRY(cursor_seek(&holder, offset));
	TRY(cursor_read(&holder, &directory, sizeof(directory)));
	if (directory.size)
		TRY(locate(file, directory.address, &rest));
	return cursor_slice(&rest, directory.size, ret);
}

static struct error *read_debug_entries(struct assembly_file *file, struct cursor entries)
{
	for (struct debug_entry entry; cursor_left(&entries) >= sizeof(entry);) {
		struct cursor data;
		TRY(cursor_read(&entries, &entry, sizeof(entry)));
		if (entry.type == DEBUG_EMBEDDED_PDB)
			TRY(slice_at(file->bytes, entry.file_offset, entry.size, &file->embedded_pdb));
		if (entry.type == DEBUG_PDB_CHECKSUM && entry.size == sizeof("SHA256") + SHA256_SIZE) {
			TRY(slice_at(file->bytes, entry.file_offset, entry.size, &data));
			if (memcmp(data.at, "SHA256", sizeof("SHA256")) == 0)
				file->pdb_sha256 = data.at + sizeof("SHA256");
		}
		if (entry.type == DEBUG_CODE_VIEW && entry.minor == PORTABLE_CODE_VIEW) {
			TRY(slice_at(file->bytes, (uint64_t)entry.file_offset + strlen("RSDS"), PDB_ID_SIZE,
				     &data));
			file->pdb_id = data.at;
		}
	}
	return NULL;
}

struct error *assembly_file_parse(const void *bytes, size_t size, struct assembly_file *ret)
{
	struct cursor file = cursor_over(bytes, size, "an assembly"), optional, cli, metadata, debug;
	*ret = (struct assembly_file){ .bytes = file, .embedded_pdb = cursor_over(NULL, 0, file.what) };
	struct {
		char signature[4];
		uint16_t machine, section_count;
		uint32_t stamp, symbols, symbol_count;
		uint16_t optional_size, flags;
	} header;
	uint32_t header_offset = 0;
	uint16_t magic = 0;
	TRY(cursor_seek(&file, 0x3c));
	TRY(cursor_u32(&file, &header_offset));
	TRY(cursor_seek(&file, header_offset));
	TRY(cursor_read(&file, &header, sizeof(header)));
	if (memcmp(header.signature, "PE\0", 4) != 0)
		return cursor_error(&file, "it is not a PE file");
	TRY(cursor_slice(&file, header.optional_size, &optional));
	TRY(cursor_slice(&file, header.section_count * sizeof(struct section), &ret->sections));
	TRY(cursor_u16(&optional, &magic));
	size_t directories = magic == 0x20b ? 112 : 96; /* PE32+ has wider fields before them */
	TRY(follow(ret, optional, directories + DIRECTORY_CLI * sizeof(struct directory), &cli));
	TRY(follow(ret, cli, 8, &metadata));
	TRY(metadata_parse(metadata, &ret->metadata));
	TRY(follow(ret, optional, directories + DIRECTORY_DEBUG * sizeof(struct directory), &debug));
	return read_debug_entries(ret, debug);
}

struct error *assembly_file_embedded_pdb(const struct assembly_file *file, struct buffer *out)
{
	const size_t greatest_ratio = 1032; /* of deflate */
	struct cursor data = file->embedded_pdb;
	uint32_t size = 0;
	if (!cursor_left(&data))
		return error_new(ERROR_NOT_FOUND, "the assembly has no embedded PDB");
	TRY(cursor_skip(&data, strlen("MPDB")));
	TRY(cursor_u32(&data, &size));
	if (size > SYMBOL_FILE_MAX_BYTES || size > cursor_left(&data) * greatest_ratio)
		return cursor_error(&data, "its embedded PDB is too large");
	z_stream stream = {
		.next_in = (uint8_t *)data.at,
		.avail_in = cursor_left(&data),
		.next_out = (uint8_t *)buffer_reserve(out, size),
		.avail_out = size,
	};
	TRY_ALLOC(stream.next_out && inflateInit2(&stream, -MAX_WBITS) == Z_OK);
	int result = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	if (result != Z_STREAM_END || stream.avail_out)
		return cursor_error(&data, "its embedded PDB is damaged");
	buffer_commit(out, size);
	return NULL;
}

struct error *assembly_file_check_pdb(const struct assembly_file *file, const struct buffer *bytes,
				      const struct metadata *pdb)
{
	/* The id and its time stamp derive from the checksum, so they count as zeros. */
	static const uint8_t blank[PDB_ID_SIZE + 4];
	size_t id_offset = (const char *)pdb->pdb_id - bytes->data, rest = id_offset + sizeof(blank);
	gnutls_hash_hd_t hash = NULL;
	uint8_t digest[SHA256_SIZE];
	if (!file->pdb_sha256)
		return NULL;
	TRY_ALLOC(gnutls_hash_init(&hash, GNUTLS_DIG_SHA256) == 0);
	gnutls_hash(hash, bytes->data, id_offset);
	gnutls_hash(hash, blank, sizeof(blank));
	gnutls_hash(hash, bytes->data + rest, bytes->size - rest);
	gnutls_hash_deinit(hash, digest);
	if (memcmp(digest, file->pdb_sha256, sizeof(digest)) != 0)
		return error_new(ERROR_CORRUPT,
				 "the PDB does not have the checksum that its assembly expects");
	return NULL;
}

struct error *assembly_file_method_body(const struct assembly_file *file, uint32_t token, struct cursor *ret)
{
	const uint8_t format_mask = 3, tiny_format = 2;
	struct cursor body = file->bytes;
	uint8_t first = 0;
	TRY(locate(file,
		   metadata_cell(&file->metadata, TABLE_METHOD_DEF, token_row(token, TABLE_METHOD_DEF), 0),
		   &body));
	TRY(cursor_u8(&body, &first));
	uint32_t size = first >> 2;
	if ((first & format_mask) != tiny_format) {
		TRY(cursor_skip(&body, 3));
		TRY(cursor_u32(&body, &size));
		TRY(cursor_skip(&body, 4));
	}
	return cursor_slice(&body, size, ret);
}
