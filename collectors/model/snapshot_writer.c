#include "base/io.h"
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

struct error *snapshot_writer_create(int fd, struct snapshot_writer **ret)
{
	struct file_header header = { .version = SNAPSHOT_FORMAT_VERSION };
	memcpy(header.magic, SNAPSHOT_MAGIC, sizeof(header.magic));
	TRY(write_bytes(fd, &header, sizeof(header)));
	TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct snapshot_writer){ .fd = fd, .mutex = PTHREAD_MUTEX_INITIALIZER };
	return NULL;
}

void snapshot_writer_destroy(struct snapshot_writer *writer)
{
	free(writer);
}

static struct error *write_section(struct snapshot_writer *writer, struct section_header header,
				   const void *frame)
{
	LOCK_SCOPE(&writer->mutex);
	header.header_checksum = section_header_checksum(&header);
	writer->count++;
	TRY(write_bytes(writer->fd, &header, sizeof(header)));
	return write_bytes(writer->fd, frame, header.stored_size);
}

struct error *snapshot_writer_add(struct snapshot_writer *writer, const struct section_type *type,
				  const void *value)
{
	_cleanup_buffer_ struct buffer bytes = { 0 };
	record_encode(type->record, value, &bytes);
	TRY(buffer_check(&bytes));

	size_t room = ZSTD_compressBound(bytes.size);
	_cleanup_free_ void *frame = malloc(room);
	_cleanup_(ZSTD_freeCCtxp) ZSTD_CCtx *context = ZSTD_createCCtx();
	TRY_ALLOC(frame && context);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size_t stored_size = ZSTD_compress2(context, frame, room, bytes.data, bytes.size);
	if (ZSTD_isError(stored_size))
		return error_new(ERROR_OTHER, "compressing the %s section: %s", type->name,
				 ZSTD_getErrorName(stored_size));

	struct section_header header = { .size = bytes.size,
					 .stored_size = stored_size,
					 .checksum = snapshot_checksum(frame, stored_size) };
	snprintf(header.name, sizeof(header.name), "%s", type->name);
	return write_section(writer, header, frame);
}

struct error *snapshot_writer_copy(struct snapshot_writer *writer, const struct snapshot_file *from,
				   const char *name)
{
	struct section_header header = { 0 };
	_cleanup_free_ void *frame = NULL;
	TRY(snapshot_file_read_frame(from, name, &header, &frame));
	return write_section(writer, header, frame);
}

struct error *snapshot_writer_finish(struct snapshot_writer *writer)
{
	return write_section(writer, (struct section_header){ .size = writer->count }, NULL);
}
