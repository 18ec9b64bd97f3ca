/* Live anonymous mappings, as disjoint ranges. They are kept highest first, the order in which Linux places
 * them. */
#include <string.h>

#include "unmanaged/tracker/tracker.h"

enum { MAX_MAPPINGS = 65536 }; /* the kernel's default limit for a process */

struct mapping {
	uintptr_t start, end;
	struct owner owner;
};

static struct mapping mappings[MAX_MAPPINGS] __attribute__((aligned(TRACKER_PAGE)));
static size_t mapping_count;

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
	int64_t bytes = sign * (int64_t)(mapping->end - mapping->start);
	ledger_tables.mapped[mapping->owner.module].bytes += bytes;
	ledger_tables.mapped[mapping->owner.module].blocks += sign;
	if (mapping->owner.stack)
		stacks_count(mapping->owner.stack, bytes, sign);
}

static void insert(struct mapping mapping)
{
	if (mapping_count == MAX_MAPPINGS) {
		tracker_mark_partial(LEDGER_PARTIAL_CAP);
		return;
	}
	size_t at = first_below(mapping.end);
	memmove(&mappings[at + 1], &mappings[at], (mapping_count++ - at) * sizeof(mapping));
	mappings[at] = mapping;
	count(&mapping, 1);
}

void mappings_add(uintptr_t start, size_t size, struct owner owner)
{
	if (tracker_recording())
		insert((struct mapping){ start, end_of(start, size), owner });
}

void mappings_remove(uintptr_t start, size_t size)
{
	uintptr_t end = end_of(start, size);
	for (size_t at; (at = first_below(end)) < mapping_count && mappings[at].end > start;) {
		struct mapping old = mappings[at];
		count(&old, -1);
		memmove(&mappings[at], &mappings[at + 1], (--mapping_count - at) * sizeof(old));
		if (old.end > end)
			insert((struct mapping){ end, old.end, old.owner });
		if (old.start < start)
			insert((struct mapping){ old.start, start, old.owner });
	}
}

bool mappings_owner(uintptr_t address, struct owner *ret)
{
	size_t at = first_below(address + 1);
	if (at == mapping_count || mappings[at].end <= address)
		return false;
	*ret = mappings[at].owner;
	return true;
}

void mappings_drop(void)
{
	mappings_lock();
	mapping_count = 0;
	system_clear(mappings, sizeof(mappings));
	lock_release(LOCK_MAPPINGS);
}
