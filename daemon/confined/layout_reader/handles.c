/*
 * The runtime's handles. The library lists them, except for types that have very many. Those are read
 * directly, provided that each handle which the library lists is in a block of its type.
 */
#include "layout_reader/handle_tables.h"

#include "base/cleanup.h"
#include "base/unknown.h"

enum { MAX_HANDLES = 1 << 27, HANDLE_BATCH = 1024, MANY_HANDLES = 10000 };

struct listing {
	struct dac *dac;
	address_list addresses, objects, dependents;
	VECTOR(uint8_t) kinds;
	const struct handle_tables *tables; /* while they are being proved */
	bool disproved;
	uint64_t taken; /* handles with an object or without; 0 if unknown */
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
		return HANDLE_PINNED;
	case DAC_HANDLE_DEPENDENT:
		return HANDLE_DEPENDENT;
	case DAC_HANDLE_STRONG:
	case DAC_HANDLE_SIZED:
		return HANDLE_STRONG;
	case DAC_HANDLE_COUNTED:
		return handle->strong ? HANDLE_STRONG : HANDLE_WEAK;
	default:
		return HANDLE_WEAK;
	}
}

static bool add_handle(struct listing *listing, const struct dac_handle *handle, uint64_t object)
{
	uint8_t kind = handle_kind(handle);
	if (!object)
		return true;
	return vector_push(&listing->addresses, handle->address) && vector_push(&listing->objects, object) &&
	       vector_push(&listing->kinds, kind) &&
	       vector_push(&listing->dependents, kind == HANDLE_DEPENDENT ? handle->secondary : 0);
}

static struct error *unreadable(void)
{
	return error_new(ERROR_INCONSISTENT, "the runtime's handle table could not be read");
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
		for (uint32_t i = 0; stored && i < count; i++) {
			listing->disproved |=
				listing->tables && !handle_tables_hold(listing->tables, &batch[i]);
			stored = add_handle(listing, &batch[i],
					    memory_word(listing->dac->memory, batch[i].address));
		}
	}
	if (enumerator)
		COM_CALL(enumerator, COM_RELEASE);
	TRY_ALLOC(stored);
	return count ? unreadable() : NULL;
}

/* Only the library can tell whether a counted handle is strong. */
static bool has_many(const struct handle_tables *tables, uint32_t type)
{
	return type < HANDLE_TYPES && type != DAC_HANDLE_COUNTED && tables->counts[type] >= MANY_HANDLES;
}

static struct error *add_block(struct listing *listing, const struct handle_block *block)
{
	const struct memory_reader *memory = listing->dac->memory;
	uint64_t objects[HANDLES_A_BLOCK], secondaries[HANDLES_A_BLOCK] = { 0 };
	if (!memory_peek(memory, block->address, objects, sizeof(objects)) ||
	    (block->secondaries &&
	     !memory_peek(memory, block->secondaries, secondaries, sizeof(secondaries))))
		return unreadable();
	for (uint64_t i = 0; i < HANDLES_A_BLOCK; i++) {
		struct dac_handle handle = { .address = block->address + 8 * i,
					     .secondary = secondaries[i],
					     .type = block->type };
		TRY_ALLOC(add_handle(listing, &handle, objects[i]));
	}
	return NULL;
}

/* Lists all handles, or none if that is better left to the library alone. */
static struct error *list_if_many(struct listing *listing)
{
	_cleanup_(handle_tables_deinit) struct handle_tables tables = { 0 };
	uint32_t few[DAC_HANDLE_SIZED + 1], few_count = 0;
	if (!handle_tables_read(listing->dac, &tables))
		return NULL;
	listing->taken = tables.taken;
	for (uint32_t type = 0; type < ARRAY_SIZE(few); type++)
		if (!has_many(&tables, type))
			few[few_count++] = type;
	void *enumerator = NULL;
	if (few_count == ARRAY_SIZE(few) ||
	    !COM_OK(listing->dac->sos, SOS_HANDLES_OF_TYPES, few, few_count, &enumerator))
		return NULL;
	listing->tables = &tables;
	struct error *err = drain(listing, enumerator);
	listing->tables = NULL;
	TRY(err);
	if (listing->disproved || !listing->addresses.count) {
		listing_deinit(listing);
		return NULL;
	}
	vector_for_each(block, &tables.blocks)
		TRY(has_many(&tables, block->type) ? add_block(listing, block) : NULL);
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
 * A server GC has a handle table for each processor of its machine, but up to .NET 10 the library lists only
 * one for each heap in use, and misses handles once the GC has shed heaps. So it is told of more heaps
 * meanwhile.
 */
static struct error *list_for_every_table(struct listing *listing, bool server)
{
	if (!server)
		return list_all(listing);
	uint32_t *heap_count = listing->dac->heap_count, table_count = handle_tables_count(listing->dac);
	if (!heap_count || table_count < *heap_count)
		return unreadable();
	uint32_t real = TAKE(*heap_count, table_count);
	struct error *err = list_all(listing);
	*heap_count = real;
	return err;
}

struct error *answer_handles(struct dac *dac, struct arena *arena, struct layout_heap *ret)
{
	_cleanup_(listing_deinit) struct listing listing = { .dac = dac };
	TRY(list_for_every_table(&listing, ret->server));
	ret->empty_handle_count =
		listing.taken ? subtract_or_zero(listing.taken, listing.addresses.count) : UNKNOWN;
	TRY_ALLOC(answer_list(&listing.addresses, arena, ret->handle_addresses, ret->handle_count));
	TRY_ALLOC(answer_list(&listing.objects, arena, ret->handle_objects, ret->handle_count));
	TRY_ALLOC(answer_list(&listing.dependents, arena, ret->handle_dependents, ret->handle_count));
	TRY_ALLOC(answer_list(&listing.kinds, arena, ret->handle_kinds, ret->handle_count));
	return NULL;
}
