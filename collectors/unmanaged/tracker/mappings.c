/*
 * Live anonymous mappings, as disjoint ranges. They are kept highest first, the order in which Linux places
 * them.
 */
#include <string.h>

#include "unmanaged/tracker/tracker.h"

enum { MAX_MAPPINGS = 65536 }; /* the kernel's default limit for a process */

struct mapping {
	uintptr_t start, end;
	struct mapping_use use;
};

static struct mapping mappings[MAX_MAPPINGS] __attribute__((aligned(TRACKER_PAGE)));
static size_t mapping_count;
static bool any_reservation;

void mappings_lock(void)
{
	if (lock_take(LOCK_MAPPINGS))
		return;
	mapping_count = 0;
	memset(ledger_tables.mapped, 0, sizeof(ledger_tables.mapped));
	tracker_mark_partial(LEDGER_PARTIAL_FORK);
}

static uintptr_t end_of(uintptr_t start, size_t size)
{
	return (start + size + TRACKER_PAGE - 1) & ~(TRACKER_PAGE - 1);
}

/* The index of the first mapping that starts below `address`. */
static size_t first_below(uintptr_t address)
{
	size_t low = 0, high = mapping_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (mappings[middle].start < address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void count(const struct mapping *mapping, int64_t sign)
{
	if (mapping->use.state == MAPPING_RESERVED)
		return;
	struct owner owner = mapping->use.owner;
	int64_t bytes = sign * (int64_t)(mapping->end - mapping->start);
	ledger_tables.mapped[owner.module].bytes += bytes;
	ledger_tables.mapped[owner.module].blocks += sign;
	if (owner.stack)
		stacks_count(owner.stack, bytes, sign);
}

static struct mapping take(size_t at)
{
	struct mapping old = mappings[at];
	count(&old, -1);
	memmove(&mappings[at], &mappings[at + 1], (--mapping_count - at) * sizeof(old));
	return old;
}

/* A reservation that is committed page by page stays one entry. */
static bool continues(const struct mapping *low, const struct mapping *high)
{
	return low->end == high->start && low->use.state != MAPPING_ALLOCATED &&
	       low->use.state == high->use.state && low->use.owner.module == high->use.owner.module &&
	       low->use.owner.stack == high->use.owner.stack;
}

static void insert(struct mapping mapping)
{
	size_t at = first_below(mapping.end);
	if (at < mapping_count && continues(&mappings[at], &mapping))
		mapping.start = take(at).start;
	if (at && continues(&mapping, &mappings[at - 1]))
		mapping.end = take(--at).end;
	if (mapping_count == MAX_MAPPINGS) {
		tracker_mark_partial(LEDGER_PARTIAL_CAP);
		return;
	}
	memmove(&mappings[at + 1], &mappings[at], (mapping_count++ - at) * sizeof(mapping));
	mappings[at] = mapping;
	count(&mapping, 1);
}

void mappings_add(uintptr_t start, size_t size, struct mapping_use use)
{
	if (!tracker_recording())
		return;
	if (use.state == MAPPING_RESERVED) {
		__atomic_store_n(&any_reservation, true, __ATOMIC_RELAXED);
		stacks_pin(use.owner.stack);
	}
	insert((struct mapping){ start, end_of(start, size), use });
}

bool mappings_any_reservation(void)
{
	return __atomic_load_n(&any_reservation, __ATOMIC_RELAXED);
}

void mappings_remove(uintptr_t start, size_t size)
{
	uintptr_t end = end_of(start, size);
	for (size_t at; (at = first_below(end)) < mapping_count && mappings[at].end > start;) {
		struct mapping old = take(at);
		if (old.end > end)
			insert((struct mapping){ end, old.end, old.use });
		if (old.start < start)
			insert((struct mapping){ old.start, start, old.use });
	}
}

void mappings_protect(uintptr_t start, size_t size, bool accessible)
{
	enum mapping_state from = accessible ? MAPPING_RESERVED : MAPPING_COMMITTED;
	uintptr_t end = end_of(start, size);
	for (size_t at; end > start && (at = first_below(end)) < mapping_count && mappings[at].end > start;) {
		struct mapping piece = mappings[at];
		piece.end = piece.end < end ? piece.end : end;
		end = piece.start = piece.start > start ? piece.start : start;
		if (piece.use.state != from)
			continue;
		piece.use.state = accessible ? MAPPING_COMMITTED : MAPPING_RESERVED;
		mappings_remove(piece.start, piece.end - piece.start);
		insert(piece);
	}
}

bool mappings_use(uintptr_t address, struct mapping_use *ret)
{
	size_t at = first_below(address + 1);
	if (at == mapping_count || mappings[at].end <= address)
		return false;
	*ret = mappings[at].use;
	return true;
}

void mappings_drop(void)
{
	mappings_lock();
	mapping_count = 0;
	__atomic_store_n(&any_reservation, false, __ATOMIC_RELAXED);
	system_clear(mappings, sizeof(mappings));
	lock_release(LOCK_MAPPINGS);
}
