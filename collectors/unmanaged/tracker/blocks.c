/*
 * Live blocks by address. Those with no shadow (shadows.c) go in linear-probing tables, each with its own
 * lock and its own counters. An address picks its shard by its 256 KiB neighbourhood, so threads that work in
 * different arenas seldom share a cache line.
 */
#include <string.h>

#include "unmanaged/tracker/tracker.h"

enum { NEIGHBOURHOOD_BITS = 18, SHARD_BITS = 6, SPARSE_BELOW_BYTES = 64 << 10 };

_Static_assert(1 << SHARD_BITS == LEDGER_SHARDS, "the hash must cover the shards");
_Static_assert(sizeof(struct block) == 16 && LEDGER_STACKS <= 1 << 12, "a block must hold its fields");

static uint64_t total_table_bytes;

static unsigned shard_of(uintptr_t address)
{
	return (address >> NEIGHBOURHOOD_BITS) * GOLDEN_RATIO >> (64 - SHARD_BITS);
}

/* The product's top bits spread neighbouring addresses evenly. */
static size_t home_of(uintptr_t address, size_t capacity)
{
	return ((address >> 4) * GOLDEN_RATIO >> 32) * capacity >> 32;
}

static size_t capacity_of(const struct ledger_shard *shard)
{
	return shard->table_bytes / sizeof(struct block);
}

/*
 * A small table is kept sparse, since each collision costs a mispredicted branch. A large one must save
 * memory.
 */
static size_t limit_of(const struct ledger_shard *shard)
{
	return shard->table_bytes < SPARSE_BELOW_BYTES ? capacity_of(shard) / 8 : capacity_of(shard) / 4 * 3;
}

/* The slot that holds the address, or the empty one where it belongs. */
static struct block *probe(struct block *table, size_t capacity, uintptr_t address)
{
	size_t i = home_of(address, capacity);
	while (table[i].address && table[i].address != address)
		i = (i + 1) & (capacity - 1);
	return &table[i];
}

static void count(unsigned shard, struct block block, int64_t sign)
{
	struct ledger_count *total = &ledger_tables.allocated[shard][block.module];
	total->bytes += sign * (int64_t)block.size;
	total->blocks += sign;
	if (block.stack)
		stacks_count(block.stack, sign * (int64_t)block.size, sign);
}

/* Locks a shard. One that a fork tore is emptied; its table is abandoned, as even its address is in doubt. */
static struct ledger_shard *take_shard(unsigned index)
{
	struct ledger_shard *shard = &ledger_tables.shards[index];
	if (!lock_take(index)) {
		*shard = (struct ledger_shard){ 0 };
		memset(ledger_tables.allocated[index], 0, sizeof(ledger_tables.allocated[index]));
		tracker_mark_partial(LEDGER_PARTIAL_FORK);
	}
	return shard;
}

bool blocks_reserve(size_t bytes)
{
	uint64_t total = __atomic_load_n(&total_table_bytes, __ATOMIC_RELAXED);
	while (total + bytes <= ledger.cap_bytes)
		if (__atomic_compare_exchange_n(&total_table_bytes, &total, total + bytes, true,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return true;
	return false;
}

static COLD bool grow(struct ledger_shard *shard)
{
	size_t bytes = shard->table ? 2 * shard->table_bytes : TRACKER_PAGE;
	size_t added = bytes - shard->table_bytes;
	if (!blocks_reserve(added))
		return false;

	struct block *table = system_map(bytes);
	if (!table) {
		__atomic_sub_fetch(&total_table_bytes, added, __ATOMIC_RELAXED);
		return false;
	}

	struct block *old = (struct block *)shard->table;
	for (size_t i = 0; i < capacity_of(shard); i++)
		if (old[i].address)
			*probe(table, bytes / sizeof(*table), old[i].address) = old[i];
	system_unmap(old, shard->table_bytes);
	shard->table = (uintptr_t)table;
	shard->table_bytes = bytes;
	return true;
}

/*
 * An address has come back while on record: it was freed through a pointer to free() older than the
 * recording.
 */
static void note_missed_free(void)
{
	if (!__atomic_load_n(&ledger.missed_frees, __ATOMIC_RELAXED))
		__atomic_store_n(&ledger.missed_frees, 1, __ATOMIC_RELAXED);
}

static void insert(unsigned index, struct ledger_shard *shard, struct block block)
{
	if (shard->used >= limit_of(shard) && !grow(shard)) {
		tracker_mark_partial(LEDGER_PARTIAL_CAP);
		return;
	}
	struct block *slot = probe((struct block *)shard->table, capacity_of(shard), block.address);
	if (slot->address) {
		count(index, *slot, -1);
		note_missed_free();
	} else {
		shard->used++;
	}
	*slot = block;
	count(index, block, 1);
}

static OUT_OF_LINE void add_to_shard(struct block block)
{
	unsigned index = shard_of(block.address);
	struct ledger_shard *shard = take_shard(index);
	if (tracker_recording())
		insert(index, shard, block);
	lock_release(index);
	shadows_note_block(block.address);
}

void blocks_add(struct block block)
{
	uint32_t *slot = shadows_slot(block.address);
	bool fits = slot && !block.stack && block.size == LEDGER_SLOT_SIZE(block.size);
	if (slot && *slot)
		note_missed_free();
	if (slot)
		*slot = fits ? LEDGER_SLOT(block.module, block.size) : 0;
	if (!fits)
		add_to_shard(block);
}

/* Empties a slot, and moves up the entries that probed past it. */
static void close_gap(struct block *table, size_t mask, size_t gap)
{
	for (size_t i = (gap + 1) & mask; table[i].address; i = (i + 1) & mask) {
		if (((i - home_of(table[i].address, mask + 1)) & mask) >= ((i - gap) & mask)) {
			table[gap] = table[i];
			gap = i;
		}
	}
	table[gap].address = 0;
}

static OUT_OF_LINE struct block remove_from_shard(uintptr_t address)
{
	unsigned index = shard_of(address);
	struct ledger_shard *shard = take_shard(index);
	struct block *table = (struct block *)shard->table;
	struct block found = { 0 };
	if (table) {
		struct block *slot = probe(table, capacity_of(shard), address);
		if (slot->address) {
			found = *slot;
			count(index, found, -1);
			shard->used--;
			close_gap(table, capacity_of(shard) - 1, (size_t)(slot - table));
		}
	}
	lock_release(index);
	return found;
}

struct block blocks_remove(uintptr_t address)
{
	uint32_t *slot = shadows_slot(address);
	uint32_t held = slot ? *slot : 0;
	if (!held)
		return remove_from_shard(address);
	*slot = 0;
	return (struct block){ address, LEDGER_SLOT_SIZE(held), LEDGER_SLOT_ROW(held), 0 };
}

void blocks_drop(void)
{
	for (unsigned i = 0; i < LEDGER_SHARDS; i++) {
		struct ledger_shard *shard = take_shard(i);
		struct ledger_shard old = *shard;
		*shard = (struct ledger_shard){ 0 };
		lock_release(i);
		system_unmap((void *)old.table, old.table_bytes);
	}
	total_table_bytes = 0;
}
