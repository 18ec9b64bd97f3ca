/*
 * Learning which pages a running process writes, by userfaultfd's asynchronous write protection. The kernel
 * itself lifts a page's protection at its first write, so the process never waits for us. If we die, the
 * watch ends.
 */
#pragma once

#include "heap/memory_extent.h"
#include "process/pagemap_scan.h"
#include "tracer/sleeper.h"

struct write_watch {
	int faults, pagemap;
};

#define WRITE_WATCH_INIT ((struct write_watch){ -1, -1 })

/* The reasons against it that show without stopping anything, besides those against injection. */
struct error *write_watch_probe(const struct process *process);
/* ERROR_UNSUPPORTED where the kernel or the process's filters do not allow it. Nothing is watched yet. */
struct error *write_watch_open(struct write_watch *watch, const struct sleeper_terms *terms);
void write_watch_close(struct write_watch *watch);

/* A mapping that is made or moved afterwards is not watched. Fails only if someone else watches the range. */
struct error *write_watch_add(const struct write_watch *watch, struct heap_range range);
/* Makes its pages writable again. The process can map no memory meanwhile, so keep the range short. */
void write_watch_remove(const struct write_watch *watch, struct heap_range range);
bool write_watch_covers(const struct write_watch *watch, uint64_t page);

/*
 * Lists the pages that are in memory or in swap, from `range->start` on, which it advances. One that is
 * SCAN_WATCHED and not SCAN_WRITTEN is as it was when it was last protected. With `protect`, it lists watched
 * pages only, and protects each as it does so. Only with `of_file`, which is slower, does it tell SCAN_FILE.
 * Gives the number of runs, or -1.
 */
int write_watch_scan(const struct write_watch *watch, struct heap_range *range, bool protect, bool of_file,
		     struct scan_run *runs, size_t capacity);
