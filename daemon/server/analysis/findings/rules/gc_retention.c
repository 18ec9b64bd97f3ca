/* Garbage and empty regions that the GC keeps. Not a leak. */
#include "analysis/findings/rule.h"

#define LEAST_BYTES (64 * MIB)

/* Only settings that are not on yet. */
static const char *advise(struct examination *exam)
{
	const struct gc_facts *gc = &exam->now->heap->gc;
	uint32_t tuning = tuning_of(exam);
	const char *settings[] = {
		tuning & TUNED_CONSERVE_MEMORY ? NULL : "DOTNET_GCConserveMemory=5",
		is_known(gc->hard_limit_bytes) ? NULL : "a DOTNET_GCHeapHardLimit",
		tuning & TUNED_GEN0_SIZE ? NULL : "a small DOTNET_GCgen0size",
		tuning & TUNED_DYNAMIC_ADAPTATION || !gc->server ? NULL : "DOTNET_GCDynamicAdaptationMode=1",
	};
	const char *list = "";
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i])
			list = phrase(exam, "%s%s%s", list, *list ? ", or " : " To keep less, set ",
				      settings[i]);
	return phrase(exam, "This is no leak: the GC collects when it needs the room.%s%s", list,
		      *list ? "." : "");
}

void gc_retention(struct examination *exam)
{
	const struct heap *heap = exam->now->heap;
	const struct memory *memory = exam->now->memory;
	if (!heap || !memory || !is_known(memory->gc_resident_bytes))
		return;
	uint64_t empty = memory->uses[USE_GC_EMPTY].resident_bytes;
	/* Garbage that was never written to takes no memory. */
	uint64_t bytes = MIN(known_or(heap->garbage_bytes, 0) + known_or(empty, 0),
			     subtract_or_zero(memory->gc_resident_bytes, heap->live_bytes));
	if (bytes < LEAST_BYTES || bytes < memory->gc_resident_bytes / 2)
		return;
	struct draft *draft =
		report(exam, "gc_retention", SEVERITY_INFO, bytes,
		       phrase(exam, "The GC keeps %s of garbage and empty regions, beside %s of live objects",
			      units_size(bytes).text, units_size(heap->live_bytes).text),
		       advise(exam));
	show_bytes(draft, "Garbage", heap->garbage_bytes, "account");
	show_bytes(draft, "Empty regions, resident", empty, "account");
	show_bytes(draft, "Live objects", heap->live_bytes, "types");
}
