#include "process/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/unknown.h"
#include "process/scan.h"

/* Fields of stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_START_CODE = 26,
	STAT_START_STACK = 28,
	STAT_EXIT_SIGNAL = 38,
	STAT_EXIT_CODE = 52,
};

enum { PF_EXITING = 0x4, PF_FORKNOEXEC = 0x40, PF_KTHREAD = 0x200000 };

static void copy_name(char ret[64], const char *start, const char *end)
{
	snprintf(ret, 64, "%.*s", (int)(end - start < 63 ? end - start : 63), start);
}

struct error *process_parse_stat(const char *text, struct process_stat *ret)
{
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	uint64_t fields[STAT_EXIT_CODE + 1] = { 0 };

	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return error_new(ERROR_CORRUPT, "a process's stat file has no name and state");
	const char *at = close + 3;
	for (int i = STAT_STATE + 1; i <= STAT_EXIT_CODE; i++) {
		bool negative = scan_literal(&at, " -");

		if (!scan_decimal(&at, &fields[i]))
			return error_new(ERROR_CORRUPT, "field %d of a process's stat file is malformed", i);
		if (negative)
			fields[i] = -fields[i];
	}
	*ret = (struct process_stat){
		.state = close[2],
		.parent_pid = (pid_t)fields[STAT_PARENT],
		.kernel_thread = fields[STAT_FLAGS] & PF_KTHREAD,
		.forked_without_exec = fields[STAT_FLAGS] & PF_FORKNOEXEC,
		.exiting = fields[STAT_FLAGS] & PF_EXITING,
		.exit_signal = (int)fields[STAT_EXIT_SIGNAL],
		.threads = fields[STAT_THREADS],
		.start_ticks = fields[STAT_START_TIME],
		.exit_status = (int)fields[STAT_EXIT_CODE],
	};
	/* Both addresses are chosen afresh by exec. They are mixed so as not to give away the layout. */
	if (fields[STAT_START_STACK])
		ret->program_id =
			(((fields[STAT_START_STACK] * 0x9e3779b97f4a7c15) ^ fields[STAT_START_CODE]) *
				 0xff51afd7ed558ccd >>
			 32) |
			1;
	copy_name(ret->name, open + 1, close);
	return NULL;
}

/* "real effective saved file" */
static bool parse_ids(const char *at, uint32_t *effective, bool *mixed)
{
	uint64_t ids[4];

	for (int i = 0; i < 4; i++) {
		if (!at || !scan_decimal(&at, &ids[i]))
			return false;
		*mixed |= ids[i] != ids[0];
	}
	*effective = (uint32_t)ids[1];
	return true;
}

static int small_field(const char *text, const char *key)
{
	uint64_t value = scan_number_field(text, key, 1);

	return value > INT32_MAX ? 0 : (int)value;
}

struct error *process_parse_status(const char *text, struct process_status *ret)
{
	*ret = (struct process_status){
		.group_pid = small_field(text, "Tgid:"),
		.inner_pid = small_field(text, "Pid:"),
		.tracer_pid = small_field(text, "TracerPid:"),
		.seccomp_mode = small_field(text, "Seccomp:"),
		.resident_bytes = scan_number_field(text, "VmRSS:", 1024),
		.anonymous_bytes = scan_number_field(text, "RssAnon:", 1024),
		.swap_bytes = scan_number_field(text, "VmSwap:", 1024),
		.page_table_bytes = scan_number_field(text, "VmPTE:", 1024),
	};
	const char *name = scan_field(text, "Name:\t"), *state = scan_field(text, "State:\t"), *at;
	uint64_t value;

	if (!name || !state || !parse_ids(scan_field(text, "Uid:"), &ret->uid, &ret->mixed_ids) ||
	    !parse_ids(scan_field(text, "Gid:"), &ret->gid, &ret->mixed_ids))
		return error_new(ERROR_CORRUPT, "a process's status file lacks its name, state or user");
	copy_name(ret->name, name, strchrnul(name, '\n'));
	ret->state = *state;
	for (at = scan_field(text, "NSpid:"); at && scan_decimal(&at, &value);)
		ret->inner_pid = (pid_t)value;
	for (at = scan_field(text, "Groups:");
	     at && ret->group_count < PROCESS_MAX_GROUPS && scan_decimal(&at, &value);)
		ret->groups[ret->group_count++] = (gid_t)value;
	if ((at = scan_field(text, "CapEff:")))
		scan_hex(&at, &ret->capabilities);
	if ((at = scan_field(text, "x86_Thread_features:")))
		ret->shadow_stack = memmem(at, strcspn(at, "\n"), "shstk", 5);
	return NULL;
}

struct error *process_read_stat(const struct process *process, struct process_stat *ret)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY(process_read_entry(process, "stat", &text));
	return process_parse_stat(buffer_text(&text), ret);
}

static struct error *read_status(const struct process *process, const char *entry, struct process_status *ret)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY(process_read_entry(process, entry, &text));
	return process_parse_status(buffer_text(&text), ret);
}

struct error *process_read_status(const struct process *process, struct process_status *ret)
{
	return read_status(process, "status", ret);
}

struct error *process_read_thread_status(const struct process *process, pid_t tid, struct process_status *ret)
{
	char entry[48];

	snprintf(entry, sizeof(entry), "task/%d/status", tid);
	return read_status(process, entry, ret);
}

struct error *process_read_identity(const struct process *process, struct process_identity *ret)
{
	_cleanup_close_ int executable = -1;
	struct process_status status;
	struct process_stat stat;
	struct statx file;

	TRY(process_read_status(process, &status));
	TRY(process_read_stat(process, &stat));
	TRY(process_open_entry(process, "exe", O_PATH, &executable));
	/* This runs while the target is stopped, so it must not wait for a file server. */
	if (statx(executable, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) < 0)
		return error_os(errno, "examining the executable of process %d", process->pid);
	*ret = (struct process_identity){
		.uid = status.uid,
		.gid = status.gid,
		.capabilities = status.capabilities,
		.program_id = stat.program_id,
		.executable_device = makedev(file.stx_dev_major, file.stx_dev_minor),
		.executable_inode = file.stx_ino,
	};
	return NULL;
}

struct error *process_check_identity(const struct process *process, const struct process_identity *expected)
{
	struct process_identity now;

	TRY(process_read_identity(process, &now));
	if (now.uid != expected->uid || now.gid != expected->gid ||
	    now.capabilities != expected->capabilities)
		return error_new(ERROR_CONFLICT, "process %d has changed its user or its rights",
				 process->pid);
	if (now.program_id != expected->program_id || now.executable_device != expected->executable_device ||
	    now.executable_inode != expected->executable_inode)
		return error_new(ERROR_CONFLICT, "process %d has started another program", process->pid);
	return NULL;
}
