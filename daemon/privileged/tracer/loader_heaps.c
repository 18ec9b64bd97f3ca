#include "tracer/loader_heaps.h"

#include <string.h>
#include <sys/uio.h>

#include "tracer/deadline.h"

bool is_loader_heap(const struct mapping *mapping)
{
	return mapping->shared && mapping->readable && mapping->writable &&
	       !strcmp(mapping->path, "/memfd:doublemapper");
}

uint64_t loader_heaps_size(const struct maps *maps)
{
	uint64_t bytes = 0;
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++)
		bytes += is_loader_heap(mapping) ? mapping->end - mapping->start : 0;
	return bytes;
}

struct error *loader_heaps_copy(struct loader_heaps *heaps, const struct process *process, pid_t tid,
				struct copy *copy)
{
	_cleanup_maps_ struct maps maps = { 0 };
	TRY(maps_read(process, MAPS_RANGES, &maps));
	for (const struct mapping *mapping = maps.items; mapping < maps.items + maps.count; mapping++) {
		if (!is_loader_heap(mapping))
			continue;
		if (heaps->ranges.count && vector_last(&heaps->ranges)->end == mapping->start)
			vector_last(&heaps->ranges)->end = mapping->end;
		else
			TRY_ALLOC(vector_push(&heaps->ranges,
					      (struct heap_range){ mapping->start, mapping->end }));
	}
	return copy_fill(copy, tid, heaps->ranges.items, heaps->ranges.count);
}

struct error *loader_heaps_install(const struct loader_heaps *heaps, const struct copy *copy,
				   const struct injector *injector, struct tracee *image)
{
	char *bytes = copy->bytes;
	for (size_t i = 0; i < heaps->ranges.count; i++) {
		struct heap_range range = heaps->ranges.items[i];
		size_t size = range.end - range.start;
		if (deadline_has_passed())
			return error_new(ERROR_UNSUPPORTED, "its image was given too little processor time");
		/* Until this has succeeded, a write there would reach the target. */
		TRY(inject_map_private(injector, image, range.start, size));
		struct iovec local = { bytes, size }, remote = { (void *)(uintptr_t)range.start, size };
		if (process_vm_writev(image->tid, &local, 1, &remote, 1, 0) != (ssize_t)size)
			return error_new(ERROR_UNSUPPORTED, "its types could not be written into the image");
		bytes += size;
	}
	return NULL;
}
