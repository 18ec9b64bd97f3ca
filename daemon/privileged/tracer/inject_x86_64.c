#include "tracer/inject.h"

#ifdef __x86_64__

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/close_range.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "process/maps.h"
#include "process/status.h"
#include "tracer/seccomp_filter.h"

#define RED_ZONE_BYTES 128
#define SYSCALL_BYTES 2
#define MAX_LIBRARY_CODE_BYTES (16 << 20)
#define ALL_SIGNALS UINT64_MAX

static const char call_code[] = { 0x0f, 0x05, (char)0xc3 };
static const char sigreturn_code[] = { 0x48, (char)0xc7, (char)0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };

struct call {
	const char *name;
	long number;
	uint64_t arguments[6];
	unsigned unknown_arguments;
};

struct signal_frame {
	uint64_t return_address;
	ucontext_t context; /* the kernel ignores its empty uc_stack, so an alternate stack stays */
	_Alignas(64) struct user_fpregs_struct floating_point;
};

/* The thread's own frame is the lower, so that a signal handler that runs on top of it spoils neither. */
enum frame_slot { CHILD_FRAME = 1, OWN_FRAME = 2 };

static size_t read_memory(pid_t pid, uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t done = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	return done < 0 ? 0 : (size_t)done;
}

/* Reads piece by piece, since whatever is read becomes resident in the target. Gives 0 if it is absent. */
static uint64_t find_code(pid_t pid, const struct mapping *mapping, const char *code, size_t size)
{
	char piece[32 << 10];
	for (uint64_t at = mapping->start; at < mapping->end && at - mapping->start < MAX_LIBRARY_CODE_BYTES;
	     at += sizeof(piece) - size) {
		size_t wanted = mapping->end - at < sizeof(piece) ? mapping->end - at : sizeof(piece);
		const char *found = memmem(piece, read_memory(pid, at, piece, wanted), code, size);
		if (found)
			return at + (uint64_t)(found - piece);
	}
	return 0;
}

static bool is_c_library_code(const struct mapping *mapping)
{
	const char *name = mapping_file_name(mapping);
	return mapping->executable && !mapping->writable &&
	       (!strncmp(name, "libc.so", 7) || !strncmp(name, "libc-2.", 7) ||
		!strncmp(name, "ld-musl-", 8));
}

static struct error *check_status(const struct process_status *status)
{
	if (status->shadow_stack)
		return error_new(ERROR_UNSUPPORTED, "it uses shadow stacks");
	if (status->seccomp_mode == SECCOMP_MODE_STRICT)
		return error_new(ERROR_UNSUPPORTED, "it runs in seccomp's strict mode");
	return NULL;
}

struct error *inject_probe(const struct process *process)
{
	struct process_status status;
	TRY(process_read_status(process, &status));
	TRY(check_status(&status));
	if (status.seccomp_mode == SECCOMP_MODE_FILTER)
		TRY(seccomp_filter_check_readable());
	/* An empty range closes nothing. */
	if (syscall(SYS_close_range, ~0U, ~0U, 0) < 0)
		return error_new(ERROR_UNSUPPORTED,
				 "close_range, which came with Linux 5.9, is not available");
	return NULL;
}

struct error *injector_init(struct injector *injector, const struct process *process)
{
	*injector = (struct injector){ .process = process };
	TRY(inject_probe(process));
	_cleanup_maps_ struct maps maps = { 0 };
	TRY(maps_read(process, MAPS_RANGES, &maps));
	for (const struct mapping *mapping = maps.items; mapping < maps.items + maps.count; mapping++) {
		if (!is_c_library_code(mapping))
			continue;
		injector->call_address = find_code(process->pid, mapping, call_code, sizeof(call_code));
		injector->sigreturn_address =
			find_code(process->pid, mapping, sigreturn_code, sizeof(sigreturn_code));
		if (injector->call_address && injector->sigreturn_address)
			return NULL;
	}
	return error_new(ERROR_UNSUPPORTED,
			 "it has no C library with the instructions that injection borrows");
}

/* Left to restore itself, a thread can issue futex again, but restart_syscall would fail with EINTR. */
static int fitness(const struct tracee *thread)
{
	if (!thread || !thread->stopped || !thread->asleep || thread->signal)
		return 0;
	return thread->registers.orig_rax == SYS_futex ? 2 : 1;
}

