#include "model/gc.h"

const char *gc_reason_name(uint32_t reason)
{
	static const char *const names[] = {
		"small_allocation",
		"induced",
		"low_memory",
		"empty",
		"large_allocation",
		"out_of_small_space",
		"out_of_large_space",
		"induced_not_forced",
		"stress",
		"low_memory_blocking",
		"induced_compacting",
		"host_low_memory",
		"provisional_mode_full",
		"host_low_memory_blocking",
	};
	return reason < sizeof(names) / sizeof(*names) ? names[reason] : "other";
}
