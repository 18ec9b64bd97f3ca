/* What the streams of a heap dump said, in the order in which they said it. */
#pragma once

#include "diagnostics/nettrace.h"
#include "heap/events/heap_dump.h"
#include "heap/walk/walk.h"

struct dump_node {
	uint64_t address;
	uint32_t words, type;
	uint32_t first_edge;
};

struct dump_type {
	uint64_t id, module;
	uint32_t token, flags;
	const char *name;    /* as the runtime gives it; NULL if it never did */
	const char *outer;   /* of a nested type, "Shop.Cart+", once it is known */
	uint64_t *arguments; /* type ids; an array's is its element */
	size_t argument_count;
};

struct dump_module {
	uint64_t id, assembly;
	const char *path;
};

struct heap_dump {
	struct heap_dump_host host;
	struct walk walk;
	struct heap_dump_timing timing;
	uint64_t suspended_at_ns;
	bool complete; /* the GC that walked has ended; a later walk is ignored */

	VECTOR(struct runtime_range) ranges;
	VECTOR(struct dump_node) nodes;
	address_list edges;
	uint64_t promised_edges;
	VECTOR(struct root_address) statics;
	VECTOR(struct dump_type) types;
	struct map type_indexes;

	VECTOR(struct dump_module) modules;
	VECTOR(struct assembly) assemblies;
	struct map assembly_indexes;
};

/* dump_events.c: handlers for nettrace_read_all, whose context is the dump. */
struct error *dump_handle_event(void *context, const struct nettrace_event *event);
struct error *dump_handle_rundown(void *context, const struct nettrace_event *event);

/* dump_graph.c: puts the nodes in address order, and resolves edges and roots. */
struct error *dump_build_graph(struct heap_dump *dump);

/* dump_types.c */
struct error *dump_build_types(struct heap_dump *dump);
