/* A small process image with real method tables and a real heap, for tests that damage it. */
#pragma once

#include "heap/walk/walk.h"

enum { FAKE_HEAP_WORDS = 512, FAKE_HEAP_NODES = 8 };

/* A list of FAKE_HEAP_NODES nodes that an array holds, a string, a free object and one dead node. */
void fake_heap_build(uint64_t image[FAKE_HEAP_WORDS]);

/*
 * Walks an image, whatever its bytes. What succeeds must be a valid graph, or this aborts. Deinit `walk`
 * either way.
 */
struct error *fake_heap_walk(const uint64_t image[FAKE_HEAP_WORDS], struct walk *walk);
