/* The `memory` section: the totals of a process's address space. It is small, and every snapshot has it. */
#pragma once

#include "base/unknown.h"
#include "model/process.h"
#include "model/section.h"

enum memory_category {
	CATEGORY_MANAGED_HEAP,
	CATEGORY_HEAP,
	CATEGORY_IMAGE,
	CATEGORY_MAPPED_FILE,
	CATEGORY_SHAREABLE,
	CATEGORY_STACK,
	CATEGORY_PROFILER_HEAP,
	CATEGORY_OTHER,
	CATEGORY_COUNT
};

/* What memory is used for. Each use belongs to one category. These numbers are stored. */
enum memory_use {
	USE_GEN0,
	USE_GEN1,
	USE_GEN2,
	USE_LOH,
	USE_POH,
	USE_FROZEN,
	USE_GC_EMPTY, /* in the GC's range, but in no region that holds objects */
	USE_GC_HEAP,  /* in the GC's range, when its regions are unknown */
	USE_GC_BOOKKEEPING,
	USE_RUNTIME_DATA, /* handle tables and the runtime's other reservations */
	USE_LOADER_HEAP,
	USE_JIT_CODE,
	USE_MALLOC,
	USE_NATIVE_IMAGE,
	USE_ASSEMBLY,
	USE_MAPPED_FILE,
	USE_SHARED,
	USE_STACK,
	USE_PROFILER,
	USE_DEVICE,
	USE_OTHER,
	USE_COUNT
};

struct memory_figures {
	uint64_t resident_bytes;
	uint64_t committed_bytes; /* accessible, touched or not */
	uint64_t reserved_bytes;  /* inaccessible, and the main stack's room to grow */
	uint64_t repeated_bytes;  /* of the resident ones: a page's second and later mappings */
};

/*
 * glibc's malloc. The figures are UNKNOWN, and `reason` says why, for another allocator or an unknown layout.
 */
struct malloc_figures {
	uint64_t arenas;
	uint64_t in_use_bytes; /* mallinfo2's uordblks + hblkhd */
	uint64_t free_bytes;   /* fordblks */
	uint64_t free_resident_bytes;
	uint64_t trimmable_bytes; /* of those, the whole pages, which malloc_trim() could give back */
	uint64_t mapped_bytes;	  /* hblkhd: large blocks, each a mapping of its own */
	const char *reason;	  /* also set when the figures are known but approximate */
};

struct memory {
	uint64_t resident_bytes;  /* the kernel's RSS, which the categories add up to */
	uint64_t private_bytes;	  /* of those, the ones that no file or other process could hold */
	uint64_t anonymous_bytes; /* of those, the kernel's RssAnon */
	uint64_t committed_bytes;
	uint64_t swap_bytes;
	uint64_t hugetlb_bytes; /* which RSS leaves out */
	/* Shared memory that is resident, counting each page once. The runtime keeps its code in some. */
	uint64_t shared_memory_bytes;
	/* Of the GC's object heaps and empty regions. UNKNOWN where no GC was found. */
	uint64_t gc_resident_bytes;
	struct memory_figures categories[CATEGORY_COUNT];
	struct memory_figures uses[USE_COUNT];
	struct malloc_figures malloc;
	struct container_memory container;
};

extern const struct section_type memory_section;

/* "managed_heap", "heap"... */
const char *memory_category_name(enum memory_category category);
/* "Managed Heap", "Heap"... */
const char *memory_category_label(enum memory_category category);
enum memory_category memory_use_category(enum memory_use use);
