/* The runtime's memory other than the generations. Runtimes before .NET 8 do not list it. */
#include "layout_reader/answers.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/unknown.h"
#include "layout_reader/names.h"

enum { MAX_LOADER_HEAPS = 32, MAX_JIT_MANAGERS = 8, REGION_BATCH = 256, CODE_LOADER_HEAP = 1 };

/* Collectible allocators are listed inside a pause, and so within limits. The time limit spares the newest.
 */
enum { PAUSE_SHARE_MS = 50, MAX_MODULES_IN_PAUSE = 2000 };

/* The library's callback takes no context. */
static struct {
	VECTOR(struct runtime_range) ranges;
	uint32_t kind;
	bool failed;
} found;

static void add_block(uint64_t start, uint64_t size)
{
	struct runtime_range range = { start, start + size, start + size, start + size, found.kind, 0 };
	if (size)
		found.failed |= found.ranges.count > MAX_LIST_LENGTH || !vector_push(&found.ranges, range);
}

static void start_search(void)
{
	found.ranges.count = 0;
	found.failed = false;
}

static void add_loader_heaps(struct dac *dac, uint64_t allocator)
{
	const char *names[MAX_LOADER_HEAPS] = { 0 };
	uint64_t heaps[MAX_LOADER_HEAPS] = { 0 };
	uint32_t kinds[MAX_LOADER_HEAPS], count = 0;
	if (!COM_OK(dac->sos13, SOS13_LOADER_HEAP_NAMES, MAX_LOADER_HEAPS, names, &count) ||
	    !COM_OK(dac->sos13, SOS13_LOADER_HEAPS, allocator, MAX_LOADER_HEAPS, heaps, kinds, &count))
		return;
	for (uint32_t i = 0; i < MIN(count, MAX_LOADER_HEAPS); i++) {
		bool repeated = false;
		for (uint32_t earlier = 0; earlier < i; earlier++)
			repeated |= heaps[earlier] == heaps[i];
		if (!heaps[i] || !names[i] || repeated)
			continue;
		bool is_data = strstr(names[i], "Frequency") || strstr(names[i], "Statics") ||
			       strstr(names[i], "Indcell") || strstr(names[i], "CacheEntry");
		found.kind = is_data ? RUNTIME_RANGE_LOADER : RUNTIME_RANGE_STUBS;
		COM_CALL(dac->sos13, SOS13_LOADER_HEAP_BLOCKS, heaps[i], kinds[i], add_block);
	}
}

uint64_t loader_allocator_bytes(struct dac *dac, uint64_t allocator)
{
	if (!dac->sos13)
		return UNKNOWN;
	start_search();
	add_loader_heaps(dac, allocator);
	uint64_t bytes = 0;
	vector_for_each(range, &found.ranges)
		bytes += range->end - range->start;
	return found.failed ? UNKNOWN : bytes;
}

static bool add_allocator_once(struct dac *dac, uint64_t allocator, struct map *seen)
{
	if (dac->sos13 && !map_find(seen, allocator))
		add_loader_heaps(dac, allocator);
	return map_put(seen, allocator, 0);
}

static struct error *add_loader_allocators(struct dac *dac)
{
	_cleanup_vector_ address_list modules = { 0 };
	_cleanup_map_ struct map seen = { 0 };
	TRY(list_modules(dac, &modules));
	uint64_t core = 0, collectible = 0;
	vector_for_each(address, &modules) {
		struct dac_module module = { 0 };
		if (!COM_OK(dac->sos, SOS_MODULE_DATA, *address, &module))
			continue;
		TRY_ALLOC(add_allocator_once(dac, module.loader_allocator, &seen));
		core = core ?: module.loader_allocator;
		collectible += module.loader_allocator != core;
	}
	dac->has_collectible = collectible && modules.count <= MAX_MODULES_IN_PAUSE;
	dac->has_many_collectible = collectible > (dac->has_collectible ? LAYOUT_SURE_COLLECTIBLE / 2 : 0);
	return NULL;
}

/*
 * Newest first, as the likeliest to be unloaded soon. Only the core library's allocator is not collectible.
 */
