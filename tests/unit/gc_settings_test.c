#include "base/unknown.h"
#include "base/util.h"
#include "heap/walk/gc_settings.h"
#include "support/test.h"

#include <string.h>

struct one_knob {
	struct gc_knobs knobs;
	const char *name, *value;
};

static const char *find_knob(const struct gc_knobs *knobs, const char *name)
{
	const struct one_knob *knob = CONTAINER_OF(knobs, struct one_knob, knobs);
	return strcmp(name, knob->name) ? NULL : knob->value;
}

static void test_derives_limits_as_the_gc_does(void **state)
{
	static const struct {
		const char *variable, *knob, *value;
		uint64_t container, limit, threshold;
	} cases[] = {
		{ "", "", "", UNKNOWN, UNKNOWN, 85000 },
		{ "", "", "", 400 * MIB, 300 * MIB, 85000 },
		{ "", "", "", 16 * MIB, 20 * MIB, 85000 },
		{ "", "", "", 64 * GIB, UNKNOWN, 85000 },
		{ "DOTNET_GCHeapHardLimit=C800000", "System.GC.HeapHardLimit", "1", GIB, 200 * MIB, 85000 },
		{ "COMPlus_GCHeapHardLimitPercent=0x19", "", "", UNKNOWN, 2 * GIB, 85000 },
		{ "", "System.GC.HeapHardLimitPercent", "50", GIB, 512 * MIB, 85000 },
		{ "", "System.GC.HeapHardLimit", "209715200", UNKNOWN, 200 * MIB, 85000 },
		{ "DOTNET_GCHeapHardLimitSOH=100", "System.GC.HeapHardLimitLOH", "0x100", GIB, 512, 85000 },
		{ "", "System.GC.LOHThreshold", "120000", UNKNOWN, UNKNOWN, 120000 },
		{ "DOTNET_GCLOHThreshold=10", "", "", UNKNOWN, UNKNOWN, 85000 },
	};
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct one_knob knob = { { .find = find_knob }, cases[i].knob, cases[i].value };
		struct heap_reader_host host = { .environment = cases[i].variable,
						 .environment_size = strlen(cases[i].variable),
						 .container_limit_bytes = cases[i].container,
						 .host_total_bytes = 8 * GIB };
		struct gc_settings settings = gc_settings_derive(&host, &knob.knobs);
		assert_int_equal(settings.hard_limit_bytes, cases[i].limit);
		assert_int_equal(settings.loh_threshold_bytes, cases[i].threshold);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_derives_limits_as_the_gc_does) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
