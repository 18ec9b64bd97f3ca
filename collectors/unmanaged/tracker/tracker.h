/*
 * The tracker: the only code of ours that runs inside a target.
 *
 * It points every module's allocator imports at entry thunks of that module's own, so the owner of a block is
 * known even after a tail call. The rules that keep the target safe:
 * - A hook always works, recording or not, because pointers to it may be kept anywhere. The library never
 * unloads.
 * - Nothing here calls malloc on its own account, starts a thread or changes errno.
 * - Locks are leaves, and a thread that re-enters (from a signal handler, say) passes straight through.
 * - No frame of ours has a cleanup, so C++ exceptions pass through untouched.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "unmanaged/ledger.h"

#define TRACKER_PAGE 4096UL
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* for hashing by multiplication */
#define EXPORTED __attribute__((visibility("default")))
#define COLD __attribute__((cold, noinline))
#define OUT_OF_LINE __attribute__((noinline))
/* The common path of an allocation is compiled as one function. */
#define FLAT __attribute__((flatten))
/* Dynamic TLS would call malloc. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

extern struct ledger ledger;
extern struct ledger_tables ledger_tables;
extern struct ledger_module ledger_modules[LEDGER_MODULES];
extern uint32_t ledger_shadows[LEDGER_SHADOWS][LEDGER_SHADOW_SLOTS];

/* Who is charged for a block. Stack 0 means that it was not sampled. */
struct owner {
	uint16_t module, stack;
};

static inline bool tracker_recording(void)
{
	return __atomic_load_n(&ledger.state, __ATOMIC_ACQUIRE) == LEDGER_RECORDING;
}

/* control.c */
COLD void tracker_stop_now(void);
COLD void tracker_mark_partial(uint32_t reason);

/* system.c: system calls that bypass libc and its errno. */
long system_call(long number, long a, long b, long c, long d);
void *system_map(size_t size); /* NULL on failure */
void system_unmap(void *start, size_t size);
void system_clear(void *start, size_t size); /* zeroes page-aligned memory and gives its pages back */
bool system_readable(uintptr_t word);

/*
 * locks.c. A fork releases every lock in the child. lock_take() returns false when that left the guarded data
 * half updated; the caller holds the lock all the same, and must discard the data.
 */
enum { LOCK_MAPPINGS = LEDGER_SHARDS, LOCK_STACKS, LOCK_SHADOWS, LOCK_COUNT };

struct lock {
	int value;
} __attribute__((aligned(64)));

extern struct lock locks_held[], locks_unfinished[];

bool locks_init(void);
COLD void lock_wait(unsigned lock);

static inline bool lock_take(unsigned lock)
{
	if (__atomic_exchange_n(&locks_held[lock].value, 1, __ATOMIC_ACQUIRE))
		lock_wait(lock);
	bool intact = !locks_unfinished[lock].value;
	locks_unfinished[lock].value = 1;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return intact;
}

static inline void lock_release(unsigned lock)
{
	__atomic_store_n(&locks_unfinished[lock].value, 0, __ATOMIC_RELEASE);
	__atomic_store_n(&locks_held[lock].value, 0, __ATOMIC_RELEASE);
}

/* blocks.c: the live malloc blocks. */
void blocks_add(struct block block);
struct block blocks_remove(uintptr_t address); /* an empty block if it was not tracked */
bool blocks_reserve(size_t bytes);	       /* of the cap; false if they do not fit */
void blocks_drop(void);

/* shadows.c: a faster home for the blocks of the heap's busiest parts. */
uint32_t *shadows_slot(uintptr_t address);  /* NULL where there is no shadow */
void shadows_note_block(uintptr_t address); /* for each that goes to a shard instead */
void shadows_drop(void);

/*
 * mappings.c: the live anonymous mappings. Hold the lock across a call that unmaps, lest the range be reused.
 */
enum mapping_state {
	MAPPING_ALLOCATED, /* accessible from the start; counts whatever its protection becomes */
	MAPPING_RESERVED,  /* mapped as PROT_NONE, and still so */
	MAPPING_COMMITTED, /* reserved, and now accessible */
};

struct mapping_use {
	struct owner owner;
	enum mapping_state state;
};

void mappings_lock(void);
void mappings_add(uintptr_t start, size_t size, struct mapping_use use);
bool mappings_any_reservation(void); /* since the recording began; needs no lock */
void mappings_protect(uintptr_t start, size_t size, bool accessible);
void mappings_remove(uintptr_t start, size_t size);
bool mappings_use(uintptr_t address, struct mapping_use *ret);
void mappings_drop(void);

/* stacks.c: decides who pays for `size` bytes allocated through `module`'s import, and samples its stack. */
struct owner stacks_attribute(unsigned module, size_t size);
void stacks_count(unsigned stack, int64_t bytes, int64_t blocks);
void stacks_pin(
	unsigned stack); /* keeps it though it has no live block: a reservation may be committed later */
void stacks_drop(void);

/* modules.c. All but modules_at() need the loader's lock, which dl_iterate_phdr holds during its callback. */
void modules_refresh(void);
unsigned modules_row(const struct dl_phdr_info *info); /* LEDGER_ROW_UNKNOWN if it has none */
unsigned modules_at(uintptr_t address);
bool modules_ready(const struct dl_phdr_info *info); /* false while another thread's dlopen relocates it */
void modules_expect_managed_code(void);

/* dynamic.c: a loaded module's dynamic section. */
struct dynamic {
	const struct dl_phdr_info *info;
	const ElfW(Dyn) * entries;
	const ElfW(Sym) * symbols;
	const char *names;
	const uint32_t *gnu_hash;
	const ElfW(Rela) * relocations[2];
	size_t relocation_counts[2];
};

bool dynamic_read(const struct dl_phdr_info *info, struct dynamic *ret);
uintptr_t dynamic_export(const struct dynamic *dynamic,
			 const char *name);			     /* 0 if it defines no such function */
bool dynamic_needs(const struct dynamic *dynamic, const char *path); /* as a direct dependency */
const ElfW(Phdr) * dynamic_segment(const struct dl_phdr_info *info, ElfW(Word) type, uintptr_t address);

/* imports.c */
void imports_exclusively(void (*action)(const void *),
			 const void *argument); /* runs it under the loader's lock */
void imports_sync(bool hooked);			/* under that lock: hooks every import, or restores it */
void imports_refresh(void);
uintptr_t imports_managed_entry(uintptr_t function); /* the hook to give a P/Invoke in its place, or itself */
