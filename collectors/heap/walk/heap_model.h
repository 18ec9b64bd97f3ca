/* The heap's sections while they are being made, and the steps that every capture method shares. */
#pragma once

#include "base/vector.h"
#include "model/assemblies.h"
#include "model/counts.h"
#include "model/graph.h"
#include "model/loaded_classes.h"
#include "model/managed_threads.h"

#include <inttypes.h>

struct snapshot_writer;

/*
 * Until the model is settled, an edge may also be NO_OBJECT, where it points at no object, or this, where it
 * does not count.
 */
#define EDGE_DROPPED (NO_OBJECT - 1)

/* Flags of `states` that are gone once the model is settled. */
enum {
	OBJECT_WANTS_FINALIZER = 0x10,	/* its class has one, which has not been suppressed */
	OBJECT_AWAITS_FINALIZER = 0x20, /* garbage that a finalizer will see */
	OBJECT_IS_LEAF = 0x40,		/* known to have no edge, which saves looking */
};

/* The name of a type that has none, from its method table. */
#define UNNAMED_TYPE_PREFIX "<unnamed type at "
#define UNNAMED_TYPE UNNAMED_TYPE_PREFIX "0x%" PRIx64 ">"

struct heap_model {
	struct arena arena;
	struct heap heap;
	struct loh_fragments fragments;
	struct types types;
	struct assemblies assemblies;
	struct graph graph;
	struct loaded_classes loaded_classes; /* none where they could not be listed */
	struct counts counts;
	struct managed_threads threads; /* these two stay zero where the source has no memory */
	VECTOR(struct root) roots;	/* in any order; marking picks the graph's from them */
	VECTOR(uint32_t) finalizable;	/* the objects whose finalizer is still to run */
};

/* Empty, with every figure unknown. */
void heap_model_init(struct heap_model *model);
void heap_model_deinit(struct heap_model *model);

/* Clears every other bit of every object's state. */
void heap_model_keep_states(struct heap_model *model, uint8_t bits);

/*
 * Sets each object's state, and leaves only the roots that the graph promises. ERROR_INCONSISTENT
 * if something that a static, a handle or the finalizer queue reaches has an edge to no object.
 */
struct error *heap_model_mark(struct heap_model *model);

/* One for each string of the graph, in order. NULL where the source has no text. */
struct string_hashes {
	uint64_t *items;
	size_t count;
};

/*
 * After marking: leaves only the edges that the graph promises, sums up by type, segment and generation, and
 * lists duplicate strings and the LOH's fragments.
 */
struct error *heap_model_settle(struct heap_model *model, struct string_hashes strings);

/* Two of its parts, which run side by side. Their results come from `arena`. */
struct error *heap_model_drop_edges(struct heap_model *model, struct arena *arena);
struct error *heap_model_find_duplicates(struct heap_model *model, struct string_hashes strings,
					 struct arena *arena);

struct error *heap_model_write(const struct heap_model *model, struct snapshot_writer *writer);
