/* What heapwatch itself has put into the process: the tracker's tables. images.c claims its library. */
#include "regions/scan.h"
#include "unmanaged/reader.h"

struct error *profiler_claim(struct regions_scan *scan)
{
	/* These pages are ours, so they are read whether or not they are resident. */
	struct memory_file file = memory_file(scan->source->memory_fd);
	struct ledger ledger;
	struct ledger_shard shards[LEDGER_SHARDS];
	if (!ledger_find(scan->maps, &file.reader, &ledger) ||
	    !ledger_read_shards(&ledger, &file.reader, shards))
		return NULL;

	for (const struct ledger_shard *shard = shards; shard < shards + LEDGER_SHARDS; shard++)
		if (shard->table)
			TRY(scan_claim(scan, shard->table, shard->table + shard->table_bytes, USE_PROFILER,
				       "heapwatch's table of unmanaged blocks"));
	scan->is_recorded = ledger_is_recording(&ledger);
	return scan_commit(scan);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct free_chunk *a = left, *b = right;
	return COMPARE(a->end, b->end);
}

static bool is_freed(const void *context, uint64_t address)
{
	const struct regions_scan *scan = context;
	const struct free_chunk *chunk =
		FIRST_ENDING_ABOVE(scan->free_chunks.items, scan->free_chunks.count, address);
	if (chunk && chunk->start <= address)
		return true;
	/* It went back to the system, unless it is newer than the maps. */
	char byte;
	struct memory_file file = memory_file(scan->source->memory_fd);
	return !maps_find(scan->maps, address) && file.reader.read(&file.reader, address, &byte, 1) != 1;
}

struct error *profiler_read_recording(struct regions_scan *scan)
{
	struct memory_file file = memory_file(scan->source->memory_fd);
	struct ledger ledger;
	if (!scan->is_recorded || !ledger_find(scan->maps, &file.reader, &ledger) ||
	    !ledger_is_recording(&ledger))
		return NULL;
	vector_sort(&scan->free_chunks, compare_chunks);
	return ledger_read(&ledger, scan->maps, &file.reader, &(struct freed_memory){ is_freed, scan },
			   &scan->arena, &scan->unmanaged);
}
