#include "allocations/roll_call.h"

#include "base/cursor.h"
#include "base/util.h"
#include "diagnostics/nettrace.h"
#include "diagnostics/runtime_events.h"

/* A session that has carried less cannot have filled its buffer. */
#define HARMLESS_BYTES (8 * MIB)

void roll_call_deinit(struct roll_call *call)
{
	map_deinit(&call->markers);
	map_deinit(&call->sweepers);
}

/*
 * Each thread of a blocking GC reports its marking. Those of a background GC report only survivors, and a
 * heap may have none, so their silence counts only where events can have been lost.
 */
static struct error *count_threads(struct roll_call *call, const struct nettrace_event *event)
{
	struct cursor payload = cursor_over(event->payload, event->payload_size, "a GC event");
	uint32_t heaps;
	TRY(cursor_skip(&payload, sizeof(uint64_t)));
	TRY(cursor_u32(&payload, &heaps));

	struct map *threads = call->markers.count ? &call->markers : &call->sweepers;
	size_t heard = threads->count;
	bool must_all_speak = threads == &call->markers || call->payload_bytes >= HARMLESS_BYTES;
	map_deinit(threads);
	if (heard && heard < heaps && must_all_speak)
		return error_new(ERROR_GONE, "only %zu of the GC's %u threads reported", heard, heaps);
	return NULL;
}

struct error *roll_call_event(struct roll_call *call, const struct nettrace_event *event, bool sweeping)
{
	call->payload_bytes += event->payload_size;
	if (event->id == EVENT_GC_MARK)
		TRY_ALLOC(map_put(&call->markers, event->thread, 0));
	if (event->id == EVENT_GC_BULK_SURVIVING_RANGES && sweeping)
		TRY_ALLOC(map_put(&call->sweepers, event->thread, 0));
	return event->id == EVENT_GC_GLOBAL_HISTORY ? count_threads(call, event) : NULL;
}
