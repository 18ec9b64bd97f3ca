#include "base/io.h"
#include "base/parallel.h"
#include "base/units.h"
#include "base/vector.h"
#include "model/snapshot_layout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Decoded, a byte of a column grows at most eightfold, and a row of a list rather more. */
#define DECODED_LIMIT(size) ((size)*64 + MIB)

struct snapshot_file {
	int fd;
	size_t count;
	struct section_header headers[SNAPSHOT_MAX_SECTIONS];
	uint64_t offsets[SNAPSHOT_MAX_SECTIONS];
};

DEFINE_CLEANUP(ZSTD_DCtx *, ZSTD_freeDCtx)

uint64_t snapshot_checksum(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

static struct error *damaged(const char *problem)
{
	return error_new(ERROR_CORRUPT, "the snapshot file is damaged: %s", problem);
}

static struct error *read_file_header(int fd, uint64_t file_size)
{
	struct file_header header = { 0 };
	if (file_size >= sizeof(header))
		TRY(io_pread_exactly(fd, &header, sizeof(header), 0));
	if (memcmp(header.magic, SNAPSHOT_MAGIC, sizeof(header.magic)) != 0 || !header.version)
		return error_new(ERROR_CORRUPT, "this is not a heapwatch snapshot file");
	if (header.version > SNAPSHOT_FORMAT_VERSION)
		return error_new(
			ERROR_UNSUPPORTED,
			"the snapshot file has format version %u, and this heapwatch reads up to %d: "
			"open it with a newer heapwatch",
			header.version, SNAPSHOT_FORMAT_VERSION);
	return NULL;
}

static struct error *read_section_headers(struct snapshot_file *file, uint64_t file_size)
{
	for (uint64_t at = sizeof(struct file_header);;) {
		struct section_header header;
		if (file_size - at < sizeof(header))
			return damaged("it is cut short");
		TRY(io_pread_exactly(file->fd, &header, sizeof(header), at));
		at += sizeof(header);
		if (header.header_checksum != section_header_checksum(&header) ||
		    header.name[SECTION_NAME_SIZE - 1])
			return damaged("a section's header fails its checksum");
		if (!header.name[0])
			return at == file_size && header.size == file->count ? NULL
									     : damaged("its end is wrong");
		if (header.stored_size > file_size - at)
			return damaged("it is cut short");
		if (file->count == SNAPSHOT_MAX_SECTIONS || snapshot_file_has(file, header.name))
			return damaged("it has too many sections, or one twice");
		file->headers[file->count] = header;
		file->offsets[file->count++] = at;
		at += header.stored_size;
	}
}

struct error *snapshot_file_open(int fd, struct snapshot_file **ret)
{
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = calloc(1, sizeof(*file));
	TRY_ALLOC(file);
	struct stat status;
	file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (file->fd < 0 || fstat(file->fd, &status))
		return error_os(errno, "opening the snapshot file");
	uint64_t size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
	TRY(read_file_header(file->fd, size));
	TRY(read_section_headers(file, size));
	*ret = TAKE_PTR(file);
	return NULL;
}

void snapshot_file_destroy(struct snapshot_file *file)
{
	if (file)
		closep(&file->fd);
	free(file);
}

size_t snapshot_file_section_count(const struct snapshot_file *file)
{
	return file->count;
}

const char *snapshot_file_section_name(const struct snapshot_file *file, size_t index)
{
	return file->headers[index].name;
}

static size_t index_of(const struct snapshot_file *file, const char *name)
{
	size_t i = 0;
	while (i < file->count && strcmp(file->headers[i].name, name) != 0)
		i++;
	return i;
}

bool snapshot_file_has(const struct snapshot_file *file, const char *name)
{
	return index_of(file, name) < file->count;
}

uint64_t snapshot_file_checksum(const struct snapshot_file *file, const char *name)
{
	size_t index = index_of(file, name);
	return index < file->count ? file->headers[index].checksum : 0;
}

struct error *snapshot_file_locate(const struct snapshot_file *file, const char *name,
				   struct section_place *ret)
{
	size_t index = index_of(file, name);
	if (index == file->count)
		return error_new(ERROR_NOT_FOUND, "the snapshot has no %s section", name);
	const struct section_header *header = &file->headers[index];
	if (MAX(header->size, header->stored_size) > SNAPSHOT_MAX_SECTION_BYTES)
		return error_new(ERROR_LIMIT, "the snapshot's %s section is larger than the limit of %s",
				 name, units_size(SNAPSHOT_MAX_SECTION_BYTES).text);
	*ret = (struct section_place){ file->fd, file->offsets[index] - sizeof(*header), *header };
	return NULL;
}

static struct error *read_part(const struct section_place *place, uint64_t at, void *out, size_t size)
{
	return error_wrap(io_pread_exactly(place->fd, out, size, place->offset + sizeof(place->header) + at),
			  "the snapshot's %s section", place->header.name);
}

static struct error *compare_checksum(const struct section_header *header, uint64_t checksum)
{
	if (checksum == header->checksum)
		return NULL;
	return error_new(ERROR_CORRUPT, "the snapshot file is damaged: its %s section fails its checksum",
			 header->name);
}

struct error *snapshot_file_read_frame(const struct snapshot_file *file, const char *name,
				       struct section_header *ret_header, void **ret_frame)
{
	struct section_place place = { 0 };
	TRY(snapshot_file_locate(file, name, &place));
	const struct section_header *header = &place.header;
	_cleanup_free_ void *frame = malloc(header->stored_size + 1);
	TRY_ALLOC(frame);
	TRY(read_part(&place, 0, frame, header->stored_size));
	TRY(compare_checksum(header, snapshot_checksum(frame, header->stored_size)));
	*ret_header = *header;
	*ret_frame = TAKE_PTR(frame);
	return NULL;
}

struct frame {
	const char *stored;
	size_t stored_size;
	char *bytes;
	size_t size;
};

static struct error *decompress_frame(void *frames, size_t index)
{
	const struct frame *frame = (struct frame *)frames + index;
	_cleanup_(ZSTD_freeDCtxp) ZSTD_DCtx *context = ZSTD_createDCtx();
	TRY_ALLOC(context);
	if (ZSTD_decompressDCtx(context, frame->bytes, frame->size, frame->stored, frame->stored_size) !=
	    frame->size)
		return damaged("a section does not decompress");
	return NULL;
}

/* Takes the frames of a section side by side. From one that does not give its size on, they are taken as one.
 */
static struct error *decompress(struct frame rest)
{
	enum { MAX_FRAMES = 1 << 16 };
	_cleanup_vector_ VECTOR(struct frame) frames = { 0 };
	while (frames.count < MAX_FRAMES) {
		size_t stored_size = ZSTD_findFrameCompressedSize(rest.stored, rest.stored_size);
		uint64_t size = ZSTD_getFrameContentSize(rest.stored, rest.stored_size);
		if (ZSTD_isError(stored_size) || stored_size == rest.stored_size || size > rest.size)
			break;
		TRY_ALLOC(vector_push(&frames, (struct frame){ rest.stored, stored_size, rest.bytes, size }));
		rest = (struct frame){ rest.stored + stored_size, rest.stored_size - stored_size,
				       rest.bytes + size, rest.size - size };
	}
	TRY_ALLOC(vector_push(&frames, rest));
	return try_in_parallel(frames.count, decompress_frame, frames.items);
}

/* The bytes are mapped lazily, so a header that overstates its size costs nothing. */
static struct error *read_section(const struct snapshot_file *file, const char *name, struct arena *scratch,
				  struct cursor *ret)
{
	struct section_header header = { 0 };
	_cleanup_free_ void *frames = NULL;
	TRY(snapshot_file_read_frame(file, name, &header, &frames));
	void *bytes = arena_alloc(scratch, header.size, 1);
	TRY_ALLOC(bytes);
	*ret = cursor_over(bytes, header.size, "its contents");
	return decompress((struct frame){ frames, header.stored_size, bytes, header.size });
}

struct error *snapshot_file_load(const struct snapshot_file *file, const struct section_type *type,
				 struct arena *arena, const void **ret)
{
	_cleanup_arena_ struct arena scratch = { .limit = arena->limit };
	struct cursor in = { 0 };
	TRY(read_section(file, type->name, &scratch, &in));
	_cleanup_arena_ struct arena decoded = { .limit = DECODED_LIMIT(cursor_left(&in)) };
	if (arena->limit)
		decoded.limit = MIN(decoded.limit, subtract_or_zero(arena->limit, arena->bytes) + 1);
	void *value = arena_alloc(&decoded, 1, type->record->size);
	TRY_ALLOC(value);
	struct error *err = record_consume(type->record, &in, &decoded, value);
	if (!err && type->validate)
		err = type->validate(value);
	TRY(error_wrap(err, "the snapshot's %s section", type->name));
	arena_adopt(arena, &decoded);
	*ret = value;
	return NULL;
}

static struct error *check_frame(const struct section_place *place)
{
	char block[64 * KIB];
	XXH3_state_t state;
	XXH3_INITSTATE(&state);
	XXH3_64bits_reset(&state);
	for (uint64_t at = 0; at < place->header.stored_size; at += sizeof(block)) {
		size_t size = MIN(sizeof(block), place->header.stored_size - at);
		TRY(read_part(place, at, block, size));
		XXH3_64bits_update(&state, block, size);
	}
	return compare_checksum(&place->header, XXH3_64bits_digest(&state));
}

struct error *snapshot_file_check(const struct snapshot_file *file)
{
	for (size_t i = 0; i < file->count; i++) {
		struct section_place place = { 0 };
		TRY(snapshot_file_locate(file, file->headers[i].name, &place));
		TRY(check_frame(&place));
	}
	return NULL;
}

struct error *snapshot_file_validate(const struct snapshot_file *file, size_t max_bytes)
{
	TRY(snapshot_file_check(file));
	for (const struct section_type *const *type = section_types; *type; type++) {
		_cleanup_arena_ struct arena arena = { .limit = max_bytes };
		const void *value;
		if (snapshot_file_has(file, (*type)->name))
			TRY(snapshot_file_load(file, *type, &arena, &value));
	}
	return NULL;
}
