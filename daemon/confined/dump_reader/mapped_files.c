#include "dump_reader/mapped_files.h"

#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/util.h"
#include "heap/page_cache.h"
#include "heap/runtime/build.h"

#include <sys/stat.h>

enum { PAGE = 4096, HEADER_BYTES = 512 };
#define MAX_RESTORED_BYTES GIB
/* Files this large are read in place, for as long as layers are left. The copies need one, and the heap's
 * holes another. */
#define LARGE_FILE_BYTES (2 * MIB)
enum { SPARED_LAYERS = 2 };

/* A file's bytes, at the addresses of one of its mappings. Its last page is filled with zeros. */
struct mapped_view {
	struct memory_reader reader;
	struct memory_file file;
	const struct mapping *mapping;
};

static size_t read_mapped(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	const struct mapped_view *view = CONTAINER_OF(reader, struct mapped_view, reader);
	size_t done = view->file.reader.read(
		&view->file.reader, view->mapping->offset + (address - view->mapping->start), out, size);
	memset((char *)out + done, 0, size - done);
	return size;
}

#define for_each_mapping_of(mapping, core, wanted)                                                           \
	for (const struct mapping *(mapping) = (core)->files.items;                                          \
	     (mapping) < (core)->files.items + (core)->files.count; (mapping)++)                             \
		if (text_equal((mapping)->path, wanted))

/*
 * Whether this is the file that was mapped. Its header tells, if the dump has that. Else it must be as long
 * as its mappings, and older than the dump.
 */
static bool is_same_file(const struct reading *reading, const struct core_file *core,
			 const struct memory_reader *memory, const char *path, int fd)
{
	struct memory_file file = memory_file(fd);
	struct stat about;
	uint64_t end = 0;
	for_each_mapping_of(mapping, core, path)
	{
		char theirs[HEADER_BYTES], ours[HEADER_BYTES];
		if (!mapping->offset && memory_peek(memory, mapping->start, theirs, HEADER_BYTES) &&
		    theirs[0])
			return memory_peek(&file.reader, 0, ours, HEADER_BYTES) &&
			       !memcmp(ours, theirs, HEADER_BYTES);
		if (mapping->deleted)
			return false;
		end = MAX(end, mapping->offset + (mapping->end - mapping->start));
	}
	return fstat(fd, &about) == 0 && align_up((uint64_t)about.st_size, PAGE) == end &&
	       about.st_mtime <= reading->capture.taken_at_ms / 1000;
}

static struct error *copy_from(const struct core_file *core, const char *path, int fd,
			       struct saved_memory *saved)
{
	for_each_mapping_of(mapping, core, path)
	{
		_cleanup_vector_ gap_list gaps = { 0 };
		struct mapped_view view = { { .read = read_mapped }, memory_file(fd), mapping };
		TRY(core_file_find_gaps(core, (struct heap_range){ mapping->start, mapping->end }, &gaps));
		vector_for_each(gap, &gaps)
			if (saved->size + (gap->end - gap->start) <= MAX_RESTORED_BYTES)
				saved_memory_add(saved, &view.reader, *gap, false);
	}
	return NULL;
}

static struct error *add_as_layer(const struct core_file *core, const char *path, int fd, uint64_t file_size,
				  struct layered_memory *memory)
{
	_cleanup_vector_ VECTOR(struct memory_extent) extents = { 0 };
	for_each_mapping_of(mapping, core, path)
	{
		_cleanup_vector_ gap_list gaps = { 0 };
		TRY(core_file_find_gaps(core, (struct heap_range){ mapping->start, mapping->end }, &gaps));
		vector_for_each(gap, &gaps) {
			uint64_t offset = mapping->offset + (gap->start - mapping->start),
				 size = gap->end - gap->start,
				 in_file = MIN(size, subtract_or_zero(file_size, offset));
			TRY_ALLOC(vector_push(&extents,
					      (struct memory_extent){ gap->start, in_file, offset }) &&
				  vector_push(&extents,
					      (struct memory_extent){ gap->start + in_file, size - in_file,
								      EXTENT_ZEROS }));
		}
	}
	return extents.count ? layered_memory_push(memory, fd, extents.items, extents.count) : NULL;
}

static struct error *restore_from(const struct core_file *core, const char *path, int fd,
				  struct layered_memory *memory, struct saved_memory *saved)
{
	struct stat about;
	if (memory->layer_count + SPARED_LAYERS < MAX_MEMORY_LAYERS && fstat(fd, &about) == 0 &&
	    (uint64_t)about.st_size >= LARGE_FILE_BYTES)
		return add_as_layer(core, path, fd, (uint64_t)about.st_size, memory);
	return copy_from(core, path, fd, saved);
}

struct error *mapped_files_restore(const struct reading *reading, const struct core_file *core,
				   struct layered_memory *memory, size_t *ret_used, const char **ret_lacking)
{
	_cleanup_(saved_memory_deinit) struct saved_memory saved = SAVED_MEMORY_INIT;
	_cleanup_intern_ struct intern tried = { 0 };
	for (const struct mapping *mapping = core->files.items;
	     mapping < core->files.items + core->files.count; mapping++) {
		_cleanup_vector_ gap_list gaps = { 0 };
		_cleanup_message_ struct message candidates = { 0 };
		size_t count = tried.keys.count, at = 0;
		if (!text_ends_with(mapping->path, ".dll") &&
		    !text_equal(mapping_file_name(mapping), RUNTIME_FILE_NAME))
			continue;
		TRY(core_file_find_gaps(core, (struct heap_range){ mapping->start, mapping->end }, &gaps));
		TRY_ALLOC(!gaps.count || intern_string(&tried, mapping->path));
		if (tried.keys.count == count)
			continue;
		TRY(reading_ask(DUMP_MAPPED_FILE, &assembly_path_record,
				&(struct assembly_path){ mapping->path }, &candidates));
		while (at < candidates.fd_count &&
		       !is_same_file(reading, core, &memory->reader, mapping->path, candidates.fds[at]))
			at++;
		if (at == candidates.fd_count) {
			*ret_lacking = *ret_lacking ?: mapping->path;
			continue;
		}
		TRY(restore_from(core, mapping->path, candidates.fds[at], memory, &saved));
		++*ret_used;
	}
	return layered_memory_push_saved(memory, &saved);
}
