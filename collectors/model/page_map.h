/* The system page map: a symbol for every page of some processes. */
#pragma once

#include "base/record.h"

#define PAGE_SYMBOLS "-CcRrDEpSHWPd"

enum { PAGE_SYMBOL_COUNT = sizeof(PAGE_SYMBOLS) - 1, PAGE_LINE_BYTES = 64 << 10 };

/* What each symbol means, in the order of PAGE_SYMBOLS. */
extern const char *const page_symbol_meanings[PAGE_SYMBOL_COUNT];

struct page_line {
	uint32_t pid;
	uint32_t component; /* an index into the map's */
	uint64_t base;
	uint64_t page_count;
	bool folded;	   /* all its pages have one symbol, which `pages` gives once */
	const char *pages; /* a space where nothing is mapped */
};

struct page_module {
	const char *path;
	uint64_t start, end;
};

struct page_total {
	uint64_t pages;
};

struct page_process {
	uint32_t pid;
	const char *name;
	struct page_total totals[PAGE_SYMBOL_COUNT];
	uint64_t swapped_pages; /* shown as '-', but left out of its total */
	uint64_t line_count;	/* the map's lines are those of each process in turn */
	struct page_module *modules;
	size_t module_count;
};

struct page_map {
	int64_t taken_at_ms;
	uint64_t page_size;
	bool duplicates_known;
	struct page_process *processes;
	size_t process_count;
	struct page_line *lines;
	size_t line_count;
	const char **components; /* raw bytes */
	size_t component_count;
	const char **notes;
	size_t note_count;
};

extern const struct record_type page_map_record;

/* Decodes a map from a process that may have been misled, and checks its indexes. */
struct error *page_map_decode(struct cursor *in, struct arena *arena, struct page_map *ret);

/* The totals of all its processes, as one that has no pid. */
struct page_process page_map_total(const struct page_map *map);
