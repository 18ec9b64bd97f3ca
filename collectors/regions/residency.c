#include "regions/residency.h"

#include <unistd.h>

#include "base/util.h"
#include "process/pagemap_scan.h"
#include "regions/scan.h"

enum { BATCH = 512 };

/* Each call holds the target's mmap lock, so keep it to a millisecond or so. */
enum { SCAN_PAGES_AT_ONCE = 1 << 17 };

bool pagemap_read(int fd, uint64_t first, uint64_t *entries, size_t count)
{
	size_t size = count * sizeof(*entries);
	return pread(fd, entries, size, (off_t)(first * sizeof(*entries))) == (ssize_t)size;
}

static bool add_run(struct residency *residency, uint64_t start, uint64_t end, bool file)
{
	return spans_append(&residency->resident, start, end) &&
	       (!file || spans_append(&residency->file, start, end));
}

/* Advances `*start` as far as the kernel lets it, which is nowhere on one without the ioctl. */
static struct error *scan_runs(int pagemap, uint64_t *start, uint64_t end, struct residency *residency)
{
	while (*start < end) {
		struct scan_run runs[BATCH];
		struct scan_request request = {
			.size = sizeof(request),
			.start = *start,
			.end = end,
			.runs = (uintptr_t)runs,
			.run_capacity = BATCH,
			.max_pages = SCAN_PAGES_AT_ONCE,
			.inverted = SCAN_ZERO_PAGE,
			.required = SCAN_PRESENT | SCAN_ZERO_PAGE,
			.returned = SCAN_PRESENT | SCAN_FILE,
		};
		int count = ioctl(pagemap, SCAN_IOCTL, &request);
		if (count < 0 || request.walk_end <= *start)
			break;
		for (int i = 0; i < count; i++)
			TRY_ALLOC(add_run(residency, runs[i].start, runs[i].end,
					  runs[i].categories & SCAN_FILE));
		*start = request.walk_end;
	}
	return NULL;
}

/* The one page of a "file" in anonymous memory is the huge zero page. */
static bool is_resident(const struct regions_source *source, const struct mapping *mapping, uint64_t entry)
{
	return (entry & PAGEMAP_PRESENT) && !((entry & PAGEMAP_FILE) && mapping_is_anonymous(mapping)) &&
	       (!source->zero_frame || (entry & PAGEMAP_FRAME) != source->zero_frame);
}

static struct error *read_entries(const struct regions_source *source, const struct mapping *mapping,
				  uint64_t start, struct residency *residency)
{
	uint64_t page = source->page_size, end = mapping->end;
	while (start < end) {
		uint64_t entries[8 * BATCH];
		size_t count = MIN(ARRAY_SIZE(entries), (end - start) / page);
		if (!count || !pagemap_read(source->pagemap_fd, start / page, entries, count))
			break;
		for (size_t i = 0; i < count; i++, start += page)
			if (is_resident(source, mapping, entries[i]))
				TRY_ALLOC(add_run(residency, start, start + page, entries[i] & PAGEMAP_FILE));
	}
	return NULL;
}

static struct error *read_mapping(const struct regions_source *source, const struct mapping *mapping,
				  enum residency_method method, struct residency *residency)
{
	uint64_t start = mapping->start, size = mapping->end - start;
	/* RSS leaves hugetlb pages out, but the page map shows them. */
	if (!mapping->resident_bytes && !mapping->hugetlb_bytes)
		return NULL;
	if (mapping->resident_bytes == size &&
	    (!mapping->anonymous_bytes || mapping->anonymous_bytes == size)) {
		TRY_ALLOC(add_run(residency, start, mapping->end, !mapping->anonymous_bytes));
		return NULL;
	}
	if (method == RESIDENCY_BEST)
		TRY(scan_runs(source->pagemap_fd, &start, mapping->end, residency));
	return read_entries(source, mapping, start, residency);
}

/* Resident pages of a file, by their place in it. Unlike frame numbers, that needs no privilege. */
struct extent {
	uint64_t device, inode, offset, size;
	uint64_t address;
};

