/* Reads the tracker's ledger from outside the target. All of it is the target's to forge, and is checked. */
#pragma once

#include "base/arena.h"
#include "base/memory_reader.h"
#include "model/unmanaged.h"
#include "process/maps.h"
#include "unmanaged/ledger.h"

/* The first mapping of the tracker's library, or NULL. */
const struct mapping *ledger_library(const struct maps *maps);

/* False unless a tracker of this version is loaded. `ret->self` is the ledger's address. */
bool ledger_find(const struct maps *maps, const struct memory_reader *memory, struct ledger *ret);
bool ledger_is_recording(const struct ledger *ledger);
bool ledger_read_shards(const struct ledger *ledger, const struct memory_reader *memory,
			struct ledger_shard ret[LEDGER_SHARDS]);

/*
 * Tells whether malloc holds an address as free. The tracker misses a free through a pointer that is older
 * than the recording, as that of a P/Invoke that had already run, and such a block must not read as a leak.
 */
struct freed_memory {
	bool (*holds)(const void *context, uint64_t address);
	const void *context;
};

/*
 * The recording's figures, in `arena`; they may borrow paths from `maps`. NULL if its tables cannot be read.
 */
struct error *ledger_read(const struct ledger *ledger, const struct maps *maps,
			  const struct memory_reader *memory, const struct freed_memory *freed,
			  struct arena *arena, struct unmanaged **ret);
