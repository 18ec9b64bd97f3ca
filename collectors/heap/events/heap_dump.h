/*
 * The `events` method: the runtime collects, walks its own heap and streams what it finds. It needs no
 * DAC and no ptrace, but the target stands still for the whole walk, and holds the stream in its memory.
 *
 *   create  read(SESSION_HEAP_DUMP)  read_assemblies(SESSION_RUNDOWN)  finish  write
 *
 * It gives no field names, base types, load contexts or duplicate strings, and its GC leaves no garbage.
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "heap/heap_reader.h"

struct heap_dump;

struct heap_dump_estimate {
	uint64_t pause_ns;
	uint64_t target_bytes; /* that the stream is likely to take inside the target */
	uint64_t walker_bytes;
	uint32_t buffer_mb; /* for the session: more than it is likely to need, so lower it to fit the
			       headroom */
};

/* From the size of the managed heap or, where that is not known, the target's anonymous resident memory. */
struct heap_dump_estimate heap_dump_estimate(uint64_t heap_bytes);

struct heap_dump_host {
	void *context;
	/*
	 * Optional. Opens an assembly's file for reading, by its path in the target: events omit the outer
	 * types of nested ones.
	 */
	struct error *(*open_assembly)(void *context, const char *path, int *ret_fd);
	/* Only its environment is used. Optional. */
	const struct heap_reader_host *settings;
};

struct heap_dump_timing {
	uint64_t frozen_at_ns; /* on our CLOCK_MONOTONIC: after the GC, while the heap was walked */
	uint64_t pause_ns;     /* as the runtime reported it; UNKNOWN if it did not */
};

struct error *heap_dump_create(const struct heap_dump_host *host, struct heap_dump **ret);
void heap_dump_destroy(struct heap_dump *dump);
DEFINE_CLEANUP(struct heap_dump *, heap_dump_destroy)

/* Reads a session's stream to its end. ERROR_LIMIT if events were lost: a part of a graph is never kept. */
struct error *heap_dump_read(struct heap_dump *dump, int stream_fd, int64_t clock_offset_ns,
			     struct heap_dump_timing *ret);
struct error *heap_dump_read_assemblies(struct heap_dump *dump, int stream_fd, int64_t clock_offset_ns);

struct error *heap_dump_finish(struct heap_dump *dump);
/* The runtime sends a type's name only once for as long as any session asks for types. */
size_t heap_dump_unnamed_types(const struct heap_dump *dump);
/* Adds the same sections as heap_reader_write. */
struct error *heap_dump_write(const struct heap_dump *dump, struct snapshot_writer *writer);
