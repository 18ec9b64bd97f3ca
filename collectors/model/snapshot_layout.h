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

/* One or more zstd frames follow. The file ends with a header that has no name and no frame. */
struct section_header {
	char name[SECTION_NAME_SIZE];
	uint64_t size, stored_size;
	uint64_t checksum; /* XXH3 of the frames */
	uint64_t header_checksum;
};

/* Where a section lies: its header at `offset`, then its frame. The descriptor is the open file's. */
struct section_place {
	int fd;
	uint64_t offset;
	struct section_header header;
};

uint64_t snapshot_checksum(const void *bytes, size_t size);

static inline uint64_t section_header_checksum(const struct section_header *header)
{
	return snapshot_checksum(header, offsetof(struct section_header, header_checksum));
}

/* A section's header and checked frame; the caller frees the frame. */
struct error *snapshot_file_read_frame(const struct snapshot_file *file, const char *name,
				       struct section_header *ret_header, void **ret_frame);

struct error *snapshot_file_locate(const struct snapshot_file *file, const char *name,
				   struct section_place *ret);

struct file_header snapshot_file_header(void);
struct section_header snapshot_file_end(size_t section_count);
/* Appends a section as it is stored: its header, then its frame. */
struct error *snapshot_section_encode(const struct section_type *type, const void *value, struct buffer *out);
