/*
 * A GC lists each generation's address ranges as it starts, then reports runs of objects that survived in
 * place or moved. The follower gathers those reports against the map as it stood before the GC, and applies
 * them at once:
 *
 *  - Whatever lay in a condemned range and was not reported is gone.
 *  - So is whatever lay where a run landed: a foreground GC reuses space that a background one has just
 * swept.
 *  - A background GC reports in a pause of its own near its end, and foreground GCs nest on both sides of
 * that pause. So a GC is applied when the pause of its report ends, and not when the GC does.
 *  - Labels in space that may have been reused before that report are doubted: see doubts.h.
 */
#include "allocations/movement.h"

#include <inttypes.h>
#include <stdlib.h>

#include "allocations/doubts.h"
#include "allocations/range_map.h"
#include "allocations/roll_call.h"
#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/util.h"
#include "diagnostics/runtime_events.h"

#define FULL_DEPTH 2
/* A background GC, and a foreground one within it. */
#define MAX_NESTED 2
/* Far more than the regions of any heap. */
#define MAX_CONDEMNED_RANGES (1 << 20)

enum collection_stage { LISTING, REPORTING, APPLIED };

struct collection {
	uint32_t number, depth;
	enum collection_stage stage;
	bool sweeping; /* it is a background GC, and has come to the pause that ends its marking */
	struct range_list cleared; /* condemned, or landed on */
	struct range_list landed;  /* what survived, at its new address */
};

struct movement {
	struct range_map map;
	size_t max_ranges;
	struct collection running[MAX_NESTED]; /* the innermost is last */
	size_t running_count;
	uint32_t last_gc;
	struct range_list listing; /* the latest; each label is a generation */
	bool listing_open, listing_doubted;
	struct doubts doubts;
	struct roll_call roll_call;
};

struct error *movement_create(size_t max_ranges, struct movement **ret)
{
	struct movement *movement = calloc(1, sizeof(*movement));
	TRY_ALLOC(movement);
	movement->max_ranges = max_ranges;
	*ret = movement;
	return NULL;
}

void movement_destroy(struct movement *movement)
{
	if (!movement)
		return;
	movement_reset(movement);
	free(movement);
}

static void drop_reports(struct collection *gc)
{
	range_list_deinit(&gc->cleared);
	range_list_deinit(&gc->landed);
}

void movement_reset(struct movement *movement)
{
	range_map_deinit(&movement->map);
	while (movement->running_count > 0)
		drop_reports(&movement->running[--movement->running_count]);
	range_list_deinit(&movement->listing);
	doubts_deinit(&movement->doubts);
	roll_call_deinit(&movement->roll_call);
	*movement = (struct movement){ .max_ranges = movement->max_ranges };
}

static struct error *check_count(const struct movement *movement, size_t count)
{
	if (count > movement->max_ranges)
		return error_new(ERROR_LIMIT,
				 "the objects being followed lie in more than %zu separate ranges",
				 movement->max_ranges);
	return NULL;
}

static struct error *check_range(uint64_t address, uint64_t length)
{
	if (address >= RANGE_MAP_END || length > RANGE_MAP_END - address)
		return error_new(ERROR_CORRUPT,
				 "%" PRIu64 " bytes at 0x%" PRIx64 " lie outside the address space", length,
				 address);
	return NULL;
}

static struct collection *innermost(struct movement *movement)
{
	return movement->running_count ? &movement->running[movement->running_count - 1] : NULL;
}

static struct error *clear(struct collection *gc, uint64_t address, uint64_t length)
{
	return range_list_append(&gc->cleared, (struct labelled_range){ address, length, address });
}

static struct error *apply(struct movement *movement, struct collection *gc)
{
	labelled_ranges_sort(gc->cleared.items, gc->cleared.count);
	labelled_ranges_sort(gc->landed.items, gc->landed.count);
	TRY(range_map_erase(&movement->map, gc->cleared.items, gc->cleared.count));
	TRY(range_map_set(&movement->map, gc->landed.items, gc->landed.count));
	drop_reports(gc);
	gc->stage = APPLIED;
	return check_count(movement, movement->map.count);
}

static struct error *apply_if_reported(struct movement *movement)
{
	struct collection *gc = innermost(movement);
	return gc && gc->stage == REPORTING ? apply(movement, gc) : NULL;
}

static struct error *unreported(const struct movement *movement, uint32_t number)
{
	if (movement->map.count == 0)
		return NULL;
	return error_new(ERROR_GONE, "the runtime did not report what survived GC %" PRIu32, number);
}

