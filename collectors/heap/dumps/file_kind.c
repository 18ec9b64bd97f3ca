#include "heap/dumps/file_kind.h"

#include "base/cleanup.h"
#include "base/io.h"
#include "base/units.h"
#include "base/util.h"
#include "model/snapshot_layout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { BLOCK = 256 << 10, GZIP_WINDOW = 16 + MAX_WBITS, GZIP_TIME_AT = 4, ZSTD_MAX_WINDOW_LOG = 30 };

#define STARTS(head, size, magic)                                                                            \
	((size) >= (ssize_t)sizeof(magic) - 1 && !memcmp(head, magic, sizeof(magic) - 1))

struct error *file_kind_of(int fd, enum file_kind *ret)
{
	char head[32];
	ssize_t size = pread(fd, head, sizeof(head), 0);
	if (size < 0)
		return error_os(errno, "reading it");
	if (STARTS(head, size, SNAPSHOT_MAGIC))
		*ret = FILE_SNAPSHOT;
	else if (STARTS(head, size, "\177ELF"))
		*ret = FILE_CORE;
	else if (STARTS(head, size, "\24\0\0\0!FastSerialization.1"))
		*ret = FILE_GCDUMP;
	else if (STARTS(head, size, "\x1f\x8b"))
		*ret = FILE_GZIP;
	else if (STARTS(head, size, "\x28\xb5\x2f\xfd") ||
		 (size > 4 && (head[0] & 0xf0) == 0x50 && STARTS(head + 1, size - 1, "\x2a\x4d\x18")))
		*ret = FILE_ZSTD;
	else if (STARTS(head, size, "MDMP") || STARTS(head, size, "PAGEDU"))
		return error_new(ERROR_INVALID,
				 "it is a Windows dump, and heapwatch reads only those of Linux. On Windows, "
				 "collect a .gcdump with `dotnet-gcdump collect` instead");
	else if (STARTS(head, size, "\xcf\xfa\xed\xfe"))
		return error_new(ERROR_INVALID,
				 "it is a macOS dump, and heapwatch reads only those of Linux. On macOS, "
				 "collect a .gcdump with `dotnet-gcdump collect` instead");
	else if (STARTS(head, size, "Nettrace"))
		return error_new(ERROR_INVALID, "it is a trace, and no heap. Collect one with `dotnet-dump "
						"collect` or `dotnet-gcdump collect`");
	else if (STARTS(head, size, "PK\3\4") || STARTS(head, size, "\3757zXZ") ||
		 STARTS(head, size, "BZh") || STARTS(head, size, "\4\x22M\x18") ||
		 STARTS(head, size, "7z\xbc\xaf"))
		return error_new(
			ERROR_INVALID,
			"it is an archive, and heapwatch unpacks only gzip and zstd. Unpack it first");
	else
		return error_new(ERROR_INVALID, "%s",
				 size ? "it is not a heapwatch snapshot, a core dump or a .gcdump"
				      : "it is empty");
	return NULL;
}

struct streams {
	struct unpacking *job;
	uint64_t total, read, written;
	char in[BLOCK], out[BLOCK];
};

/* Gives 0 bytes at the end. */
static struct error *take(struct streams *streams, size_t *ret_size)
{
	struct unpacking *job = streams->job;
	ssize_t size = TEMP_FAILURE_RETRY(pread(job->from, streams->in, BLOCK, (off_t)streams->read));
	if (size < 0)
		return error_os(errno, "reading it");
	*ret_size = (size_t)size;
	streams->read += *ret_size;
	return job->progress && streams->read / BLOCK % 16 == 0
		       ? job->progress(job->context, streams->read, streams->total)
		       : NULL;
}

static struct error *give(struct streams *streams, size_t size)
{
	struct unpacking *job = streams->job;
	if ((streams->written += size) > job->max_bytes)
		return error_new(ERROR_NO_SPACE,
				 "unpacked, it is larger than %s, which is half of the room on the disk",
				 units_size(job->max_bytes).text);
	if (size && (streams->out[0] || memcmp(streams->out, streams->out + 1, size - 1) != 0))
		return io_write_all(job->to, streams->out, size);
	return lseek(job->to, (off_t)size, SEEK_CUR) < 0 ? error_os(errno, "unpacking it") : NULL;
}

static struct error *cut_short(void)
{
	return error_new(ERROR_INVALID,
			 "it is truncated: the compressed data ends too soon. Copy the file again");
}

static void end_inflating(z_stream *stream)
{
	inflateEnd(stream);
}

static struct error *gunzip(struct streams *streams)
{
	_cleanup_(end_inflating) z_stream stream = { 0 };
	int status = Z_OK;
	uint32_t seconds = 0;
	TRY(io_pread_exactly(streams->job->from, &seconds, sizeof(seconds), GZIP_TIME_AT));
	streams->job->modified_at_ms = (int64_t)seconds * 1000;
	TRY_ALLOC(inflateInit2(&stream, GZIP_WINDOW) == Z_OK);
	for (size_t size = 1; size;) {
		TRY(take(streams, &size));
		stream.next_in = (Bytef *)streams->in;
		for (stream.avail_in = (uInt)size;
		     stream.avail_in || (status == Z_OK && !stream.avail_out);) {
			/* Files that were joined are one. */
			if (status == Z_STREAM_END)
				inflateReset(&stream);
			stream.next_out = (Bytef *)streams->out;
			stream.avail_out = BLOCK;
			status = inflate(&stream, Z_NO_FLUSH);
			if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
				return error_new(ERROR_INVALID, "its gzip data is damaged: %s",
						 stream.msg ?: "no reason is known");
			TRY(give(streams, BLOCK - stream.avail_out));
		}
	}
	return status == Z_STREAM_END ? NULL : cut_short();
}

DEFINE_CLEANUP(ZSTD_DCtx *, ZSTD_freeDCtx)

static struct error *unzstd(struct streams *streams)
{
	_cleanup_(ZSTD_freeDCtxp) ZSTD_DCtx *stream = ZSTD_createDCtx();
	size_t wanted = 0;
	TRY_ALLOC(stream);
	ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, ZSTD_MAX_WINDOW_LOG);
	for (size_t size = 1; size;) {
		TRY(take(streams, &size));
		/* It takes a frame's last byte only once it has given all of that frame. */
		for (ZSTD_inBuffer in = { streams->in, size, 0 }; in.pos < in.size;) {
			ZSTD_outBuffer out = { streams->out, BLOCK, 0 };
			wanted = ZSTD_decompressStream(stream, &out, &in);
			if (ZSTD_isError(wanted))
				return error_new(ERROR_INVALID, "its zstd data is damaged: %s",
						 ZSTD_getErrorName(wanted));
			TRY(give(streams, out.pos));
		}
	}
	return wanted ? cut_short() : NULL;
}

struct error *file_unpack(enum file_kind kind, struct unpacking *job)
{
	_cleanup_free_ struct streams *streams = calloc(1, sizeof(*streams));
	struct stat about;
	TRY_ALLOC(streams);
	streams->job = job;
	streams->total = fstat(job->from, &about) == 0 ? (uint64_t)about.st_size : 0;
	TRY(kind == FILE_GZIP ? gunzip(streams) : unzstd(streams));
	return ftruncate(job->to, (off_t)streams->written) < 0 ? error_os(errno, "unpacking it") : NULL;
}
