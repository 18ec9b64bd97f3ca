#include "base/io.h"
#include "base/parallel.h"
#include "base/vector.h"
#include "model/snapshot_layout.h"

#include <zstd.h>

enum { COMPRESSION_LEVEL = 1 };

struct snapshot_writer {
	int fd;
	size_t count;
	pthread_mutex_t mutex;
};

DEFINE_CLEANUP(ZSTD_CCtx *, ZSTD_freeCCtx)

static struct error *write_bytes(int fd, const void *bytes, size_t size)
{
	return error_wrap(io_write_all(fd, bytes, size), "the snapshot file");
}

struct file_header snapshot_file_header(void)
{
	struct file_header header = { .version = SNAPSHOT_FORMAT_VERSION };
	memcpy(header.magic, SNAPSHOT_MAGIC, sizeof(header.magic));
	return header;
}

struct section_header snapshot_file_end(size_t section_count)
{
	struct section_header end = { .size = section_count };
	end.header_checksum = section_header_checksum(&end);
	return end;
}

struct error *snapshot_writer_create(int fd, struct snapshot_writer **ret)
{
	struct file_header header = snapshot_file_header();
	TRY(write_bytes(fd, &header, sizeof(header)));
	TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct snapshot_writer){ .fd = fd, .mutex = PTHREAD_MUTEX_INITIALIZER };
	return NULL;
}

void snapshot_writer_destroy(struct snapshot_writer *writer)
{
	free(writer);
}

/* One frame of a section. */
struct piece {
	const struct field *field;
	size_t part;
	uint64_t size;
	struct buffer frame;
};

struct pieces {
	const void *value;
	VECTOR(struct piece) list;
};

static void pieces_deinit(struct pieces *pieces)
{
	vector_for_each(piece, &pieces->list)
		buffer_deinit(&piece->frame);
	vector_deinit(&pieces->list);
}

static struct error *append_frame(const struct buffer *bytes, struct buffer *out)
{
	TRY(buffer_check(bytes));
	size_t room = ZSTD_compressBound(bytes->size);
	_cleanup_free_ char *frame = malloc(room);
	_cleanup_(ZSTD_freeCCtxp) ZSTD_CCtx *context = ZSTD_createCCtx();
	TRY_ALLOC(frame && context);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size_t size = ZSTD_compress2(context, frame, room, bytes->data, bytes->size);
	if (ZSTD_isError(size))
		return error_new(ERROR_OTHER, "compressing a section: %s", ZSTD_getErrorName(size));
	buffer_append(out, frame, size);
	return buffer_check(out);
}

static struct error *compress_piece(void *context, size_t index)
{
	struct pieces *pieces = context;
	struct piece *piece = &pieces->list.items[index];
	_cleanup_buffer_ struct buffer bytes = { 0 };
	record_encode_part(piece->field, pieces->value, piece->part, &bytes);
	piece->size = bytes.size;
	return append_frame(&bytes, &piece->frame);
}

/* Long columns are compressed a part at a time, side by side, so that their bytes are never all in memory. */
static struct error *append_pieces(const struct record_type *record, struct pieces *pieces,
				   struct buffer *out, uint64_t *ret_size)
{
	TRY(try_in_parallel(pieces->list.count, compress_piece, pieces));
	vector_for_each(piece, &pieces->list) {
		if (!piece->part) {
			_cleanup_buffer_ struct buffer head = { 0 };
			uint64_t size = 0;
			for (size_t i = record_count_parts(piece->field, pieces->value); i--;)
				size += piece[i].size;
			record_encode_head(record, piece->field, size, &head);
			TRY(append_frame(&head, out));
			*ret_size += head.size + size;
		}
		buffer_append(out, piece->frame.data, piece->frame.size);
		buffer_deinit(&piece->frame);
	}
	return buffer_check(out);
}

static struct error *append_frames(const struct record_type *record, const void *value, struct buffer *out,
				   uint64_t *ret_size)
{
	_cleanup_(pieces_deinit) struct pieces pieces = { .value = value };
	for (const struct field *field = record->fields; field < record->fields + record->field_count;
	     field++) {
		for (size_t part = 0; part < record_count_parts(field, value); part++)
			TRY_ALLOC(vector_push(&pieces.list, (struct piece){ field, .part = part }));
	}
	if (pieces.list.count > record->field_count)
		return append_pieces(record, &pieces, out, ret_size);
	_cleanup_buffer_ struct buffer bytes = { 0 };
	record_encode(record, value, &bytes);
	*ret_size = bytes.size;
	return append_frame(&bytes, out);
}

struct error *snapshot_section_encode(const struct section_type *type, const void *value, struct buffer *out)
{
	struct section_header header = { 0 };
	size_t start = out->size;
	buffer_append(out, &header, sizeof(header));
	TRY(append_frames(type->record, value, out, &header.size));
	snprintf(header.name, sizeof(header.name), "%s", type->name);
	header.stored_size = out->size - start - sizeof(header);
	header.checksum = snapshot_checksum(out->data + start + sizeof(header), header.stored_size);
	header.header_checksum = section_header_checksum(&header);
	memcpy(out->data + start, &header, sizeof(header));
	return NULL;
}

struct error *snapshot_writer_add(struct snapshot_writer *writer, const struct section_type *type,
				  const void *value)
{
	_cleanup_buffer_ struct buffer section = { 0 };
	TRY(snapshot_section_encode(type, value, &section));
	LOCK_SCOPE(&writer->mutex);
	writer->count++;
	return write_bytes(writer->fd, section.data, section.size);
}

struct error *snapshot_writer_copy(struct snapshot_writer *writer, const struct snapshot_file *from,
				   const char *name)
{
	struct section_header header = { 0 };
	_cleanup_free_ void *frame = NULL;
	TRY(snapshot_file_read_frame(from, name, &header, &frame));
	LOCK_SCOPE(&writer->mutex);
	writer->count++;
	TRY(write_bytes(writer->fd, &header, sizeof(header)));
	return write_bytes(writer->fd, frame, header.stored_size);
}

struct error *snapshot_writer_finish(struct snapshot_writer *writer)
{
	struct section_header end = snapshot_file_end(writer->count);
	return write_bytes(writer->fd, &end, sizeof(end));
}

struct error *snapshot_file_append(int fd, const struct snapshot_file *file, const struct section_type *type,
				   const void *value)
{
	struct snapshot_writer writer = { fd, snapshot_file_section_count(file), PTHREAD_MUTEX_INITIALIZER };
	if (writer.count == SNAPSHOT_MAX_SECTIONS || snapshot_file_has(file, type->name))
		return error_new(ERROR_CONFLICT, "the snapshot cannot take a further %s section", type->name);
	struct section_header end = snapshot_file_end(writer.count);
	off_t at = lseek(fd, -(off_t)sizeof(end), SEEK_END);
	if (at < 0)
		return error_os(errno, "finding the end of the snapshot file");
	struct error *error = snapshot_writer_add(&writer, type, value) ?: snapshot_writer_finish(&writer);
	/* The old end goes back into blocks that the file has, so this works on a full disk too. */
	if (error && (ftruncate(fd, at + (off_t)sizeof(end)) < 0 || pwrite(fd, &end, sizeof(end), at) < 0))
		return error_wrap(error, "the file is left incomplete");
	return error;
}
