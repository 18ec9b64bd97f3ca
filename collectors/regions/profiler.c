/* What heapwatch itself has put into the process: the tracker's tables. images.c claims its library. */
#include "regions/scan.h"
#include "unmanaged/reader.h"

struct error *profiler_claim(struct regions_scan *scan, bool read_recording)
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
	if (read_recording && ledger_is_recording(&ledger))
		TRY(ledger_read(&ledger, scan->maps, &file.reader, &scan->arena, &scan->unmanaged));
	return scan_commit(scan);
}
