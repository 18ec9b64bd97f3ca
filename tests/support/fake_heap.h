/* A small process image with real method tables and a real heap, for tests that damage it. */
#pragma once

#include "heap/walk/walk.h"

enum { FAKE_HEAP_WORDS = 512, FAKE_HEAP_NODES = 8 };
#define FAKE_HEAP_START UINT64_C(0x7f0000000000)

/* A list of FAKE_HEAP_NODES nodes that an array holds, a string, a free object and one dead node. */
void fake_heap_build(uint64_t image[FAKE_HEAP_WORDS]);

/*
 * Walks an image, whatever its bytes. What succeeds must be a valid graph, or this aborts. Deinit `walk`
 * either way.
 */
struct error *fake_heap_walk(const uint64_t image[FAKE_HEAP_WORDS], struct walk *walk);

/* For heaps of a test's own. */

/*
 * Writes a method table at word `at` of an image that lies at FAKE_HEAP_START, and takes from 3 words before
 * it to 10 after. `references` is the size of the one run of them, less the object's.
 */
void fake_heap_add_type(uint64_t *image, size_t at, uint32_t flags, uint32_t size, uint64_t offset,
			int64_t references);

/* Every step after the layout, which `walk` has. What succeeds must be a valid graph, or this aborts. */
struct error *fake_heap_read(const struct memory_reader *memory, const struct layout_runtime *runtime,
			     struct walk *walk);
