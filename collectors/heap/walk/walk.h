/*
 * One pass over the heap's bytes, in address order, gives every object and its references. References
 * are kept as places until a bitmap of object starts can turn each into an id without a search.
 */
#pragma once

#include "heap/layout/client.h"
#include "heap/walk/count_reader.h"
#include "heap/walk/heap_model.h"
#include "heap/walk/shapes.h"
#include "model/graph_builder.h"

#define MAX_GRAPH_ITEMS ((uint64_t)EDGE_DROPPED - 1)

#define LOADER_ALLOCATOR_TYPE "System.Reflection.LoaderAllocator"
#define APP_CONTEXT_STATIC "System.AppContext.s_dataStore"

/*
 * A place numbers a word of the heap, with the segments laid end to end. In a heap under 32 GiB it takes 32
 * bits. These two stand for no word, and resolve to NO_OBJECT and EDGE_DROPPED.
 */
enum { PLACE_OUTSIDE, PLACE_DROPPED };

/* Which of 32 places start an object, and the first such object. */
struct start_bits {
	uint32_t bits, first_object;
};

/* A root whose object is still an address. */
struct root_address {
	uint64_t address;
	uint64_t slot; /* of a static: where in the runtime's array it is stored */
	uint32_t kind, thread;
	const char *name;
};

/* A dependent handle's key and value. */
struct address_pair {
	uint64_t from, to;
};

/* One thread's part of `stack_words`. */
struct stack {
	const char *name;
	uint32_t tid;
	bool parked; /* outside managed code */
	uint64_t ip, sp, fp;
	struct layout_span span;
	uint64_t hash;
	size_t first_word, word_count;
};

struct walk {
	struct heap_model model;
	struct arena arena; /* for all that the model does not need */
	struct layout_heap layout;
	struct shapes shapes;

	struct graph_builder builder; /* of the model's graph */
	uint64_t heap_bytes;
	uint64_t *first_places;	 /* for each segment */
	uint32_t *segment_hints; /* by some bits of an address */
	struct start_bits *starts;
	uint8_t *edge_high_bits;   /* until edges are resolved, of places that need over 32 bits; NULL if none
				      does */
	struct arena string_arena; /* outlives `arena` */
	struct string_hashes strings;
	struct count_reader counts;
	uint32_t tuning;
	uint64_t max_bytes; /* the most memory that the walk may come to need; 0 for no limit */

	VECTOR(struct root_address) roots;
	VECTOR(struct address_pair) dependents; /* sorted */
	VECTOR(struct stack) stacks;
	address_list stack_words, finalizable;
	VECTOR(struct layout_type) learnt;    /* in the order asked */
	struct map learnt_indexes;	      /* by method table */
	VECTOR(struct layout_type) described; /* by type; a base size of 0 means that it has been unloaded */
	bool lacks_statics, lacks_struct_fields; /* the layout reader died on them */
};

void walk_init(struct walk *walk);
void walk_deinit(struct walk *walk);

/* segments.c */

/* Checks and sorts the segments and allocation contexts of `layout`, and gives the graph its segments. */
struct error *walk_plan(struct walk *walk);
struct error *walk_reserve_columns(struct walk *walk, size_t objects, size_t edges);

/* The segment that holds an address, or NULL. */
const struct graph_segment *walk_segment_at(const struct walk *walk, uint64_t address);

/* Those of one segment are noted in address order. */
static inline void walk_note_start(struct start_bits *starts, uint64_t place, uint32_t object)
{
	struct start_bits *group = &starts[place / 32];
	group->first_object = group->bits ? group->first_object : object;
	group->bits |= (uint32_t)1 << place % 32;
}

/* Gives edges of the graph their places. One to address 0 is dropped. Any number of threads may do this at
 * once. */
void walk_place_edges(const struct walk *walk, size_t first, const uint64_t *addresses, size_t count);
/* Once the objects are scanned: the one that starts at an address, or NO_OBJECT. */
uint32_t walk_object_at(const struct walk *walk, uint64_t address);
void walk_resolve_edges(struct walk *walk);

