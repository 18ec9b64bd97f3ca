/* Runs the heap reader inside a test, under its sanitizers, on a target that stays stopped meanwhile. */
#pragma once

#include "base/arena.h"
#include "model/assemblies.h"
#include "model/graph.h"

#include <sys/types.h>

/* As loaded back from a snapshot file. */
struct test_heap {
	struct arena arena;
	const struct heap *heap;
	const struct loh_fragments *fragments;
	const struct types *types;
	const struct assemblies *assemblies;
	const struct graph *graph;
	int readers_started;
	const char *gaps; /* what could not be named, or "" */
};

struct test_heap_options {
	bool kill_layout_reader; /* once, after the layout is read */
	int failing_restarts;	 /* how many of its successors die before they answer */
};

/* Replaces what `ret` held, which may be the zero value. Free it with arena_deinit. */
void test_heap_read(pid_t pid, struct test_heap_options options, struct test_heap *ret);
/* Likewise by the `events` method, with a session buffer of this size. */
struct error *test_heap_dump(pid_t pid, uint32_t buffer_mb, struct test_heap *ret);
/* Loads the heap's sections from a snapshot file, likewise. */
void test_heap_load(int fd, struct test_heap *ret);

/* Fails the test if there is none. */
const struct type *test_heap_type(const struct test_heap *heap, const char *name);
/* The first live object of a type. Fails the test if there is none. */
uint32_t test_heap_object(const struct test_heap *heap, const char *type_name);
/* Checks the live objects of each type in a line of "TYPE=COUNT ...". */
void test_heap_expect_counts(const struct test_heap *heap, const char *line);
