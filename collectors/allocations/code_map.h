/*
 * Which compiled method lies at an address, from a rundown and from the runtime's events as code comes and
 * goes.
 */
#pragma once

#include "allocations/metadata.h"
#include "base/intern.h"
#include "diagnostics/nettrace.h"

#define NO_CODE UINT32_MAX

/* Past this, further methods stay unnamed. */
#define CODE_MAP_MAX_BYTES ((size_t)96 << 20)

struct code_module {
	const char *path; /* a bare name if it was not loaded from a file; NULL until its event comes */
	bool has_pdb_id;
	uint8_t pdb_id[PDB_ID_SIZE];
};

struct il_mapping {
	uint32_t native_offset;
	int32_t il_offset; /* negative for a prolog, an epilog, or code of no statement */
};

/* One compilation of a method. */
struct code {
	uint64_t start, method_id;
	uint32_t size, module, token;
	bool optimized;
	bool unloaded;
	const char *name;
	const struct il_mapping *mappings; /* as the runtime listed them; precompiled code has none */
	uint32_t mapping_count;
};

struct code_link {
	uint32_t code, next;
};

/* The zero value is empty. Indexes stay valid, for unloaded code too. */
struct code_map {
	VECTOR(struct code_module) modules;
	VECTOR(struct code) codes;

	struct map modules_by_id;
	struct map pages; /* to a list in `links` of the code that touches the page, newest first; plus one */
	VECTOR(struct code_link) links;
	struct map loaded_by_thread; /* the code whose map a thread is about to send */
	struct buffer listed_map;    /* the payload of a rundown's map, which comes before its method */
	struct intern names;
	struct arena arena;
};

void code_map_deinit(struct code_map *map);

/* Ignores the events that it has no use for. */
struct error *code_map_event(struct code_map *map, const struct nettrace_event *event);

/* The index of the module with the runtime's id, even if nothing else is known of it yet. */
struct error *code_map_module(struct code_map *map, uint64_t id, uint32_t *ret);

/* The index of the code that is loaded at an address, or NO_CODE. */
uint32_t code_map_find(struct code_map *map, uint64_t address);
