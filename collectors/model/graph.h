/*
 * Every object of a snapshot, garbage too, in address order, and the references between them. An
 * object's id is its index. A live object refers only to live ones, and garbage has no edges.
 *
 * Each static field is a root of its own: the arrays in which the runtime stores statics keep only
 * the edges of slots that have no name.
 */
#pragma once

#include "model/types.h"

#define NO_OBJECT UINT32_MAX

/* The first kind of root, in this order, that reaches an object. */
enum object_state {
	OBJECT_GARBAGE,
	OBJECT_ROOTED,	   /* statics, handles and frozen objects */
	OBJECT_FINALIZING, /* the finalizer queue */
	OBJECT_ON_STACK,   /* a word in a stack or a register, which may be stale */
	OBJECT_STATE_MASK = 3,
	OBJECT_PINNED = 4, /* a flag: a handle pins it */
};

/* Slots that stand for no field. */
enum {
	SLOT_UNKNOWN = 0xfffd,
	SLOT_DEPENDENT_HANDLE = 0xfffe, /* from a handle's key to its value */
	SLOT_LOADER_ALLOCATOR = 0xffff, /* from an object to what keeps its collectible type loaded */
};

/* The better an explanation, the earlier. */
enum root_kind {
	ROOT_STATIC,
	ROOT_THREAD_STATIC,
	ROOT_STRONG_HANDLE,
	ROOT_PINNED_HANDLE,
	ROOT_FROZEN, /* a literal or the like, which the GC never frees; listed only where nothing above
			reaches it */
	ROOT_FINALIZER_QUEUE,
	ROOT_STACK, /* listed only where no other kind reaches the object */
	ROOT_KIND_COUNT
};

/* "static", "thread_static", "strong_handle", "pinned_handle", "frozen", "finalizer_queue", "stack" */
extern const char *const root_kind_names[ROOT_KIND_COUNT];

struct root {
	uint32_t object;
	uint32_t kind;	 /* enum root_kind */
	uint32_t thread; /* of a thread static or a stack, its id as the target sees it; else 0 */
	/*
	 * "Shop.Cache.orders", or a stack's thread name. NULL for handles, and for storage that has no name.
	 */
	const char *name;
};

/* Objects that lie together in one generation. It spans less than 32 GiB. */
struct graph_segment {
	uint64_t start, size_bytes;
	uint64_t free_bytes;
	uint32_t first_object;
	uint32_t generation; /* enum generation */
	uint32_t pinned_objects;
};

/* Live strings of one value, found by a keyed hash that is not stored. */
struct duplicate_strings {
	uint64_t count, bytes_each;
	uint32_t *samples; /* some of the objects, evenly spread */
	size_t sample_count;
};

/* Only the code that builds or stores a graph touches its columns. All else uses the functions below. */
struct graph {
	size_t object_count;
	struct packed types;   /* below `type_count` */
	struct packed words;   /* its size, in units of 8 bytes */
	struct packed offsets; /* from its segment's start, in words */
	uint8_t *states;       /* enum object_state */

	/* The edges of object i are first_edges[i] up to first_edges[i + 1]. */
	struct packed first_edges;
	size_t first_edge_count;  /* object_count + 1 */
	uint32_t *edges;	  /* the object referred to */
	struct packed edge_slots; /* see type_field_name */
	size_t edge_count;

	struct graph_segment *segments; /* in address order */
	size_t segment_count;
	struct root *roots; /* by kind; an object may have several */
	size_t root_count;
	struct duplicate_strings *duplicates; /* those that waste most, in that order */
	size_t duplicate_count;
	uint32_t type_count;
	bool places_unknown; /* its addresses and generations are made up, and must not be shown */
};

extern const struct section_type graph_section;

/* Sections are validated one by one: call this before using a graph's type ids on `types`. */
struct error *graph_check_types(const struct graph *graph, const struct types *types);

static inline enum object_state graph_state(const struct graph *graph, uint32_t object)
{
	return graph->states[object] & OBJECT_STATE_MASK;
}

static inline bool graph_is_live(const struct graph *graph, uint32_t object)
{
	return graph_state(graph, object) != OBJECT_GARBAGE;
}

