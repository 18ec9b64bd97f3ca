#include "allocations/doubts.h"

#include "base/cleanup.h"

/* The map's own labels count up along a range, so the snapshot's number lies above any such count. */
#define SNAPSHOT_SHIFT 40
#define OFFSET_MASK ((UINT64_C(1) << (SNAPSHOT_SHIFT - 1)) - 1)

/* As the runtime numbers them. */
enum { LISTED_GEN_0 = 0, LISTED_LOH = 3, LISTED_POH = 4, UNLISTED };

static void forget_sweep(struct doubts *doubts)
{
	range_list_deinit(&doubts->sweep.survivors);
	doubts->sweep = (__typeof__(doubts->sweep)){ 0 };
}

void doubts_deinit(struct doubts *doubts)
{
	range_map_deinit(&doubts->by_label);
	forget_sweep(doubts);
}

static struct error *set_unsorted(struct range_map *map, struct range_list *list)
{
	labelled_ranges_sort(list->items, list->count);
	return range_map_set(map, list->items, list->count);
}

struct error *doubts_add(struct doubts *doubts, const struct range_list *ranges)
{
	_cleanup_(range_list_deinit) struct range_list added = { 0 };
	vector_for_each(range, ranges) {
		uint64_t stamp = (doubts->snapshots << SNAPSHOT_SHIFT) + (range->label & OFFSET_MASK);
		TRY(range_list_append(&added, (struct labelled_range){ range->label, range->length, stamp }));
	}
	return set_unsorted(&doubts->by_label, &added);
}

static struct error *doubt_generation(struct doubts *doubts, const struct range_map *followed,
				      const struct range_list *listing, uint64_t generation)
{
	_cleanup_(range_list_deinit) struct range_list exposed = { 0 };
	vector_for_each(range, listing)
		if (range->label == generation)
			TRY(range_map_copy(followed, range->address, range->length, range->address,
					   &exposed));
	return doubts_add(doubts, &exposed);
}

struct error *doubts_note_sweep(struct doubts *doubts, const struct range_map *followed,
				const struct range_list *listing)
{
	if (doubts->snapshots == 0)
		return NULL;
	doubts->sweep.open = true;
	return doubt_generation(doubts, followed, listing, LISTED_GEN_0);
}

static uint64_t generation_at(const struct range_list *listing, uint64_t address)
{
	size_t i = labelled_range_after(listing->items, listing->count, address);
	return i < listing->count && listing->items[i].address <= address ? listing->items[i].label
									  : UNLISTED;
}

struct error *doubts_note_survivors(struct doubts *doubts, const struct range_list *listing, uint64_t address,
				    uint64_t length)
{
	/* Space that was added during the GC is listed only at its end. */
	if (doubts->sweep.open && generation_at(listing, address) >= LISTED_LOH)
		TRY_ALLOC(
			vector_push(&doubts->sweep.survivors, (struct labelled_range){ address, length, 0 }));
	return NULL;
}

/* A GC of gen 0 or 1 gives 0 for both. */
void doubts_note_heap(struct doubts *doubts, const struct gc_heap_history *heap)
{
	if (!doubts->sweep.open)
		return;
	doubts->sweep.large_bytes += heap->generations[LISTED_LOH].unpinned_survivors;
	doubts->sweep.pinned_bytes += heap->generations[LISTED_POH].unpinned_survivors;
}

/*
 * The GC counts what the LOH and the POH hold after it has swept them, and before it lets anything be
 * allocated there again. So if its report has no more bytes than that, nothing was replaced.
 */
struct error *doubts_close_sweep(struct doubts *doubts, const struct range_map *followed,
				 const struct range_list *listing)
{
	if (!doubts->sweep.open)
		return NULL;
	uint64_t large = 0, pinned = 0;
	vector_for_each(range, &doubts->sweep.survivors) {
		uint64_t generation = generation_at(listing, range->address);
		large += generation == LISTED_LOH ? range->length : 0;
		pinned += generation == LISTED_POH ? range->length : 0;
	}
	bool counted = doubts->sweep.pinned_bytes > 0; /* the runtime's own objects are always there */
	bool large_intact = counted && large <= doubts->sweep.large_bytes;
	/* A GC with segments also counts a marker at the start of each of the two, on every heap. */
	uint64_t markers = doubts->sweep.large_bytes - large;
	bool pinned_intact = large_intact && pinned + markers == doubts->sweep.pinned_bytes;
	forget_sweep(doubts);
	if (!large_intact)
		TRY(doubt_generation(doubts, followed, listing, LISTED_LOH));
	return pinned_intact ? NULL : doubt_generation(doubts, followed, listing, LISTED_POH);
}

struct error *doubts_locate(struct doubts *doubts, const struct range_list *followed, struct range_list *ret)
{
	_cleanup_(range_list_deinit) struct range_list kept = { 0 };
	vector_for_each(range, followed) {
		TRY(range_map_copy(&doubts->by_label, range->label, range->length, range->label, &kept));
		TRY(range_map_copy(&doubts->by_label, range->label, range->length, range->address, ret));
	}
	vector_for_each(range, ret)
		range->label >>= SNAPSHOT_SHIFT;
	range_map_deinit(&doubts->by_label);
	return set_unsorted(&doubts->by_label, &kept);
}