bool inject_prefers(const struct tracee *a, const struct tracee *b)
{
	return fitness(a) > fitness(b);
}

static bool code_is_at(pid_t tid, uint64_t address, const char *code, size_t size)
{
	char found[16];
	return read_memory(tid, address, found, size) == size && !memcmp(found, code, size);
}

static struct seccomp_question question_for(const struct call *call, uint64_t next_instruction)
{
	struct seccomp_question question = {
		.call = { .nr = (int)call->number,
			  .arch = AUDIT_ARCH_X86_64,
			  .instruction_pointer = next_instruction },
		.unknown_arguments = call->unknown_arguments,
	};
	memcpy(question.call.args, call->arguments, sizeof(call->arguments));
	return question;
}

#define MAX_CHECKED_CALLS 6

/* Filters and shadow stacks belong to a thread, and may have come since the probe. */
static struct error *check_safety(const struct injector *injector, const struct tracee *thread,
				  const struct call *calls, size_t count)
{
	struct process_status status;
	TRY(process_read_thread_status(injector->process, thread->tid, &status));
	TRY(check_status(&status));
	if (!code_is_at(thread->tid, injector->call_address, call_code, sizeof(call_code)) ||
	    !code_is_at(thread->tid, injector->sigreturn_address, sigreturn_code, sizeof(sigreturn_code)))
		return error_new(ERROR_UNSUPPORTED, "its C library has changed");
	if (status.seccomp_mode == SECCOMP_MODE_DISABLED)
		return NULL;

	const struct call sigreturn = { "rt_sigreturn", SYS_rt_sigreturn, .unknown_arguments = ~0U };
	struct seccomp_question questions[MAX_CHECKED_CALLS + 1];
	for (size_t i = 0; i < count; i++)
		questions[i] = question_for(&calls[i], injector->call_address + SYSCALL_BYTES);
	questions[count] = question_for(&sigreturn, injector->sigreturn_address + sizeof(sigreturn_code));

	const struct seccomp_question *refused;
	TRY(seccomp_filter_find_refused(thread->tid, questions, count + 1, &refused));
	if (!refused)
		return NULL;
	return error_new(ERROR_UNSUPPORTED, "its seccomp filter does not allow %s",
			 refused == &questions[count] ? sigreturn.name : calls[refused - questions].name);
}

static uint64_t frame_address(const struct tracee *thread, enum frame_slot slot)
{
	return ((thread->registers.rsp - RED_ZONE_BYTES) & ~63ULL) - slot * sizeof(struct signal_frame);
}

static struct error *write_frame(const struct injector *injector, const struct tracee *thread,
				 enum frame_slot slot, const struct user_regs_struct *r, uint64_t signal_mask)
{
	uint64_t address = frame_address(thread, slot);
	struct signal_frame frame = { .return_address = injector->sigreturn_address };
	const uint64_t saved[] = { r->r8,
				   r->r9,
				   r->r10,
				   r->r11,
				   r->r12,
				   r->r13,
				   r->r14,
				   r->r15,
				   r->rdi,
				   r->rsi,
				   r->rbp,
				   r->rbx,
				   r->rdx,
				   r->rax,
				   r->rcx,
				   r->rsp,
				   r->rip,
				   r->eflags,
				   r->cs | r->ss << 48 };
	memcpy(frame.context.uc_mcontext.gregs, saved, sizeof(saved));
	memcpy(&frame.context.uc_sigmask, &signal_mask, sizeof(signal_mask));
	if (ptrace(PTRACE_GETFPREGS, thread->tid, NULL, &frame.floating_point) < 0)
		return error_os(errno, "reading the registers of thread %d", thread->tid);
	/* With no XSAVE marker in its last words, the kernel restores the legacy state alone. */
	memset(frame.floating_point.padding, 0, sizeof(frame.floating_point.padding));
	frame.context.uc_mcontext.fpregs =
		(void *)(uintptr_t)(address + offsetof(struct signal_frame, floating_point));

	/* Unlike /proc/PID/mem, this respects a stack's guard page. */
	struct iovec local = { &frame, sizeof(frame) },
		     remote = { (void *)(uintptr_t)address, sizeof(frame) };
	if (process_vm_writev(thread->tid, &local, 1, &remote, 1, 0) != sizeof(frame))
		return error_new(ERROR_UNSUPPORTED, "the stack of thread %d cannot be written", thread->tid);
	return NULL;
}

