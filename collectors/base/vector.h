/*
 * The growable array. The zero value is empty. Growing returns false when memory runs out, and
 * leaves the vector as it was: `TRY_ALLOC(vector_push(&ranges, (struct range){ 1, 2 }));`
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define VECTOR(type)                                                                                         \
	struct {                                                                                             \
		__typeof__(type) *items;                                                                     \
		size_t count, capacity;                                                                      \
	}

/* Takes any vector. */
void vector_deinit(void *vector);
#define _cleanup_vector_ __attribute__((cleanup(vector_deinit)))

__attribute__((warn_unused_result)) bool vector_grow(void *vector, size_t wanted, size_t item_size);

/* Makes room for `wanted` items in all. */
#define vector_reserve(vector, wanted)                                                                       \
	((wanted) <= (vector)->capacity || vector_grow(vector, wanted, sizeof(*(vector)->items)))

#define vector_push(vector, ...)                                                                             \
	(vector_reserve(vector, (vector)->count + 1) &&                                                      \
	 ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, true))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Removes an item by moving the last one into its place. */
#define vector_remove_unordered(vector, index)                                                               \
	((vector)->items[index] = *vector_last(vector), (void)(vector)->count--)

#define vector_sort(vector, compare)                                                                         \
	((vector)->count ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)        \
			 : (void)0)

/* A copy of the items that the arena owns, or NULL when memory runs out. */
#define vector_to_arena(vector, arena)                                                                       \
	((__typeof__((vector)->items))arena_copy(arena, (vector)->items, (vector)->count,                    \
						 sizeof(*(vector)->items)))

/* `item` points at each item in turn. The vector must not grow meanwhile. */
#define vector_for_each(item, vector)                                                                        \
	for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                         \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)
