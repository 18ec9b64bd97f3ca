/* The library's three ways in: preloading, a command from the runtime, and the load of another library. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "unmanaged/tracker/tracker.h"

EXPORTED uint32_t DllGetClassObject(const void *class_id, const void *interface_id, void **ret);
EXPORTED void __gmon_start__(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct ledger_tables ledger_tables __attribute__((aligned(TRACKER_PAGE)));

struct ledger ledger __attribute__((aligned(64))) = {
	.magic = LEDGER_MAGIC,
	.self = (uintptr_t)&ledger,
	.module_count = LEDGER_FIRST_LIBRARY,
	.modules = (uintptr_t)ledger_modules,
	.tables = (uintptr_t)&ledger_tables,
	.shadows = (uintptr_t)ledger_shadows,
};

void tracker_mark_partial(uint32_t reason)
{
	if (!(__atomic_load_n(&ledger.partial, __ATOMIC_RELAXED) & reason))
		__atomic_fetch_or(&ledger.partial, reason, __ATOMIC_RELAXED);
}

static void stop(const void *unused)
{
	(void)unused;
	if (!tracker_recording())
		return;
	__atomic_store_n(&ledger.state, LEDGER_STOPPED, __ATOMIC_SEQ_CST);
	imports_sync(false);
	/*
	 * Each waits for its locks. A thread that takes one later finds the recording over, and writes
	 * nothing.
	 */
	blocks_drop();
	shadows_drop();
	mappings_drop();
	stacks_drop();
	system_clear(&ledger_tables, sizeof(ledger_tables));
}

void tracker_stop_now(void)
{
	imports_exclusively(stop, NULL);
}

static void start(const void *argument)
{
	const struct ledger_command *command = argument;
	stop(NULL);
	if (!locks_init())
		return;

	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	ledger.started_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	ledger.cap_bytes = (uint64_t)command->cap_mib << 20;
	ledger.before_bytes = command->before_bytes;
	ledger.partial = 0;
	ledger.missed_frees = 0;
	ledger.stop_requested = 0;

	/* Record only once every free is hooked, or a block freed meanwhile would seem to leak. */
	imports_sync(true);
	__atomic_store_n(&ledger.state, LEDGER_RECORDING, __ATOMIC_SEQ_CST);
}

/*
 * The runtime calls this to load a profiler. Declining leaves its one profiler slot as it was, and the
 * library stays because it is linked with -z nodelete.
 */
uint32_t DllGetClassObject(const void *class_id, const void *interface_id, void **ret)
{
	(void)interface_id;
	struct ledger_command command;
	memcpy(&command, class_id, sizeof(command));
	if (command.verb == LEDGER_VERB_START) {
		/* Join the global scope, where later libraries look for __gmon_start__. */
		dlopen(LEDGER_LIBRARY, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
		modules_expect_managed_code();
		imports_exclusively(start, &command);
	} else if (command.verb == LEDGER_VERB_STOP) {
		tracker_stop_now();
	}
	*ret = NULL;
	return LEDGER_DECLINED;
}

/*
 * glibc's start files make every library call this, if it exists, after relocation and before its
 * constructors: just when its imports should be hooked. Hooking dlopen would be too late, and would change
 * whose RUNPATH it uses.
 */
void __gmon_start__(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	imports_refresh();
}

static __attribute__((constructor)) void start_if_preloaded(void)
{
	Dl_info self;
	const char *preloads = getenv("LD_PRELOAD");
	const char *allowed = getenv("DOTNET_EnableDiagnostics_Profiler");
	if ((allowed && !strcmp(allowed, "0")) || !preloads || !dladdr(&ledger, &self) ||
	    !strstr(preloads, self.dli_fname))
		return;
	struct mallinfo2 heap = mallinfo2();
	struct ledger_command command = {
		.cap_mib = LEDGER_DEFAULT_CAP_MIB,
		.before_bytes = heap.uordblks + heap.hblkhd,
	};
	imports_exclusively(start, &command);
}
