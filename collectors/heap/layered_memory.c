#include "heap/layered_memory.h"

#include "base/cleanup.h"
#include "base/io.h"
#include "base/util.h"
#include "heap/page_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { PAGE = 4096, SAVE_CHUNK = 32 * PAGE };

/* The first extent that ends after an address, or the end of them all. */
static const struct memory_extent *extent_from(const struct memory_layer *layer, uint64_t address)
{
	size_t low = 0, high = layer->extent_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (layer->extents[middle].address + layer->extents[middle].size <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return layer->extents + low;
}

/* The highest layer that holds the address, or NULL. `*size` is cut to what lies together there, and in no
 * higher one. */
static const struct memory_layer *locate(const struct layered_memory *memory, uint64_t address, size_t *size,
					 uint64_t *ret_offset)
{
	for (size_t i = memory->layer_count; i--;) {
		const struct memory_layer *layer = &memory->layers[i];
		const struct memory_extent *extent = extent_from(layer, address);
		if (extent == layer->extents + layer->extent_count)
			continue;
		if (extent->address > address) {
			*size = MIN(*size, extent->address - address);
			continue;
		}
		uint64_t skipped = address - extent->address;
		*size = MIN(*size, extent->size - skipped);
		*ret_offset = extent->offset + skipped;
		return layer;
	}
	return NULL;
}

static size_t read_from_one_layer(const struct layered_memory *memory, uint64_t address, void *out,
				  size_t size)
{
	uint64_t offset = 0;
	const struct memory_layer *layer = locate(memory, address, &size, &offset);
	if (!layer)
		return 0;
	if (offset >= EXTENT_ZEROS) {
		memset(out, 0, size);
		return size;
	}
	struct memory_file file = memory_file(layer->fd);
	return file.reader.read(&file.reader, offset, out, size);
}

static const void *layered_view(const struct memory_reader *reader, uint64_t address, size_t *ret_size)
{
	uint64_t offset = 0;
	size_t size = SIZE_MAX;
	const struct memory_layer *layer =
		locate(CONTAINER_OF(reader, struct layered_memory, reader), address, &size, &offset);
	if (!layer || offset >= layer->mapped_size)
		return NULL;
	*ret_size = MIN(size, layer->mapped_size - offset);
	return layer->mapped + offset;
}

static size_t layered_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	const struct layered_memory *memory = CONTAINER_OF(reader, struct layered_memory, reader);
	size_t done = 0;
	for (size_t part = 1; done < size && part; done += part)
		part = read_from_one_layer(memory, address + done, (char *)out + done, size - done);
	return done;
}

struct layered_memory layered_memory_empty(void)
{
	return (struct layered_memory){ .reader = { layered_read, layered_view } };
}

void layered_memory_close(struct layered_memory *memory)
{
	for (size_t i = 0; i < memory->layer_count; i++) {
		if (memory->layers[i].mapped)
			munmap((void *)memory->layers[i].mapped, memory->layers[i].mapped_size);
		close(memory->layers[i].fd);
		free(memory->layers[i].extents);
	}
	*memory = layered_memory_empty();
}

static int compare_extents(const void *a, const void *b)
{
	return COMPARE(((const struct memory_extent *)a)->address,
		       ((const struct memory_extent *)b)->address);
}

/* Of two that overlap, the one that starts later gives way. Returns how many are left. */
static size_t make_disjoint(struct memory_extent *extents, size_t count)
{
	size_t kept = 0;
	uint64_t end = 0;
	qsort(extents, count, sizeof(*extents), compare_extents);
	for (size_t i = 0; i < count; i++) {
		struct memory_extent extent = extents[i];
		uint64_t size = MIN(extent.size, UINT64_MAX - extent.address),
			 hidden = subtract_or_zero(end, extent.address);
		if (hidden >= size)
			continue;
		extents[kept++] = (struct memory_extent){ extent.address + hidden, size - hidden,
							  extent.offset + hidden };
		end = extent.address + size;
	}
	return kept;
}

