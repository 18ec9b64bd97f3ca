#include "unmanaged/control.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/text.h"
#include "diagnostics/ipc.h"
#include "diagnostics/port.h"
#include "process/files.h"
#include "unmanaged/library.h"
#include "unmanaged/reader.h"

enum { COMMAND_TIMEOUT_MS = 20000 };

static struct error *find_ledger(const struct process *target, enum tracker_state *ret_state,
				 struct ledger *ret)
{
	_cleanup_maps_ struct maps maps = { 0 };
	_cleanup_close_ int memory = -1;
	TRY(maps_read(target, MAPS_RANGES, &maps));
	*ret_state = TRACKER_ABSENT;
	if (!ledger_library(&maps))
		return NULL;

	TRY(process_open_entry(target, "mem", O_RDONLY, &memory));
	struct memory_file file = memory_file(memory);
	if (!ledger_find(&maps, &file.reader, ret))
		return error_new(
			ERROR_UNSUPPORTED,
			"process %d holds the tracker of another version of heapwatch, until it ends",
			target->pid);
	*ret_state = ledger_is_recording(ret) ? TRACKER_RECORDING : TRACKER_STOPPED;
	return NULL;
}

struct error *tracker_get_state(const struct process *target, enum tracker_state *ret)
{
	struct ledger ledger;
	return find_ledger(target, ret, &ledger);
}

/* The runtime itself heeds these only at its start, and would load the library all the same. */
static struct error *check_profilers_allowed(const struct process *target)
{
	static const char *const names[] = { "DOTNET_EnableDiagnostics_Profiler",
					     "COMPlus_EnableDiagnostics_Profiler" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		_cleanup_free_ char *value = NULL;
		char *end;
		TRY(process_getenv(target, names[i], &value));
		if (value && strtoul(value, &end, 16) == 0 && end != value)
			return error_new(ERROR_UNSUPPORTED, "process %d forbids profilers with %s=0",
					 target->pid, names[i]);
	}
	return NULL;
}

static struct error *check_libc(const struct process *target)
{
	_cleanup_maps_ struct maps maps = { 0 };
	TRY(maps_read(target, MAPS_RANGES, &maps));
	if (maps_find_file(&maps, "libc.so.6"))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "the tracker needs glibc 2.35 or later, and process %d uses another C library, or "
			 "an older one",
			 target->pid);
}

struct error *tracker_check_startable(const struct process *target)
{
	TRY(tracker_library_check());
	TRY(check_profilers_allowed(target));
	TRY(check_libc(target));
	_cleanup_error_ struct error *err = diagnostics_probe(target);
	if (!err)
		return NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"the tracker is loaded and started through a .NET diagnostics socket, and %s. Or start the "
		"program with `heapwatch run --record unmanaged`",
		err->message);
}

static struct error *send_command(const struct process *target, const char *path,
				  struct ledger_command command)
{
	uint8_t class_id[16];
	uint32_t result;
	_Static_assert(sizeof(command) == sizeof(class_id), "a command travels as a class id");
	memcpy(class_id, &command, sizeof(class_id));
	TRY(ipc_attach_profiler(target, class_id, path, NULL, 0, COMMAND_TIMEOUT_MS, &result));
	if (result == LEDGER_DECLINED)
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "the runtime could not load the tracker (0x%08x), which needs glibc 2.35 or later",
			 result);
}

static struct error *write_library(const void *path, int *ret)
{
	*ret = -1;
	return tracker_library_write(path);
}

static struct error *remove_library(const void *path, int *ret)
{
	*ret = -1;
	return unlink(path) ? error_os(errno, "removing %s", (const char *)path) : NULL;
}

static bool is_plain_path(const char *path)
{
	for (const char *c = path; *c; c++)
		if (*c < ' ' || *c > '~' || *c == '$' || *c == '\\')
			return false;
	return path[0] == '/';
}

/* Writes the library where the target can map it, as the target's user and within its root. */
static struct error *deliver(const struct process *target, char **ret)
{
	_cleanup_free_ char *temporary = NULL;
	_cleanup_buffer_ struct buffer reasons = { 0 };
	TRY(process_getenv(target, "TMPDIR", &temporary));
	const char *directories[] = { temporary, "/tmp", "/var/tmp", "/dev/shm", "/run" };
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		_cleanup_free_ char *path = NULL;
		int unused;
		if (!directories[i] || !is_plain_path(directories[i]))
			continue;
		TRY(tracker_library_path(directories[i], &path));
		_cleanup_error_ struct error *err = process_run_as(target, write_library, path, &unused);
		if (!err) {
			*ret = TAKE_PTR(path);
			return NULL;
		}
		buffer_printf(&reasons, "%s%s: %s", reasons.size ? "; " : "", directories[i], err->message);
	}
	return error_new(
		ERROR_UNSUPPORTED,
		"there is nowhere to put the tracker's library (%s). Give the process a TMPDIR that is "
		"writable and not noexec",
		buffer_text(&reasons));
}

static struct error *load_and_send(const struct process *target, struct ledger_command command)
{
	_cleanup_free_ char *path = NULL;
	int unused;
	TRY(deliver(target, &path));
	struct error *err = send_command(target, path, command);
	log_failure(process_run_as(target, remove_library, path, &unused), "process %d", target->pid);
	return err;
}

struct error *tracker_start(const struct process *target, uint32_t cap_mib, uint64_t before_bytes)
{
	struct ledger_command command = { LEDGER_VERB_START, cap_mib, before_bytes };
	enum tracker_state state;
	TRY(tracker_check_startable(target));
	TRY(tracker_get_state(target, &state));
	/* The loader knows a loaded library by its soname, though its file is long gone. */
	TRY(state == TRACKER_ABSENT ? load_and_send(target, command)
				    : send_command(target, LEDGER_LIBRARY, command));
	TRY(tracker_get_state(target, &state));
	if (state == TRACKER_RECORDING)
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "the tracker was loaded but did not start; it needs MADV_WIPEONFORK (Linux 4.14)");
}

static struct error *request_stop(const struct process *target, const struct ledger *ledger)
{
	_cleanup_close_ int memory = -1;
	const uint32_t requested = 1;
	TRY(process_open_entry(target, "mem", O_WRONLY, &memory));
	off_t address = (off_t)(ledger->self + offsetof(struct ledger, stop_requested));
	if (pwrite(memory, &requested, sizeof(requested), address) == sizeof(requested))
		return NULL;
	return error_os(errno, "telling the tracker in process %d to stop", target->pid);
}

struct error *tracker_stop(const struct process *target)
{
	enum tracker_state state;
	struct ledger ledger;
	TRY(find_ledger(target, &state, &ledger));
	if (state != TRACKER_RECORDING)
		return NULL;
	_cleanup_error_ struct error *unheard =
		send_command(target, LEDGER_LIBRARY, (struct ledger_command){ .verb = LEDGER_VERB_STOP });
	/* Look again: the process may have become another program while we waited for it. */
	TRY(unheard ? find_ledger(target, &state, &ledger) : NULL);
	return unheard && state == TRACKER_RECORDING ? request_stop(target, &ledger) : NULL;
}
