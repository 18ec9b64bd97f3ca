/*
 * A handle on one run of a process. Everything read through it belongs to that run, even if the pid is
 * reused.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "model/process.h"

struct process {
	pid_t pid;
	uint64_t start_ticks;
	int proc_fd; /* /proc/PID */
	int pidfd;   /* readable once it has ended; -1 where the kernel or a sandbox refuses pidfds */
};

#define PROCESS_INIT ((struct process){ .proc_fd = -1, .pidfd = -1 })
#define _cleanup_process_ __attribute__((cleanup(process_close)))

/* A `start_ticks` of 0 accepts whichever run has the pid now. A thread's id and a zombie are not found. */
struct error *process_open(pid_t pid, uint64_t start_ticks, struct process *ret);
void process_close(struct process *process);
bool process_is_alive(const struct process *process);

/* How the message of a denied access ends. */
#define PROCESS_DENIED_ADVICE ": run heapwatch as that process's user, or as root with CAP_SYS_PTRACE"

/* Open or read /proc/PID/NAME. The error says whether the process has gone or access is denied. */
struct error *process_open_entry(const struct process *process, const char *name, int flags, int *ret);
/* Replaces what `ret` holds. A NUL follows the contents. */
struct error *process_read_entry(const struct process *process, const char *name, struct buffer *ret);

/* A variable of the environment that the process started with, or NULL if it has none. Free it. */
struct error *process_getenv(const struct process *process, const char *name, char **ret);

/* Whether it shares our namespace of a kind: "mnt", "pid", "net", "user" or "time". */
struct error *process_shares_namespace(const struct process *process, const char *kind, bool *ret);

/* "process PID has ended", as ERROR_NOT_FOUND. */
struct error *process_gone_error(pid_t pid);

/* Whether we ourselves hold a capability, such as CAP_SYS_PTRACE. */
bool process_self_has_capability(int capability);
