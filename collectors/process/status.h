/* /proc/PID/stat and /proc/PID/status, of a process or of its threads. */
#pragma once

#include "process/process.h"

#define PROCESS_MAX_GROUPS 256

struct process_stat {
	char name[64]; /* comm, as raw bytes */
	char state;    /* R, S, D, T, t, Z... */
	pid_t parent_pid;
	bool kernel_thread;
	bool forked_without_exec;
	bool exiting;
	int exit_signal;
	uint64_t threads;
	uint64_t start_ticks;
	uint64_t program_id; /* changes on exec; 0 without ptrace access */
	int exit_status;     /* of a zombie, as waitpid gives it; 0 without ptrace access */
};

struct process_status {
	char name[64];
	char state;
	pid_t group_pid; /* the process that the thread belongs to */
	pid_t inner_pid; /* in its own pid namespace */
	pid_t tracer_pid;
	uid_t uid; /* effective */
	gid_t gid;
	bool mixed_ids;			  /* its real, effective, saved and file ids are not all equal */
	gid_t groups[PROCESS_MAX_GROUPS]; /* further ones are left out */
	size_t group_count;
	uint64_t capabilities; /* effective, a bit each */
	int seccomp_mode;      /* 0 none, 1 strict, 2 filter */
	bool shadow_stack;
	/* UNKNOWN for a kernel thread or a zombie. */
	uint64_t resident_bytes, anonymous_bytes, swap_bytes, page_table_bytes;
};

struct error *process_read_stat(const struct process *process, struct process_stat *ret);
struct error *process_read_status(const struct process *process, struct process_status *ret);
struct error *process_read_thread_status(const struct process *process, pid_t tid,
					 struct process_status *ret);

struct error *process_parse_stat(const char *text, struct process_stat *ret);
struct error *process_parse_status(const char *text, struct process_status *ret);

/* Who a process runs as and what it runs: taken before a stop, and checked after it. */
struct process_identity {
	uid_t uid;
	gid_t gid;
	uint64_t capabilities;
	uint64_t program_id;
	dev_t executable_device;
	ino_t executable_inode;
};

struct error *process_read_identity(const struct process *process, struct process_identity *ret);
/* Fails, naming the difference, unless the process is alive and still has this identity. */
struct error *process_check_identity(const struct process *process, const struct process_identity *expected);