static struct user_regs_struct registers_for(const struct injector *injector, const struct tracee *thread,
					     const struct call *call)
{
	struct user_regs_struct r = thread->registers;
	r.rip = injector->call_address;
	r.rsp = frame_address(thread, OWN_FRAME);
	r.orig_rax = ~0ULL; /* nothing to restart */
	r.rax = (uint64_t)call->number;
	r.rdi = call->arguments[0];
	r.rsi = call->arguments[1];
	r.rdx = call->arguments[2];
	r.r10 = call->arguments[3];
	r.r8 = call->arguments[4];
	r.r9 = call->arguments[5];
	return r;
}

/* rt_sigreturn restarts nothing, so the frame itself must lead back into the interrupted call. */
static struct user_regs_struct registers_to_resume(const struct tracee *thread)
{
	struct user_regs_struct r = thread->registers;
	if (thread->asleep) {
		r.rax = r.orig_rax;
		r.rip -= SYSCALL_BYTES;
	}
	return r;
}

struct outcome {
	long result;
	pid_t child;
};

/* Runs to the call's exit. A call that has begun cannot be called off, so only the kill timer bounds this. */
static struct error *run_call(struct tracee *thread, struct outcome *ret)
{
	for (int call_stops = 0; call_stops < 2;) {
		enum tracee_stop stop;
		unsigned long child;
		if (ptrace(PTRACE_SYSCALL, thread->tid, NULL, NULL) < 0)
			return error_os(errno, "resuming thread %d", thread->tid);
		TRY(tracee_wait(thread, false, &stop));
		if (stop == TRACEE_ENDED)
			return error_os(ESRCH, "waiting for thread %d", thread->tid);
		/* All else is blocked, so this is SIGSTOP. It comes before the call, and is passed on. */
		if (stop == TRACEE_SIGNALED || stop == TRACEE_JOB_STOPPED)
			return error_new(ERROR_CONFLICT, "the process was stopped during the capture");
		if (stop == TRACEE_CLONED && ptrace(PTRACE_GETEVENTMSG, thread->tid, NULL, &child) == 0)
			ret->child = (pid_t)child;
		call_stops += stop == TRACEE_AT_SYSTEM_CALL;
	}
	struct user_regs_struct after;
	if (!tracee_read_registers(thread->tid, &after))
		return error_os(errno, "reading the registers of thread %d", thread->tid);
	ret->result = (long)after.rax;
	return NULL;
}

/* The mask differs from the thread's own only while the registers lead to the frame that restores it. */
static struct error *inject(const struct injector *injector, struct tracee *thread, const struct call *call,
			    struct outcome *ret)
{
	uint64_t own_mask, all = ALL_SIGNALS;
	if (ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(own_mask), &own_mask) < 0)
		return error_os(errno, "reading the signal mask of thread %d", thread->tid);
	struct user_regs_struct resume = registers_to_resume(thread);
	TRY(write_frame(injector, thread, OWN_FRAME, &resume, own_mask));

	struct user_regs_struct calling = registers_for(injector, thread, call);
	if (!tracee_write_registers(thread->tid, &calling))
		return error_os(errno, "setting the registers of thread %d", thread->tid);
	struct error *error = ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(all), &all) < 0
				      ? error_os(errno, "blocking the signals of thread %d", thread->tid)
				      : run_call(thread, ret);
	if (ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(own_mask), &own_mask) == 0)
		tracee_write_registers(thread->tid, &thread->registers);
	if (!error && ret->result < 0)
		return error_new(ERROR_UNSUPPORTED, "%s failed in it: %s", call->name,
				 strerror((int)-ret->result));
	return error;
}

static const struct call close_call = { "close_range", SYS_close_range, { 0, ~0U, CLOSE_RANGE_UNSHARE }, 0 };
static const struct call exit_call = { "exit", SYS_exit, { INJECT_ORPHAN_STATUS }, 0 };

/* A size of 0 stands for any range. */
static struct call map_call(uint64_t address, uint64_t size)
{
	const uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	return (struct call){
		"mmap", SYS_mmap, { address, size, PROT_READ | PROT_WRITE, flags, ~0ULL }, size ? 0 : 3
	};
}

