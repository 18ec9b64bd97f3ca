/*
 * The EventPipe sessions that heapwatch may open. A caller names a kind and never a provider or a
 * keyword, so that what can be asked of a target is fixed in one table.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct error;
struct process;

enum session_kind {
	/* These run until they are stopped. */
	SESSION_GC,	     /* a few events for each GC */
	SESSION_MOVEMENT,    /* GC, and the ranges that survive or move; adds a pause to background GCs */
	SESSION_ALLOCATIONS, /* movement, allocation samples with stacks, and code as it is loaded */
	SESSION_EXACT, /* the same with every allocation; works only on a runtime that has not started */
	/* These end by themselves: read the stream to its end, and stop nothing. */
	SESSION_COLLECT,   /* forces a full blocking GC (two on .NET 8 and 9); watch it through SESSION_GC */
	SESSION_RUNDOWN,   /* lists modules, compiled methods and their IL maps */
	SESSION_HEAP_DUMP, /* forces a GC and walks the heap: generation ranges, types, roots, nodes, edges */
	SESSION_NUDGE,	   /* puts an event into every open session, and clears what a stopped one left on */
	SESSION_KIND_COUNT,
};

#define SESSION_MAX_BUFFER_MB 16384

struct session {
	int fd;	     /* the NetTrace stream, shut for writing; the caller closes it */
	uint64_t id; /* the runtime's name for the session */
};

bool session_ends_by_itself(enum session_kind kind);

/*
 * Starts a session. `buffer_mb` bounds the memory that events may take inside the target; 0 picks the
 * kind's own. Returns once the runtime has answered, which for a kind that forces a GC is after it.
 */
struct error *session_start(const struct process *target, enum session_kind kind, uint32_t buffer_mb,
			    struct session *ret);

/* Asks the runtime to end a session, without waiting: the end of its stream says when it has. */
struct error *session_stop(const struct process *target, uint64_t id);
