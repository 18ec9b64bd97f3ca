/* The parts of a .gcdump, as they lie in its bytes. */
#pragma once
#include <stdbool.h>

#include "base/arena.h"
#include "base/cursor.h"

struct gcdump_type {
	const char *name, *module; /* "" where there is none */
	uint32_t size;		   /* of a node that states none */
};

struct gcdump_file {
	struct gcdump_type *types;
	uint32_t type_count, node_count, root;
	struct cursor offsets, blob;
	uint64_t lowest_address;
	const char *process_name; /* may be "" */
	uint32_t pid;
	int64_t taken_at_ms; /* 0 if it does not say */
	bool sampled;
};

/* The result points into `bytes` and into `arena`. */
struct error *gcdump_file_parse(const void *bytes, size_t size, struct arena *arena, struct gcdump_file *ret);

struct gcdump_node {
	uint32_t index, type, size;
	uint32_t child_count; /* of those that are still to be read */
	struct cursor children;
};

/* Every index that these give has been checked. */
struct error *gcdump_file_node(const struct gcdump_file *file, uint32_t index, struct gcdump_node *ret);
struct error *gcdump_node_next_child(const struct gcdump_file *file, struct gcdump_node *node, uint32_t *ret);
