/* An ELF core dump's table of contents: which memory it has, its threads, and the files that were mapped. */
#pragma once

#include "base/arena.h"
#include "heap/layered_memory.h"
#include "heap/thread_state.h"
#include "process/maps.h"

struct core_file {
	struct memory_extent *extents; /* sorted, and not empty */
	size_t extent_count;
	struct thread_state *threads;
	size_t thread_count;
	struct maps files; /* only their ranges, offsets and paths. The arena owns them */
	uint32_t pid;
};

/* A file that is truncated, or of another architecture, is ERROR_INVALID. So is an ELF file that is no core.
 */
struct error *core_file_parse(const struct memory_reader *file, uint64_t size, struct arena *arena,
			      struct core_file *ret);

/* Appends the parts of a range that the dump lacks. */
typedef VECTOR(struct heap_range) gap_list;
struct error *core_file_find_gaps(const struct core_file *core, struct heap_range range, gap_list *out);