struct error *answer_collectible(struct dac *dac, struct arena *arena, struct runtime_memory *ret)
{
	_cleanup_vector_ address_list modules = { 0 };
	_cleanup_map_ struct map seen = { 0 };
	struct dac_module core = { 0 }, module = { 0 };
	start_search();
	TRY(list_modules(dac, &modules));
	bool listed = modules.count && COM_OK(dac->sos, SOS_MODULE_DATA, modules.items[0], &core);
	double deadline = clock_monotonic_ms() + PAUSE_SHARE_MS;
	for (size_t i = listed ? modules.count : 0, kept = 0;
	     i-- > 0 && (kept < LAYOUT_SURE_COLLECTIBLE || clock_monotonic_ms() < deadline);) {
		if (!COM_OK(dac->sos, SOS_MODULE_DATA, modules.items[i], &module) ||
		    module.loader_allocator == core.loader_allocator)
			continue;
		metadata_of(dac, modules.items[i]);
		kept++;
		TRY_ALLOC(add_allocator_once(dac, module.loader_allocator, &seen));
	}
	TRY_ALLOC(!found.failed && answer_list(&found.ranges, arena, ret->ranges, ret->range_count));
	return NULL;
}

static struct error *add_code_heaps(struct dac *dac)
{
	struct dac_jit_manager managers[MAX_JIT_MANAGERS] = { 0 };
	uint32_t count = 0;
	if (!COM_OK(dac->sos, SOS_JIT_MANAGERS, MAX_JIT_MANAGERS, managers, &count) ||
	    !COM_OK(dac->sos, SOS_CODE_HEAPS, managers[0].address, 0, NULL, &count) ||
	    count > MAX_LIST_LENGTH)
		return NULL;
	uint32_t capacity = count + 1;
	_cleanup_free_ struct dac_code_heap *heaps = calloc(capacity, sizeof(*heaps));
	TRY_ALLOC(heaps);
	if (!COM_OK(dac->sos, SOS_CODE_HEAPS, managers[0].address, capacity, heaps, &count))
		return NULL;
	found.kind = RUNTIME_RANGE_CODE;
	for (uint32_t i = 0; i < MIN(count, capacity); i++) {
		if (heaps[i].is_host)
			add_block(heaps[i].address, subtract_or_zero(heaps[i].end, heaps[i].address));
		else
			COM_CALL(dac->sos13, SOS13_LOADER_HEAP_BLOCKS, heaps[i].address, CODE_LOADER_HEAP,
				 add_block);
	}
	return NULL;
}

static void add_gc_regions(struct dac *dac, enum com_slot list, enum runtime_range_kind kind)
{
	void *enumerator = NULL;
	if (!COM_OK(dac->sos13, list, &enumerator) || !enumerator)
		return;
	found.kind = kind;
	struct dac_memory_region batch[REGION_BATCH];
	uint32_t count = 0;
	while (!found.failed && COM_OK(enumerator, ENUMERATOR_NEXT, REGION_BATCH, batch, &count) && count) {
		for (uint32_t i = 0; i < MIN(count, REGION_BATCH); i++)
			add_block(batch[i].start, batch[i].size);
	}
	COM_CALL(enumerator, COM_RELEASE);
}

struct error *answer_memory(struct dac *dac, struct arena *arena, struct runtime_memory *ret)
{
	start_search();
	/* First, since it also counts the collectible assemblies. */
	TRY(add_loader_allocators(dac));
	if (!dac->sos13)
		return error_new(ERROR_UNSUPPORTED, "runtimes before .NET 8 do not list their own memory");
	add_gc_regions(dac, SOS13_FREE_REGIONS, RUNTIME_RANGE_FREE_REGION);
	add_gc_regions(dac, SOS13_BOOKKEEPING, RUNTIME_RANGE_BOOKKEEPING);
	add_gc_regions(dac, SOS13_HANDLE_TABLES, RUNTIME_RANGE_HANDLES);
	TRY(add_code_heaps(dac));
	TRY_ALLOC(!found.failed && answer_list(&found.ranges, arena, ret->ranges, ret->range_count));
	return NULL;
}