static inline uint64_t graph_bytes(const struct graph *graph, uint32_t object)
{
	return 8 * (uint64_t)packed_get(&graph->words, object);
}

static inline uint32_t graph_type(const struct graph *graph, uint32_t object)
{
	return packed_get(&graph->types, object);
}

/* For a pass over many objects in order: their types, and their sizes in units of 8 bytes. */
#define graph_read_types(graph) ((struct packed_reader){ .packed = &(graph)->types })
#define graph_read_words(graph) ((struct packed_reader){ .packed = &(graph)->words })

static inline bool graph_is_pinned(const struct graph *graph, uint32_t object)
{
	return graph->states[object] & OBJECT_PINNED;
}

/* An object's edges are numbered from its first edge up to, and without, its end edge. */
static inline uint32_t graph_first_edge(const struct graph *graph, uint32_t object)
{
	return packed_get(&graph->first_edges, object);
}

static inline uint32_t graph_end_edge(const struct graph *graph, uint32_t object)
{
	return packed_get(&graph->first_edges, (size_t)object + 1);
}

/* The object referred to. */
static inline uint32_t graph_edge_target(const struct graph *graph, uint32_t edge)
{
	return graph->edges[edge];
}

/* See type_field_name. */
static inline uint16_t graph_edge_slot(const struct graph *graph, uint32_t edge)
{
	return (uint16_t)packed_get(&graph->edge_slots, edge);
}

/* Both at once, for a search. */
struct edge_range {
	uint32_t first, end;
};

static inline struct edge_range graph_edges(const struct graph *graph, uint32_t object)
{
	struct edge_range range;
	packed_get_pair(&graph->first_edges, object, &range.first, &range.end);
	return range;
}

static inline uint32_t graph_start_edges(const struct graph *graph, uint32_t object, uint32_t *ret_end)
{
	struct edge_range range = graph_edges(graph, object);
	*ret_end = range.end;
	return range.first;
}

#define for_each_edge(edge, graph, object)                                                                   \
	for (uint32_t edge##_end, (edge) = graph_start_edges(graph, object, &edge##_end);                    \
	     (edge) < edge##_end; (edge)++)

/* For searches that jump all over the heap: asks the processor for an object's range of edges, and about
 * where they lie. */
static inline void graph_prefetch_edges(const struct graph *graph, uint32_t object)
{
	const struct packed_block *block = &graph->first_edges.blocks[object / PACKED_BLOCK];
	packed_prefetch(&graph->first_edges, object);
	__builtin_prefetch(
		&graph->edges[block->least + (uint64_t)subtract_or_zero(block[1].least, block->least) *
						     (object % PACKED_BLOCK) / PACKED_BLOCK]);
}

/* Searches mostly take edges in the order of their numbers. This is where one that follows soon will lead. */
static inline uint32_t graph_target_ahead(const struct graph *graph, uint32_t edge, uint32_t distance)
{
	return graph->edges[graph->edge_count - edge > distance ? edge + distance : edge];
}

/* From its segment's start, in words. */
static inline uint32_t graph_offset(const struct graph *graph, uint32_t object)
{
	return packed_get(&graph->offsets, object);
}

/* The address of an object that lies in `segment`. */
static inline uint64_t graph_address_in(const struct graph *graph, const struct graph_segment *segment,
					uint32_t object)
{
	return segment->start + 8 * (uint64_t)graph_offset(graph, object);
}

/* These three search the segments. */
const struct graph_segment *graph_segment_of(const struct graph *graph, uint32_t object);
uint64_t graph_address(const struct graph *graph, uint32_t object);
enum generation graph_generation(const struct graph *graph, uint32_t object);

/* One past a segment's last object. */
static inline uint32_t graph_segment_end(const struct graph *graph, const struct graph_segment *segment)
{
	return segment + 1 < graph->segments + graph->segment_count ? segment[1].first_object
								    : (uint32_t)graph->object_count;
}

/* The object whose bytes include `address`, or NO_OBJECT. */
uint32_t graph_object_containing(const struct graph *graph, uint64_t address);
