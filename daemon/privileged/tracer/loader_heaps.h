/*
 * The runtime keeps its types in a shared mapping, so that it can map code twice. A clone does not freeze
 * that, and its tables soon point at things that the image lacks. So it is copied in the pause, and the image
 * then gets the copy as private memory in its place.
 */
#pragma once

#include "base/vector.h"
#include "process/maps.h"
#include "tracer/copy.h"
#include "tracer/inject.h"

struct loader_heaps {
	VECTOR(struct heap_range) ranges; /* as they lie in the copy; those that touch are joined */
};

bool is_loader_heap(const struct mapping *mapping);
uint64_t loader_heaps_size(const struct maps *maps);

/* Call it in the pause in which the image is cloned, with one of the stopped threads. */
struct error *loader_heaps_copy(struct loader_heaps *heaps, const struct process *process, pid_t tid,
				struct copy *copy);

struct error *loader_heaps_install(const struct loader_heaps *heaps, const struct copy *copy,
				   const struct injector *injector, struct tracee *image);
