/*
 * A shadow has a slot for every 32 bytes, glibc's smallest chunk, of a 64 KiB window of the heap. An address
 * belongs to one thread from its malloc to its free, and so does its slot: no lock and no atomic operation is
 * needed, and neighbouring blocks share a cache line. A shadow is an eighth of its window's size, so only a
 * window that sees many allocations gets one.
 */
#include "unmanaged/tracker/functions.h"
#include "unmanaged/tracker/tracker.h"

enum { WINDOW_BITS = 16, DIRECTORY_BITS = 14, BLOCKS_FOR_SHADOW = 128 };

#define WINDOW_MASK ((UINT64_C(1) << WINDOW_BITS) - 1)

_Static_assert((1 << WINDOW_BITS) / LEDGER_SLOT_BYTES == LEDGER_SHADOW_SLOTS,
	       "a shadow must cover its window");

uint32_t ledger_shadows[LEDGER_SHADOWS][LEDGER_SHADOW_SLOTS] __attribute__((aligned(TRACKER_PAGE)));

/* Windows that share an entry compete for it, and the first keeps it. */
static struct {
	uint64_t windows[1 << DIRECTORY_BITS]; /* a window's address plus the index of its shadow, or 0 */
	uint8_t blocks[1 << DIRECTORY_BITS];   /* roughly: threads race for them */
} directory __attribute__((aligned(TRACKER_PAGE)));

static size_t entry_of(uintptr_t address)
{
	return (address >> WINDOW_BITS) * GOLDEN_RATIO >> (64 - DIRECTORY_BITS);
}

uint32_t *shadows_slot(uintptr_t address)
{
	uint64_t window = __atomic_load_n(&directory.windows[entry_of(address)], __ATOMIC_ACQUIRE);
	if (!window || (window ^ address) > WINDOW_MASK)
		return NULL;
	return &ledger_shadows[window & WINDOW_MASK][(address & WINDOW_MASK) / LEDGER_SLOT_BYTES];
}

/* Another allocator's blocks can lie closer together than the slots. */
static bool malloc_is_glibcs(void)
{
	return ledger_modules[modules_at(functions_real[FUNCTION_malloc])].flags & LEDGER_MODULE_HELPER;
}

static COLD void give_shadow(uint64_t *entry, uintptr_t address)
{
	if (!malloc_is_glibcs())
		return;
	lock_take(LOCK_SHADOWS);
	if (tracker_recording() && !*entry && ledger.shadow_count < LEDGER_SHADOWS &&
	    blocks_reserve(sizeof(ledger_shadows[0]))) {
		/* A thread that was slow to see the last recording end may have written here since. */
		system_clear(ledger_shadows[ledger.shadow_count], sizeof(ledger_shadows[0]));
		ledger_tables.windows[ledger.shadow_count] = address & ~WINDOW_MASK;
		__atomic_store_n(entry, (address & ~WINDOW_MASK) + ledger.shadow_count++, __ATOMIC_RELEASE);
	}
	lock_release(LOCK_SHADOWS);
}

void shadows_note_block(uintptr_t address)
{
	size_t entry = entry_of(address);
	if (__atomic_load_n(&ledger.shadow_count, __ATOMIC_RELAXED) == LEDGER_SHADOWS ||
	    __atomic_load_n(&directory.windows[entry], __ATOMIC_RELAXED))
		return;
	uint8_t blocks = (uint8_t)((__atomic_load_n(&directory.blocks[entry], __ATOMIC_RELAXED) + 1) %
				   BLOCKS_FOR_SHADOW);
	__atomic_store_n(&directory.blocks[entry], blocks, __ATOMIC_RELAXED);
	if (!blocks)
		give_shadow(&directory.windows[entry], address);
}

void shadows_drop(void)
{
	lock_take(LOCK_SHADOWS);
	ledger.shadow_count = 0;
	system_clear(&directory, sizeof(directory));
	system_clear(ledger_shadows, sizeof(ledger_shadows));
	lock_release(LOCK_SHADOWS);
}
