#include "tracer/registers.h"

#ifdef __x86_64__

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

bool registers_show_asleep(pid_t tid, const struct user_regs_struct *registers)
{
	(void)tid;
	long call = (long)registers->orig_rax, result = (long)registers->rax;
	/* A timed wait that was interrupted once goes on as restart_syscall. */
	return (call == SYS_futex || call == SYS_restart_syscall) &&
	       (result == KERNEL_RESTART_SYS || result == KERNEL_RESTART_BLOCK);
}

/* Calls that have done nothing when they fail with EINTR. Their timeouts begin again. */
static bool can_be_issued_again(long call)
{
	switch (call) {
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
	case SYS_rt_sigtimedwait:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
	/* The rest fail so only on a socket that has a timeout. */
	case SYS_accept:
	case SYS_accept4:
	case SYS_connect:
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
	case SYS_splice:
		return true;
	default:
		return false;
	}
}

bool registers_mend_interrupted_call(struct user_regs_struct *registers)
{
	if ((long)registers->rax != -EINTR || !can_be_issued_again((long)registers->orig_rax))
		return false;
	/* If a signal handler runs first, the kernel turns this back into EINTR. */
	registers->rax = (unsigned long long)KERNEL_RESTART_UNLESS_HANDLED;
	return true;
}

void registers_describe(pid_t tid, const struct user_regs_struct *r, struct thread_state *state)
{
	const uint64_t general[] = { r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi, r->rbp, r->r8,
				     r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };
	state->sp = r->rsp;
	state->fp = r->rbp;
	state->ip = r->rip;
	state->tls = r->fs_base;
	memcpy(state->words, general, sizeof(general));
	state->word_count = sizeof(general) / sizeof(uint64_t);

	/* Compiled code moves structs through vector registers, but none of those survives a call. */
	struct user_fpregs_struct vector;
	if ((long)r->orig_rax >= 0 || ptrace(PTRACE_GETFPREGS, tid, NULL, &vector) < 0)
		return;
	memcpy(state->words + state->word_count, vector.xmm_space, sizeof(vector.xmm_space));
	state->word_count += sizeof(vector.xmm_space) / sizeof(uint64_t);
}

#endif
