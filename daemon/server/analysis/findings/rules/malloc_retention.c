/* Freed memory that glibc keeps resident. Not a leak. */
#include "analysis/findings/rule.h"

#define LEAST_BYTES (32 * MIB)

void malloc_retention(struct examination *exam)
{
	const struct memory *memory = exam->now->memory;
	uint64_t bytes = memory ? known_or(memory->malloc.free_resident_bytes, 0) : 0;
	if (bytes < LEAST_BYTES || bytes < memory->resident_bytes / 5)
		return;
	struct draft *draft = report(
		exam, "malloc_retention", SEVERITY_INFO, bytes,
		phrase(exam, "malloc holds on to %s that the program has freed, in %s arena%s",
		       units_size(bytes).text, units_count(memory->malloc.arenas).text,
		       memory->malloc.arenas == 1 ? "" : "s"),
		phrase(exam,
		       "This is no leak: malloc reuses it. To keep less, %s%scall malloc_trim(0) after a "
		       "burst.",
		       tuning_of(exam) & TUNED_MALLOC_ARENAS ? "" : "set MALLOC_ARENA_MAX=2, or ",
		       tuning_of(exam) & TUNED_MALLOC_TRIM ? "" : "set MALLOC_TRIM_THRESHOLD_=131072, or "));
	show_bytes(draft, "Freed, still resident", bytes, "account");
	show_bytes(draft, "In use", memory->malloc.in_use_bytes, "account");
	show_count(draft, "Arenas", memory->malloc.arenas, "regions");
}