typedef VECTOR(struct extent) extent_vector;

static bool same_file(const struct extent *a, const struct extent *b)
{
	return a->inode == b->inode && a->device == b->device;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;
	if (!same_file(a, b))
		return a->inode != b->inode ? COMPARE(a->inode, b->inode) : COMPARE(a->device, b->device);
	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->address, b->address);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(((const struct extent *)left)->address, ((const struct extent *)right)->address);
}

static bool list_extents(const struct maps *maps, const span_set *file, extent_vector *extents)
{
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		const struct span *span;
		for (uint64_t at = mapping->start;
		     mapping->inode && at < mapping->end && (span = spans_from(file, at)) &&
		     span->start < mapping->end;
		     at = span->end) {
			uint64_t start = MAX(at, span->start);
			struct extent extent = { mapping->device, mapping->inode,
						 mapping->offset + (start - mapping->start),
						 MIN(span->end, mapping->end) - start, start };
			if (!vector_push(extents, extent))
				return false;
		}
	}
	return true;
}

static struct error *find_repeats(const struct maps *maps, struct residency *residency)
{
	_cleanup_vector_ extent_vector extents = { 0 };
	TRY_ALLOC(list_extents(maps, &residency->file, &extents));
	vector_sort(&extents, compare_offsets);

	/* Cut each extent down to the part that earlier ones cover. */
	uint64_t covered = 0;
	for (size_t i = 0; i < extents.count; i++) {
		struct extent *extent = &extents.items[i];
		if (i && !same_file(extent, extent - 1))
			covered = 0;
		uint64_t end = extent->offset + extent->size;
		extent->size = MIN(extent->size, subtract_or_zero(covered, extent->offset));
		covered = MAX(covered, end);
	}

	vector_sort(&extents, compare_addresses);
	vector_for_each(extent, &extents)
		if (extent->size)
			TRY_ALLOC(spans_append(&residency->repeated, extent->address,
					       extent->address + extent->size));
	return NULL;
}

struct error *residency_read(const struct regions_source *source, enum residency_method method,
			     struct residency *ret)
{
	_cleanup_(residency_deinit) struct residency residency = { 0 };
	for (size_t i = 0; i < source->maps.count; i++)
		TRY(read_mapping(source, &source->maps.items[i], method, &residency));
	TRY(find_repeats(&source->maps, &residency));
	*ret = TAKE(residency, (struct residency){ 0 });
	return NULL;
}

void residency_deinit(struct residency *residency)
{
	vector_deinit(&residency->resident);
	vector_deinit(&residency->file);
	vector_deinit(&residency->repeated);
}

/* The end of the run of readable pages at `address`, which is `address` itself if there is none. */
static uint64_t readable_end(const struct resident_reader *reader, uint64_t address)
{
	const struct span *span = spans_from(reader->resident, address);
	if (span && span->start <= address)
		return span->end;

	/* The page may have come in since. */
	const struct regions_source *source = reader->source;
	const struct mapping *mapping = maps_find(&source->maps, address);
	uint64_t page = address / source->page_size, entry;
	if (mapping && (mapping->flags & (MAPPING_IO | MAPPING_PFN)))
		return address;
	bool present = pagemap_read(source->pagemap_fd, page, &entry, 1) && (entry & PAGEMAP_PRESENT);
	return present ? (page + 1) * source->page_size : address;
}

static size_t read_resident(const struct memory_reader *base, uint64_t address, void *out, size_t size)
{
	const struct resident_reader *reader = CONTAINER_OF(base, const struct resident_reader, reader);
	uint64_t end = address;
	for (uint64_t next; end - address < size && (next = readable_end(reader, end)) > end;)
		end = next;
	struct memory_file file = memory_file(reader->source->memory_fd);
	return file.reader.read(&file.reader, address, out, MIN(size, end - address));
}

struct resident_reader resident_reader(const struct regions_source *source, const span_set *resident)
{
	return (struct resident_reader){ { .read = read_resident }, source, resident };
}
