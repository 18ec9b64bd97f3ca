/*
 * The runtime's handles. The library lists them, except for types that have very many. Those are read
 * directly, provided that doing so counts the same as the library does for the other types.
 */
#include "heap/layout/handle_tables.h"

#include "base/cleanup.h"

#include <sched.h>

enum { MAX_HANDLES = 1 << 27, HANDLE_BATCH = 1024, MANY_HANDLES = 10000 };

struct listing {
	struct dac *dac;
	address_list addresses, objects, dependents;
	VECTOR(uint8_t) kinds;
	size_t counts[HANDLE_TYPES];
};

static void listing_deinit(struct listing *listing)
{
	vector_deinit(&listing->addresses);
	vector_deinit(&listing->objects);
	vector_deinit(&listing->dependents);
	vector_deinit(&listing->kinds);
	*listing = (struct listing){ .dac = listing->dac };
}

static uint8_t handle_kind(const struct dac_handle *handle)
{
	switch (handle->type) {
	case DAC_HANDLE_PINNED:
	case DAC_HANDLE_ASYNC_PINNED:
		return LAYOUT_HANDLE_PINNED;
	case DAC_HANDLE_DEPENDENT:
		return LAYOUT_HANDLE_DEPENDENT;
	case DAC_HANDLE_STRONG:
	case DAC_HANDLE_SIZED:
		return LAYOUT_HANDLE_STRONG;
	case DAC_HANDLE_COUNTED:
		return handle->strong ? LAYOUT_HANDLE_STRONG : LAYOUT_HANDLE_WEAK;
	default:
		return LAYOUT_HANDLE_WEAK;
	}
}

static bool add_handle(struct listing *listing, const struct dac_handle *handle)
{
	uint64_t object = memory_word(listing->dac->memory, handle->address);
	uint8_t kind = handle_kind(handle);
	if (!object)
		return true;
	if (handle->type < HANDLE_TYPES)
		listing->counts[handle->type]++;
	return vector_push(&listing->addresses, handle->address) && vector_push(&listing->objects, object) &&
	       vector_push(&listing->kinds, kind) &&
	       vector_push(&listing->dependents, kind == LAYOUT_HANDLE_DEPENDENT ? handle->secondary : 0);
}

/* Releases the enumerator, which may be NULL. */
static struct error *drain(struct listing *listing, void *enumerator)
{
	static struct dac_handle batch[HANDLE_BATCH];
	uint32_t count = HANDLE_BATCH;
	bool stored = true;
	for (size_t total = 0; enumerator && stored && count && total < MAX_HANDLES; total += HANDLE_BATCH) {
		if (!COM_OK(enumerator, ENUMERATOR_NEXT, HANDLE_BATCH, batch, &count) ||
		    count > HANDLE_BATCH) {
			count = HANDLE_BATCH;
			break;
		}
		for (uint32_t i = 0; stored && i < count; i++)
			stored = add_handle(listing, &batch[i]);
	}
	if (enumerator)
		COM_CALL(enumerator, COM_RELEASE);
	TRY_ALLOC(stored);
	return count ? error_new(ERROR_INCONSISTENT, "the runtime's handle table could not be read") : NULL;
}

/* Only the library can tell whether a counted handle is strong. */
static bool has_many(const struct handle_tables *tables, uint32_t type)
{
	return type < HANDLE_TYPES && type != DAC_HANDLE_COUNTED && tables->counts[type] >= MANY_HANDLES;
}

static bool library_agrees(const struct listing *listing, const struct handle_tables *tables)
{
	for (uint32_t type = 0; type < HANDLE_TYPES; type++)
		if (!has_many(tables, type) && listing->counts[type] != tables->counts[type])
			return false;
	return listing->addresses.count > 0;
}

static bool add_block(struct listing *listing, const struct handle_block *block)
{
	for (uint64_t i = 0; i < HANDLES_A_BLOCK; i++) {
		struct dac_handle handle = { .address = block->address + 8 * i, .type = block->type };
		if (block->secondaries)
			handle.secondary = memory_word(listing->dac->memory, block->secondaries + 8 * i);
		if (!add_handle(listing, &handle))
			return false;
	}
	return true;
}

/* Lists all handles, or none if that is better left to the library alone. */
static struct error *list_if_many(struct listing *listing)
{
	_cleanup_(handle_tables_deinit) struct handle_tables tables = { 0 };
	uint32_t few[DAC_HANDLE_SIZED + 1], few_count = 0;
	if (!handle_tables_read(listing->dac, &tables))
		return NULL;
	for (uint32_t type = 0; type < ARRAY_SIZE(few); type++)
		if (!has_many(&tables, type))
			few[few_count++] = type;
	void *enumerator = NULL;
	if (few_count == ARRAY_SIZE(few) ||
	    !COM_OK(listing->dac->sos, SOS_HANDLES_OF_TYPES, few, few_count, &enumerator))
		return NULL;
	TRY(drain(listing, enumerator));
	if (!library_agrees(listing, &tables)) {
		listing_deinit(listing);
		return NULL;
	}
	vector_for_each(block, &tables.blocks)
		TRY_ALLOC(!has_many(&tables, block->type) || add_block(listing, block));
	return NULL;
}

static struct error *list_all(struct listing *listing)
{
	void *enumerator = NULL;
	TRY(list_if_many(listing));
	if (listing->addresses.count)
		return NULL;
	return drain(listing, COM_OK(listing->dac->sos, SOS_HANDLES, &enumerator) ? enumerator : NULL);
}

/*
 * A server GC has a handle table for each processor, but some versions of the library list only one for each
 * heap in use, and miss handles once the GC has shed heaps. So it is told of more heaps meanwhile.
 */
static struct error *list_for_every_processor(struct listing *listing)
{
	uint32_t *heap_count = listing->dac->heap_count;
	cpu_set_t processors;
	if (!heap_count || sched_getaffinity(0, sizeof(processors), &processors) < 0)
		return list_all(listing);
	uint32_t real = *heap_count;
	*heap_count = MAX(real, (uint32_t)CPU_COUNT(&processors));
	struct error *err = list_all(listing);
	*heap_count = real;
	return err;
}

struct error *answer_handles(struct dac *dac, struct arena *arena, struct layout_heap *ret)
{
	_cleanup_(listing_deinit) struct listing listing = { .dac = dac };
	TRY(list_for_every_processor(&listing));
	TRY_ALLOC(answer_list(&listing.addresses, arena, ret->handle_addresses, ret->handle_count));
	TRY_ALLOC(answer_list(&listing.objects, arena, ret->handle_objects, ret->handle_count));
	TRY_ALLOC(answer_list(&listing.dependents, arena, ret->handle_dependents, ret->handle_count));
	TRY_ALLOC(answer_list(&listing.kinds, arena, ret->handle_kinds, ret->handle_count));
	return NULL;
}
