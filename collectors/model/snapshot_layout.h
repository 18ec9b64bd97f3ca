/* What the snapshot file's reader and writer share. */
#pragma once

#include "model/snapshot_file.h"

#define SNAPSHOT_MAGIC "heapwatch\r\n\x1a"
/* Past this, a section is refused unread. A graph takes about ten bytes an object. */
#define SNAPSHOT_MAX_SECTION_BYTES (16 * GIB)

struct file_header {
	char magic[12];
	uint32_t version;
};

/* A zstd frame follows. The file ends with a header that has no name and no frame. */
struct section_header {
	char name[SECTION_NAME_SIZE];
	uint64_t size, stored_size;
	uint64_t checksum; /* XXH3 of the frame */
	uint64_t header_checksum;
};

uint64_t snapshot_checksum(const void *bytes, size_t size);

static inline uint64_t section_header_checksum(const struct section_header *header)
{
	return snapshot_checksum(header, offsetof(struct section_header, header_checksum));
}

/* A section's header and checked frame; the caller frees the frame. */
struct error *snapshot_file_read_frame(const struct snapshot_file *file, const char *name,
				       struct section_header *ret_header, void **ret_frame);