/* objects.c */

/* A segment whose objects, numbered from the first up to the end, have their types, sizes and addresses. */
struct scanned_segment {
	const struct graph_segment *segment;
	uint32_t first_object, end_object;
};

/* Work that trails the scan on a thread of its own. It has the walk's arenas and roots to itself meanwhile.
 */
struct scan_follower {
	struct error *(*begin)(struct scan_follower *follower);
	struct error *(*follow)(struct scan_follower *follower,
				struct scanned_segment scanned); /* in order */
};

/* Fills the graph's columns. `shapes` and `dependents` must be ready. `follower` may be NULL. */
struct error *walk_scan_objects(struct walk *walk, const struct memory_reader *heap,
				const struct heap_reader_host *host, struct scan_follower *follower);

/* roots.c */

/* At the frozen instant. */
struct error *walk_read_roots(struct walk *walk, const struct memory_reader *memory);
/* Appends the words of a range that point into the heap, and gives a hash of all its words. */
struct error *walk_gather_words(const struct walk *walk, const struct memory_reader *memory,
				struct layout_span span, address_list *out, uint64_t *ret_hash);
/* Sets the value of each key, a handle, to what it held at the frozen instant. */
void walk_look_up_handles(const struct walk *walk, struct map *handles);
/* Before any segment is released. */
struct error *walk_read_statics(struct walk *walk, const struct memory_reader *heap,
				const struct layout_statics *statics);
/* Once the objects are scanned: drops those whose slot lies in no object[], as the runtime's all do. */
void walk_check_statics(struct walk *walk);

/* stack_roots.c */

/* At the frozen instant. */
struct error *walk_read_stacks(struct walk *walk, const struct heap_source *source);
/* As soon after it as may be. */
struct error *walk_refine_stacks(struct walk *walk, struct layout_client *client);
/* Whether a stack is still as it was at the frozen instant. */
bool walk_stack_is_unchanged(const struct walk *walk, const struct memory_reader *memory,
			     const struct stack *stack);

/* thread_frames.c */

/* Gives the model its threads. */
struct error *walk_list_frames(struct walk *walk, struct layout_client *client);

/* type_details.c */

/* Asks the layout reader about those of the types, and of their bases, that are not known yet. */
struct error *walk_learn_types(struct walk *walk, struct layout_client *client, const uint64_t *method_tables,
			       size_t count);
/* NULL unless it has been learnt. Valid until more are. */
const struct layout_type *walk_type_details(const struct walk *walk, uint64_t method_table);
/* Once the objects are scanned: names their types, and lists assemblies and load contexts. */
struct error *walk_describe(struct walk *walk, struct layout_client *client,
			    const struct memory_reader *heap);
/* NULL if the type has none of that name. */
const struct layout_field *layout_find_field(const struct layout_type *type, const char *name);
/* Where a field is in an object, or in each element of an array; else UINT32_MAX. */
uint32_t walk_field_offset(const struct walk *walk, uint32_t object, const char *name);
/* The word in an object's field, or 0 if it has none of that name. */
uint64_t walk_read_field(const struct walk *walk, const struct memory_reader *heap, uint32_t object,
			 const char *name);
/*
 * The start of a string object as UTF-8, in `arena`; NULL if it is no string. For the runtime's own facts
 * only.
 */
const char *walk_read_string(const struct walk *walk, const struct memory_reader *heap, uint64_t address,
			     struct arena *arena);

/* load_contexts.c */

struct error *walk_list_load_contexts(struct walk *walk, const struct memory_reader *heap,
				      const struct layout_assemblies *found);

/* gc_facts.c */

/* After walk_describe. */
void walk_read_gc_facts(struct walk *walk, const struct memory_reader *heap,
			const struct layout_client *client, const struct runtime_memory *memory);

/* finish.c */

/* After the edges: hands `roots` and `stacks` to the model. */
struct error *walk_resolve_roots(struct walk *walk);
/* Resolves edges and roots, marks and totals. Reads no target memory, and frees all but the model. */
struct error *walk_finish(struct walk *walk);