static struct error *on_suspend(struct movement *movement, struct cursor *payload)
{
	uint32_t reason;
	TRY(cursor_u32(payload, &reason));
	if (reason == SUSPEND_FOR_BACKGROUND_GC && movement->running_count > 0)
		movement->running[0].sweeping = true;
	return NULL;
}

static struct error *on_restart(struct movement *movement)
{
	TRY(apply_if_reported(movement));
	struct collection *gc = innermost(movement);
	if (!gc || !gc->sweeping || gc->stage != LISTING || movement->listing_doubted)
		return NULL;
	movement->listing_doubted = true;
	TRY(doubts_note_sweep(&movement->doubts, &movement->map, &movement->listing));
	return check_count(movement, movement->doubts.by_label.count);
}

static void on_heap_history(struct movement *movement, const struct nettrace_event *event)
{
	struct gc_heap_history heap;
	if (gc_heap_history_read(event, &heap))
		doubts_note_heap(&movement->doubts, &heap);
}

static struct error *close_sweep(struct movement *movement)
{
	TRY(doubts_close_sweep(&movement->doubts, &movement->map, &movement->listing));
	return check_count(movement, movement->doubts.by_label.count);
}

static struct error *on_start(struct movement *movement, struct cursor *payload)
{
	struct collection gc = { .stage = LISTING };
	TRY(cursor_u32(payload, &gc.number));
	TRY(cursor_u32(payload, &gc.depth));
	TRY(apply_if_reported(movement));
	if (movement->last_gc && gc.number != movement->last_gc + 1)
		TRY(unreported(movement, movement->last_gc + 1));
	if (movement->running_count == MAX_NESTED)
		return error_new(ERROR_CORRUPT, "GC %" PRIu32 " began while two others ran", gc.number);
	if (gc.depth >= FULL_DEPTH)
		TRY(close_sweep(movement));
	movement->last_gc = gc.number;
	movement->running[movement->running_count++] = gc;
	return NULL;
}

static struct error *on_end(struct movement *movement, struct cursor *payload)
{
	uint32_t number;
	TRY(cursor_u32(payload, &number));
	size_t index = 0;
	while (index < movement->running_count && movement->running[index].number != number)
		index++;
	if (index == movement->running_count)
		return unreported(movement, number); /* it began before the session did */

	struct collection gc = movement->running[index];
	movement->running[index] = movement->running[--movement->running_count];
	struct error *error = NULL;
	if (gc.stage == LISTING && gc.depth >= FULL_DEPTH)
		error = unreported(movement, number); /* something always survives a full GC */
	else if (gc.stage != APPLIED)
		error = apply(movement, &gc);
	drop_reports(&gc);
	return error;
}

static struct error *add_to_listing(struct movement *movement, struct labelled_range range)
{
	if (!movement->listing_open)
		movement->listing.count = 0;
	movement->listing_open = true;
	movement->listing_doubted = false;
	if (movement->listing.count >= MAX_CONDEMNED_RANGES)
		return error_new(ERROR_LIMIT, "GC %" PRIu32 " listed too many ranges", movement->last_gc);
	TRY_ALLOC(vector_push(&movement->listing, range));
	return NULL;
}

static void end_listing(struct movement *movement)
{
	if (TAKE(movement->listing_open, false))
		labelled_ranges_sort(movement->listing.items, movement->listing.count);
}

/*
 * The ranges are listed again when the GC ends. That listing condemns only if nothing survived, and then the
 * condemned generations hold nothing.
 */
static struct error *on_generation_range(struct movement *movement, struct collection *gc,
					 struct cursor *payload)
{
	uint8_t generation;
	uint64_t address, used, reserved;
	TRY(cursor_u8(payload, &generation));
	TRY(cursor_u64(payload, &address));
	TRY(cursor_u64(payload, &used));
	TRY(cursor_u64(payload, &reserved));
	TRY(check_range(address, MAX(used, reserved)));
	TRY(add_to_listing(movement, (struct labelled_range){ address, MAX(used, reserved), generation }));
	if (gc->stage != LISTING || (gc->depth < FULL_DEPTH && generation > gc->depth))
		return NULL;
	if (gc->cleared.count >= MAX_CONDEMNED_RANGES)
		return error_new(ERROR_LIMIT, "GC %" PRIu32 " listed too many ranges", gc->number);
	return clear(gc, address, MAX(used, reserved));
}