struct error *layered_memory_push(struct layered_memory *memory, int fd, const struct memory_extent *extents,
				  size_t count)
{
	static const struct memory_extent everything = { .size = INT64_MAX };
	if (memory->layer_count == MAX_MEMORY_LAYERS)
		return error_new(ERROR_LIMIT, "memory can have at most %d layers", MAX_MEMORY_LAYERS);
	if (!count) {
		extents = &everything;
		count = 1;
	}
	_cleanup_free_ struct memory_extent *copy = calloc(count, sizeof(*copy));
	TRY_ALLOC(copy);
	count = make_disjoint(memcpy(copy, extents, count * sizeof(*copy)), count);
	int kept_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (kept_fd < 0)
		return error_os(errno, "keeping the target's memory open");
	memory->layers[memory->layer_count++] =
		(struct memory_layer){ kept_fd, TAKE_PTR(copy), count, NULL, 0 };
	return NULL;
}

struct error *layered_memory_push_packed(struct layered_memory *memory, int fd,
					 const struct heap_range *ranges, size_t count)
{
	if (!count)
		return NULL;
	_cleanup_free_ struct memory_extent *extents = calloc(count, sizeof(*extents));
	TRY_ALLOC(extents);
	for (uint64_t i = 0, offset = 0; i < count; offset += extents[i++].size)
		extents[i] =
			(struct memory_extent){ ranges[i].start, ranges[i].end - ranges[i].start, offset };
	return layered_memory_push(memory, fd, extents, count);
}

void layered_memory_map_top(struct layered_memory *memory)
{
	struct memory_layer *layer = &memory->layers[memory->layer_count - 1];
	struct stat file;
	if (fstat(layer->fd, &file) == 0 &&
	    (layer->mapped = io_map_for_huge_pages(layer->fd, (size_t)file.st_size, PROT_READ)))
		layer->mapped_size = (size_t)file.st_size;
}

void layered_memory_discard(const struct layered_memory *memory, struct heap_range range)
{
	for (size_t i = 1; i < memory->layer_count; i++) {
		const struct memory_layer *layer = &memory->layers[i];
		for (const struct memory_extent *extent = extent_from(layer, range.start);
		     extent < layer->extents + layer->extent_count && extent->address < range.end; extent++) {
			uint64_t from = subtract_or_zero(range.start, extent->address),
				 to = MIN(range.end - extent->address, extent->size);
			if (extent->offset < EXTENT_MISSING)
				fallocate(layer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					  (off_t)(extent->offset + from), (off_t)(to - from));
		}
	}
}

void saved_memory_deinit(struct saved_memory *saved)
{
	closep(&saved->fd);
	vector_deinit(&saved->extents);
}

static bool is_blank(const char *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

uint64_t saved_memory_add(struct saved_memory *saved, const struct memory_reader *from,
			  struct heap_range range, bool until_blank)
{
	struct rlimit file_size;
	if (saved->fd < 0)
		saved->fd = memfd_create("heapwatch-saved", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (getrlimit(RLIMIT_FSIZE, &file_size) < 0 ||
	    !vector_reserve(&saved->extents, saved->extents.count + 1))
		return 0;
	struct memory_extent extent = { .address = align_down(range.start, PAGE), .offset = saved->size };
	char bytes[SAVE_CHUNK];
	for (uint64_t at = extent.address; at < range.end; at = extent.address + extent.size) {
		size_t size = until_blank ? PAGE : MIN(align_up(range.end, PAGE) - at, sizeof(bytes));
		/* Writing past a limit on file size is fatal. */
		if (saved->size + size > file_size.rlim_cur || !memory_peek(from, at, bytes, size) ||
		    (until_blank && is_blank(bytes, size)) ||
		    pwrite(saved->fd, bytes, size, (off_t)saved->size) != (ssize_t)size)
			break;
		saved->size += size;
		extent.size += size;
	}
	if (extent.size)
		saved->extents.items[saved->extents.count++] = extent;
	return extent.size;
}

struct error *layered_memory_push_saved(struct layered_memory *memory, const struct saved_memory *saved)
{
	if (!saved->extents.count)
		return NULL;
	/* The layout reader gets the file, and must not be able to take memory by growing it. */
	if (fcntl(saved->fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return error_os(errno, "sealing saved memory");
	return layered_memory_push(memory, saved->fd, saved->extents.items, saved->extents.count);
}