static struct call release_call(uint64_t address, uint64_t size)
{
	return (struct call){ "madvise", SYS_madvise, { address, size, MADV_DONTNEED }, size ? 0 : 3 };
}

static struct call reap_call(pid_t inner_pid)
{
	return (struct call){ "wait4", SYS_wait4, { (uint64_t)inner_pid, 0, __WALL | WNOHANG }, !inner_pid };
}

struct error *inject_clone(const struct injector *injector, struct tracee *thread, pid_t *ret_pid,
			   pid_t *ret_inner_pid)
{
	/* With no exit signal, the target gets no SIGCHLD, and its own wait calls pass the child over. */
	const struct call clone_call = {
		"clone", SYS_clone, { CLONE_FILES, frame_address(thread, CHILD_FRAME) }, 0
	};
	const struct call all_calls[MAX_CHECKED_CALLS] = { clone_call,	   close_call,	       exit_call,
							   map_call(0, 0), release_call(0, 0), reap_call(0) };
	TRY(check_safety(injector, thread, all_calls, MAX_CHECKED_CALLS));

	struct user_regs_struct exiting = registers_for(injector, thread, &exit_call);
	TRY(write_frame(injector, thread, CHILD_FRAME, &exiting, ALL_SIGNALS));
	if (ptrace(PTRACE_SETOPTIONS, thread->tid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE) < 0)
		return error_os(errno, "following the clone of thread %d", thread->tid);

	struct outcome outcome = { 0 };
	struct error *error = inject(injector, thread, &clone_call, &outcome);
	*ret_pid = outcome.child;
	*ret_inner_pid = outcome.result > 0 ? (pid_t)outcome.result : 0;
	return error;
}

/* The child has the filters that inject_clone() asked. Its stack pointer is at the frame that exits. */
struct error *inject_close_descriptors(const struct injector *injector, struct tracee *child)
{
	struct outcome outcome = { 0 };
	return inject(injector, child, &close_call, &outcome);
}

struct error *inject_map_private(const struct injector *injector, struct tracee *child, uint64_t address,
				 uint64_t size)
{
	struct call call = map_call(address, size);
	struct outcome outcome = { 0 };
	TRY(inject(injector, child, &call, &outcome));
	return (uint64_t)outcome.result == address ? NULL
						   : error_new(ERROR_UNSUPPORTED, "mmap had no effect in it");
}

struct error *inject_release(const struct injector *injector, struct tracee *child, uint64_t address,
			     uint64_t size)
{
	struct call call = release_call(address, size);
	struct outcome outcome = { 0 };
	_cleanup_error_ struct error *error = inject(injector, child, &call, &outcome);
	/* The call complains of a hole in the range, but releases the rest. Pages that stay are the guard's
	 * concern. */
	return outcome.result < 0 ? NULL : TAKE_PTR(error);
}

struct error *inject_reap(const struct injector *injector, struct tracee *thread, pid_t inner_pid)
{
	struct call call = reap_call(inner_pid);
	struct outcome outcome = { 0 };
	TRY(check_safety(injector, thread, &call, 1));
	return inject(injector, thread, &call, &outcome);
}

struct error *inject_take_userfaultfd(const struct injector *injector, struct tracee *thread, int *ret)
{
	enum { OPEN, CLOSE };
	struct call calls[] = {
		[OPEN] = { "userfaultfd", SYS_userfaultfd, { O_CLOEXEC | UFFD_USER_MODE_ONLY }, 0 },
		[CLOSE] = { "close", SYS_close, .unknown_arguments = 1 },
	};
	struct outcome opened = { .result = -1 }, closed = { 0 };
	TRY(check_safety(injector, thread, calls, ARRAY_SIZE(calls)));
	TRY(inject(injector, thread, &calls[OPEN], &opened));

	_cleanup_close_ int fd =
		(int)syscall(SYS_pidfd_getfd, injector->process->pidfd, (int)opened.result, 0);
	int failure = errno;
	calls[CLOSE].arguments[0] = (uint64_t)opened.result;
	TRY(inject(injector, thread, &calls[CLOSE], &closed));
	if (fd < 0)
		return error_new(ERROR_UNSUPPORTED, "pidfd_getfd failed: %s", strerror(failure));
	*ret = TAKE_FD(fd);
	return NULL;
}

#endif
