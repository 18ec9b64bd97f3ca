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
 * Until marking, an edge may also be NO_OBJECT, where it points at no object, or this, where it does not
 * count.
 */
#define EDGE_DROPPED (NO_OBJECT - 1)
/* Until marking, a flag of `states`: the object has a finalizer that is still to run. */
#define OBJECT_WANTS_FINALIZER 0x10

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
};

/* Empty, with every figure unknown. */
void heap_model_init(struct heap_model *model);
void heap_model_deinit(struct heap_model *model);

/*
 * Sets each object's state, and leaves only the roots and edges that the graph promises. ERROR_INCONSISTENT
 * if something that a static, a handle or the finalizer queue reaches has an edge to no object.
 */
struct error *heap_model_mark(struct heap_model *model);

/* After marking: sums up by type, segment and generation, and lists the LOH's fragments. */
struct error *heap_model_total(struct heap_model *model);

/*
 * After marking. `hashes` has one for each string of the graph, in order. The results come from `arena`, so
 * that this can run beside the totals.
 */
struct error *heap_model_find_duplicates(struct heap_model *model, const uint64_t *hashes, size_t count,
					 struct arena *arena);

struct error *heap_model_write(const struct heap_model *model, struct snapshot_writer *writer);