static struct error *on_survivors(struct movement *movement, struct collection *gc, struct cursor *payload,
				  bool moved)
{
	if (gc->stage == APPLIED)
		return error_new(ERROR_CORRUPT, "GC %" PRIu32 " reported its survivors twice", gc->number);
	/* A background GC also sweeps the space that foreground ones have taken since it began. */
	if (gc->sweeping && gc->stage == LISTING)
		vector_for_each(range, &movement->listing)
			TRY(clear(gc, range->address, range->length));
	gc->stage = REPORTING;

	uint32_t count;
	TRY(cursor_skip(payload, sizeof(uint32_t))); /* Index */
	TRY(cursor_u32(payload, &count));
	TRY(cursor_skip(payload, sizeof(uint16_t))); /* ClrInstanceID */
	for (uint32_t i = 0; i < count; i++) {
		uint64_t from, to, length;
		TRY(cursor_u64(payload, &from));
		to = from;
		if (moved)
			TRY(cursor_u64(payload, &to));
		TRY(cursor_u64(payload, &length));
		TRY(check_range(MAX(from, to), length));
		if (gc->sweeping) {
			TRY(doubts_note_survivors(&movement->doubts, &movement->listing, from, length));
			TRY(check_count(movement, movement->doubts.sweep.survivors.count));
		}
		TRY(range_map_copy(&movement->map, from, length, to, &gc->landed));
		if (to != from && range_map_overlaps(&movement->map, to, length))
			TRY(clear(gc, to, length));
		TRY(check_count(movement, MAX(gc->landed.count, gc->cleared.count)));
	}
	return NULL;
}

struct error *movement_event(struct movement *movement, const struct nettrace_event *event)
{
	if (event->provider != NETTRACE_PROVIDER_RUNTIME)
		return NULL;
	struct cursor payload = cursor_over(event->payload, event->payload_size, "a GC event");
	struct collection *gc = innermost(movement);
	TRY(roll_call_event(&movement->roll_call, event, gc && gc->sweeping));
	switch (event->id) {
	case EVENT_GC_START:
		end_listing(movement);
		return on_start(movement, &payload);
	case EVENT_GC_END:
		end_listing(movement);
		return on_end(movement, &payload);
	case EVENT_GC_SUSPEND_BEGIN:
		return on_suspend(movement, &payload);
	case EVENT_GC_RESTART_BEGIN:
		end_listing(movement);
		return on_restart(movement);
	case EVENT_GC_PER_HEAP_HISTORY:
		on_heap_history(movement, event);
		return NULL;
	case EVENT_GC_GENERATION_RANGE:
		return gc ? on_generation_range(movement, gc, &payload) : NULL;
	case EVENT_GC_BULK_SURVIVING_RANGES:
	case EVENT_GC_BULK_MOVED_RANGES:
		end_listing(movement);
		return gc ? on_survivors(movement, gc, &payload, event->id == EVENT_GC_BULK_MOVED_RANGES)
			  : NULL;
	default:
		return NULL;
	}
}

struct error *movement_follow(struct movement *movement, struct labelled_range range)
{
	TRY(check_range(range.address, range.length));
	TRY(check_count(movement, movement->map.count + 1 + range.length / RANGE_BLOCK_BYTES));
	return range_map_set(&movement->map, &range, 1);
}

size_t movement_count(const struct movement *movement)
{
	return movement->map.count;
}

struct error *movement_ranges(const struct movement *movement, struct labelled_range **ret, size_t *count)
{
	_cleanup_(range_list_deinit) struct range_list list = { 0 };
	TRY(range_map_copy(&movement->map, 0, RANGE_MAP_END, 0, &list));
	*count = list.count;
	*ret = TAKE_PTR(list.items);
	return NULL;
}

struct error *movement_mark(struct movement *movement, struct identity *identity)
{
	_cleanup_(range_list_deinit) struct range_list followed = { 0 };
	_cleanup_(range_list_deinit) struct range_list doubted = { 0 };
	TRY(close_sweep(movement));
	TRY(range_map_copy(&movement->map, 0, RANGE_MAP_END, 0, &followed));
	TRY(doubts_locate(&movement->doubts, &followed, &doubted));
	identity->number = ++movement->doubts.snapshots;
	movement->roll_call.payload_bytes = 0; /* another session carries on */
	/*
	 * A capture waits out a background GC. Should one be under way even so, no listing places these
	 * labels.
	 */
	if (movement->running_count > 0 && movement->running[0].stage != APPLIED)
		TRY(doubts_add(&movement->doubts, &followed));
	identity->range_count = followed.count;
	identity->ranges = TAKE_PTR(followed.items);
	identity->doubt_count = doubted.count;
	identity->doubts = TAKE_PTR(doubted.items);
	return NULL;
}
