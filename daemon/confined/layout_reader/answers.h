/* How the layout reader answers each question of protocol.h. An answer's memory comes from `arena`. */
#pragma once

#include "base/vector.h"
#include "heap/layout/protocol.h"
#include "layout_reader/dac.h"

/* A foreign list is never followed further than this. */
enum { MAX_LIST_LENGTH = 1 << 22 };

/* Moves a vector's items into an answer. False when memory runs out. */
#define answer_list(vector, arena, items, item_count)                                                        \
	((item_count) = (vector)->count, (items) = vector_to_arena(vector, arena))

/* gc_heap.c */
struct layout_gc_state answer_gc_state(struct dac *dac);
struct error *answer_heap(struct dac *dac, struct arena *arena, struct layout_heap *ret);
/* The runtime's own Thread objects, of threads that have not ended. */
struct error *list_threads(struct dac *dac, address_list *out);

/* stack_frames.c */
struct error *answer_frames(struct dac *dac, const struct layout_request *request, struct arena *arena,
			    struct managed_threads *ret);
/* stack_references.c */
struct error *answer_stacks(struct dac *dac, const struct layout_request *request, struct arena *arena,
			    struct layout_stacks *ret);

/* handles.c: that part of the heap's answer. */
struct error *answer_handles(struct dac *dac, struct arena *arena, struct layout_heap *ret);

/* statics.c */
struct error *answer_statics(struct dac *dac, struct arena *arena, struct layout_statics *ret);

/* type_fields.c */
struct error *answer_types(struct dac *dac, const struct layout_request *request, struct arena *arena,
			   struct layout_types *ret);

/* loaded_types.c */
struct error *answer_classes(struct dac *dac, struct arena *arena, struct loaded_classes *ret);

/* value_types.c */
struct error *answer_value_types(struct dac *dac, const struct layout_request *request, struct arena *arena,
				 struct value_types *ret);
/* assemblies.c */
struct error *answer_assemblies(struct dac *dac, struct arena *arena, struct layout_assemblies *ret);
/* One for each assembly, the core library's first. */
struct error *list_modules(struct dac *dac, address_list *out);

/* native_heaps.c */
struct error *answer_memory(struct dac *dac, struct arena *arena, struct runtime_memory *ret);
struct error *answer_collectible(struct dac *dac, struct arena *arena, struct runtime_memory *ret);
/* What a loader allocator has reserved, or UNKNOWN. */
uint64_t loader_allocator_bytes(struct dac *dac, uint64_t allocator);
