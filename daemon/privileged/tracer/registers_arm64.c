#include "tracer/registers.h"

#ifdef __aarch64__

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/util.h"

#define INSTRUCTION_SVC 0xd4000001u

/* The kernel has already stepped back to the instruction of a call that it means to issue again. */
bool registers_show_asleep(pid_t tid, const struct user_regs_struct *registers)
{
	if (registers->regs[8] != SYS_futex && registers->regs[8] != SYS_restart_syscall)
		return false;
	return (uint32_t)ptrace(PTRACE_PEEKTEXT, tid, registers->pc, NULL) == INSTRUCTION_SVC;
}

/* The result has overwritten the first argument, and a tracer cannot get that back. */
bool registers_mend_interrupted_call(struct user_regs_struct *registers)
{
	(void)registers;
	return false;
}

void registers_describe(pid_t tid, const struct user_regs_struct *registers, struct thread_state *state)
{
	state->sp = registers->sp;
	state->fp = registers->regs[29];
	state->ip = registers->pc;
	struct iovec tls = { &state->tls, sizeof(state->tls) };
	if (ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &tls) < 0)
		state->tls = 0;
	memcpy(state->words, registers->regs, sizeof(registers->regs));
	state->word_count = sizeof(registers->regs) / sizeof(uint64_t);

	struct user_fpsimd_struct vector;
	struct iovec set = { &vector, sizeof(vector) };
	if (state->asleep || ptrace(PTRACE_GETREGSET, tid, NT_PRFPREG, &set) < 0)
		return;
	memcpy(state->words + state->word_count, vector.vregs, sizeof(vector.vregs));
	state->word_count += 2 * ARRAY_SIZE(vector.vregs);
}

#endif
