/*
 * The region pass: what every page of a process is used for. It stops nothing, needs no symbols, and makes no
 * page of the target resident. Its only system calls are pread and one ioctl on the source's descriptors.
 *
 *   privileged    regions_source_gather, regions_source_send         (regions/source.h)
 *   confined      regions_source_receive, regions_scan_create        before the heap image is cloned
 *   confined      regions_scan_write                                 reads nothing more of the target
 */
#pragma once

#include "model/regions.h"
#include "regions/source.h"

struct regions_scan;
struct runtime_memory;
struct snapshot_writer;

/* Borrows `source`, which must outlive the scan. ERROR_GONE if the process ends meanwhile. */
struct error *regions_scan_create(const struct regions_source *source, struct regions_scan **ret);
void regions_scan_destroy(struct regions_scan *scan);
DEFINE_CLEANUP(struct regions_scan *, regions_scan_destroy)
#define _cleanup_regions_scan_ _cleanup_(regions_scan_destroyp)

struct address_space {
	struct memory memory;
	struct regions regions;
	struct modules modules;
};

/*
 * The result, which the scan owns. `runtime` is what the heap reader found, which divides the GC's range by
 * generation; it may be NULL.
 */
struct error *regions_scan_describe(struct regions_scan *scan, const struct runtime_memory *runtime,
				    struct address_space *ret);

/* Adds that result as the memory, regions and modules sections, and `unmanaged` if that is being recorded. */
struct error *regions_scan_write(struct regions_scan *scan, const struct runtime_memory *runtime,
				 struct snapshot_writer *writer);
