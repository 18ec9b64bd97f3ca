/*
 * What a hooked import leads to. A block is forgotten before it is freed and recorded after it is allocated,
 * so no other thread can be given its address in between.
 *
 * Never take the address of a hooked function here: imports.c learns the real ones from this library's call
 * slots.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "unmanaged/tracker/functions.h"
#include "unmanaged/tracker/tracker.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* thunks.S is the only caller */
#pragma GCC diagnostic ignored "-Wunused-parameter"   /* the row always arrives in the same register */

/* Volatile, since libc declares that its functions never call back into this file, and now they do. */
static PER_THREAD volatile bool inside;

static bool enter(void)
{
	if (inside || !tracker_recording())
		return false;
	inside = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

static void leave(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	inside = false;
}

static FLAT void *remember(void *pointer, size_t size, unsigned module)
{
	if (!pointer || !enter())
		return pointer;
	if (!__atomic_load_n(&ledger.stop_requested, __ATOMIC_RELAXED)) {
		struct owner owner = stacks_attribute(module, size);
		blocks_add((struct block){ (uintptr_t)pointer, size, owner.module, owner.stack });
	} else if (!(ledger_modules[module].flags & LEDGER_MODULE_HELPER)) {
		tracker_stop_now(); /* not from inside libc, which may hold locks of its own */
	}
	leave();
	return pointer;
}

static FLAT struct block forget(void *pointer)
{
	if (!pointer || !enter())
		return (struct block){ 0 };
	struct block block = blocks_remove((uintptr_t)pointer);
	leave();
	return block;
}

/* For a function that may itself allocate through a hooked import: only the outer call counts. */
#define OUTERMOST(call)                                                                                      \
	({                                                                                                   \
		bool was_inside = inside;                                                                    \
		inside = true;                                                                               \
		__auto_type result = (call);                                                                 \
		inside = was_inside;                                                                         \
		result;                                                                                      \
	})

FLAT void *hook_malloc(size_t size, long b, long c, unsigned module)
{
	return remember(OUTERMOST(malloc(size)), size, module);
}

void *hook_calloc(size_t count, size_t size, long c, unsigned module)
{
	return remember(OUTERMOST(calloc(count, size)), count * size, module);
}

FLAT void hook_free(void *pointer)
{
	forget(pointer);
	free(pointer);
}

static void *finish_resize(struct block old, void *moved, bool emptied, size_t size, unsigned module)
{
	if (!moved && !emptied && old.address && enter()) {
		blocks_add(old); /* a failed resize leaves the block as it was */
		leave();
	}
	return remember(moved, size, module);
}

void *hook_realloc(void *pointer, size_t size, long c, unsigned module)
{
	struct block old = forget(pointer);
	return finish_resize(old, OUTERMOST(realloc(pointer, size)), !size, size, module);
}

void *hook_reallocarray(void *pointer, size_t count, size_t size, unsigned module)
{
	struct block old = forget(pointer);
	return finish_resize(old, OUTERMOST(reallocarray(pointer, count, size)), !count || !size,
			     count * size, module);
}

void *hook_memalign(size_t alignment, size_t size, long c, unsigned module)
{
	return remember(OUTERMOST(memalign(alignment, size)), size, module);
}

void *hook_aligned_alloc(size_t alignment, size_t size, long c, unsigned module)
{
	return remember(OUTERMOST(aligned_alloc(alignment, size)), size, module);
}

int hook_posix_memalign(void **ret, size_t alignment, size_t size, unsigned module)
{
	int failure = OUTERMOST(posix_memalign(ret, alignment, size));
	if (!failure)
		remember(*ret, size, module);
	return failure;
}

void *hook_valloc(size_t size, long b, long c, unsigned module)
{
	return remember(OUTERMOST(valloc(size)), size, module);
}

void *hook_pvalloc(size_t size, long b, long c, unsigned module)
{
	return remember(OUTERMOST(pvalloc(size)), (size + TRACKER_PAGE - 1) & ~(TRACKER_PAGE - 1), module);
}

static char *remember_string(char *copy, unsigned module)
{
	return copy ? remember(copy, strlen(copy) + 1, module) : NULL;
}

char *hook_strdup(const char *text, long b, long c, unsigned module)
{
	return remember_string(OUTERMOST(strdup(text)), module);
}

char *hook_strndup(const char *text, size_t limit, long c, unsigned module)
{
	return remember_string(OUTERMOST(strndup(text, limit)), module);
}

/*
 * When malloc fails, the real operator takes over, to run the new-handler or throw. The aligned operators
 * reach aligned_alloc, and every operator delete reaches free, through the C++ library's own imports.
 */
static void *allocate_object(enum function function, size_t size, const void *nothrow, unsigned module)
{
	void *object = hook_malloc(size ? size : 1, 0, 0, module);
	return object ? object : ((void *(*)(size_t, const void *))functions_real[function])(size, nothrow);
}

#define HOOK_NEW(name)                                                                                       \
	void *hook_##name(size_t size, const void *nothrow, long c, unsigned module)                         \
	{                                                                                                    \
		return allocate_object(FUNCTION_##name, size, nothrow, module);                              \
	}

HOOK_NEW(new)
HOOK_NEW(new_array)
HOOK_NEW(new_nothrow)
HOOK_NEW(new_array_nothrow)

static bool is_runtime(unsigned module)
{
	return ledger_modules[module].flags & LEDGER_MODULE_RUNTIME;
}

/* What the runtime reserves, and maps inside a reservation or in large pages, is its GC's or its loader's. */
static bool is_tracked(int protection, int flags, unsigned module)
{
	if (!(flags & MAP_ANONYMOUS))
		return false;
	/* The executable, whose path is empty, may have the runtime linked into it. */
	if (protection == PROT_NONE)
		return !is_runtime(module) &&
		       (module == LEDGER_ROW_MANAGED || ledger_modules[module].path[0]);
	return !is_runtime(module) || !(flags & (MAP_FIXED | MAP_HUGETLB));
}

static void *remember_mapping(void *start, size_t size, int protection, int flags, unsigned module)
{
	if (start == MAP_FAILED || !enter())
		return start;
	bool tracked = is_tracked(protection, flags, module);
	struct mapping_use use = { .state = protection == PROT_NONE ? MAPPING_RESERVED : MAPPING_ALLOCATED };
	if (tracked)
		use.owner = stacks_attribute(module, size);
	mappings_lock();
	mappings_remove((uintptr_t)start, size);
	if (tracked)
		mappings_add((uintptr_t)start, size, use);
	lock_release(LOCK_MAPPINGS);
	leave();
	return start;
}

void *hook_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset, unsigned module)
{
	return remember_mapping(mmap(at, size, protection, flags, fd, offset), size, protection, flags,
				module);
}

void *hook_mmap64(void *at, size_t size, int protection, int flags, int fd, off_t offset, unsigned module)
{
	return remember_mapping(mmap64(at, size, protection, flags, fd, offset), size, protection, flags,
				module);
}

int hook_munmap(void *start, size_t size)
{
	if (!enter())
		return munmap(start, size);
	mappings_lock();
	int failure = munmap(start, size);
	if (!failure)
		mappings_remove((uintptr_t)start, size);
	lock_release(LOCK_MAPPINGS);
	leave();
	return failure;
}

int hook_mprotect(void *start, size_t size, int protection, unsigned module)
{
	int failure = mprotect(start, size, protection);
	if (failure || is_runtime(module) || !mappings_any_reservation() || !enter())
		return failure;
	mappings_lock();
	mappings_protect((uintptr_t)start, size, protection != PROT_NONE);
	lock_release(LOCK_MAPPINGS);
	leave();
	return 0;
}

void *hook_mremap(void *start, size_t size, size_t new_size, int flags, void *new_start, unsigned module)
{
	if (!enter())
		return mremap(start, size, new_size, flags, new_start);
	mappings_lock();
	void *moved = mremap(start, size, new_size, flags, new_start);
	if (moved != MAP_FAILED) {
		struct mapping_use use;
		bool tracked = mappings_use((uintptr_t)start, &use);
		if (size && !(flags & MREMAP_DONTUNMAP))
			mappings_remove((uintptr_t)start, size);
		mappings_remove((uintptr_t)moved, new_size);
		if (tracked)
			mappings_add((uintptr_t)moved, new_size, use);
	}
	lock_release(LOCK_MAPPINGS);
	leave();
	return moved;
}

int hook_dlclose(void *handle)
{
	int failure = dlclose(handle);
	imports_refresh();
	return failure;
}

/* Hooked in the runtime alone, which binds every P/Invoke this way: one to libc's malloc gets a hook too. */
void *hook_dlsym(void *handle, const char *name)
{
	static uintptr_t last_handle;
	if (__atomic_exchange_n(&last_handle, (uintptr_t)handle, __ATOMIC_RELAXED) != (uintptr_t)handle)
		imports_refresh(); /* for a library linked without the C start files; see __gmon_start__ */
	void *found = dlsym(handle, name);
	return tracker_recording() ? (void *)imports_managed_entry((uintptr_t)found) : found;
}
