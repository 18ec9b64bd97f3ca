/* Telling a file by its content, and unpacking it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum file_kind { FILE_SNAPSHOT, FILE_CORE, FILE_GCDUMP, FILE_GZIP, FILE_ZSTD };

/* Any other is ERROR_INVALID, which says what it is if that can be told. */
struct error *file_kind_of(int fd, enum file_kind *ret);

struct unpacking {
	int from, to; /* `to` is empty. Runs of zeros become holes in it */
	uint64_t max_bytes;
	struct error *(*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
	void *context;
	int64_t modified_at_ms; /* out: as a gzip file records it, else 0 */
};

/* `kind` is one of the last two. */
struct error *file_unpack(enum file_kind kind, struct unpacking *job);
