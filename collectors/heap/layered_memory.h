/*
 * A process's memory as a stack of files. The lowest is often /proc/PID/mem, and those above it hold saved
 * ranges, which hide what lies below. Since it is only descriptors and numbers, the walker can hand it to
 * the layout reader, and both then read the same bytes.
 */
#pragma once

#include "base/memory_reader.h"
#include "base/vector.h"
#include "heap/memory_extent.h"

enum { MAX_MEMORY_LAYERS = 16 };

struct memory_layer {
	int fd;
	struct memory_extent *extents; /* sorted and disjoint */
	size_t extent_count;
	const char *mapped; /* the whole file, or NULL */
	size_t mapped_size;
};

/* Any number of threads may read it, while none changes it. */
struct layered_memory {
	struct memory_reader reader;
	struct memory_layer layers[MAX_MEMORY_LAYERS]; /* the lowest first */
	size_t layer_count;
};

/* With no layers yet. */
struct layered_memory layered_memory_empty(void);
/* Leaves it empty. Accepts the zero value. */
void layered_memory_close(struct layered_memory *memory);

/*
 * Adds a layer on top. The descriptor is duplicated. The extents are copied, and may come in any order and
 * overlap. With none, the file's offsets are addresses.
 */
struct error *layered_memory_push(struct layered_memory *memory, int fd, const struct memory_extent *extents,
				  size_t count);

/* Likewise, for a file that holds the ranges one after another. With no ranges it adds nothing. */
struct error *layered_memory_push_packed(struct layered_memory *memory, int fd,
					 const struct heap_range *ranges, size_t count);

/* Lets the top layer be viewed in place, if that can be had. Its file must be sealed against shrinking. */
void layered_memory_map_top(struct layered_memory *memory);
/* Frees the saved pages of a range in every layer but the lowest. They must not be read again. */
void layered_memory_discard(const struct layered_memory *memory, struct heap_range range);

/* A layer in the making. */
struct saved_memory {
	int fd;
	uint64_t size;
	VECTOR(struct memory_extent) extents;
};

#define SAVED_MEMORY_INIT ((struct saved_memory){ .fd = -1 })
void saved_memory_deinit(struct saved_memory *saved);

/* Saves whole pages until one cannot be read or stored or, if so asked, is blank. Returns their bytes. */
uint64_t saved_memory_add(struct saved_memory *saved, const struct memory_reader *from,
			  struct heap_range range, bool until_blank);

/* Does nothing if nothing was saved. */
struct error *layered_memory_push_saved(struct layered_memory *memory, const struct saved_memory *saved);
