/*
 * Making one system call in a thread of the target.
 *
 * The call is made by instructions that the target's C library already has, and returns into a signal frame
 * that holds the thread's own state. While we live, that frame is never used. If we die at any step, the
 * thread finishes the call and restores itself through rt_sigreturn.
 *
 * ERROR_UNSUPPORTED means that injection is not known to be safe, and that the thread is as it was.
 */
#pragma once

#include "tracer/tracee.h"

/* How a child of inject_clone() exits if it ever runs. */
#define INJECT_ORPHAN_STATUS 104

struct injector {
	const struct process *process;
	uint64_t call_address;	    /* of `syscall; ret` */
	uint64_t sigreturn_address; /* of the C library's signal return stub */
};

/* The reasons against injection that show without stopping anything. */
struct error *inject_probe(const struct process *process);

/* Probes, and finds the instructions. The process runs meanwhile. */
struct error *injector_init(struct injector *injector, const struct process *process);

/* Whether `a` is the better thread to make a call in. Either may be NULL, or unfit. */
bool inject_prefers(const struct tracee *a, const struct tracee *b);

/*
 * Clones the process, provided that every call below would be allowed too. The child shares the descriptor
 * table, sends no signal when it ends, and is traced by us, stopped before its first instruction. `*ret_pid`
 * is its pid in our namespace, and `*ret_inner_pid` in the target's.
 */
struct error *inject_clone(const struct injector *injector, struct tracee *thread, pid_t *ret_pid,
			   pid_t *ret_inner_pid);

/* Gives such a child an empty descriptor table of its own. */
struct error *inject_close_descriptors(const struct injector *injector, struct tracee *child);

/* Puts zeroed private memory in place of a range of such a child's. */
struct error *inject_map_private(const struct injector *injector, struct tracee *child, uint64_t address,
				 uint64_t size);

/* Has such a child let go of a range's pages, so that the target no longer shares them. */
struct error *inject_release(const struct injector *injector, struct tracee *child, uint64_t address,
			     uint64_t size);
/* Removes the zombie of such a child, which only its parent can do. */
struct error *inject_reap(const struct injector *injector, struct tracee *thread, pid_t inner_pid);
/* Gives us a userfaultfd for the process's memory, of the kind that needs no privilege, and leaves it none.
 */
struct error *inject_take_userfaultfd(const struct injector *injector, struct tracee *thread, int *ret);
