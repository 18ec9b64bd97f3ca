/*
 * sandboxed POLICY PROGRAM [ARGUMENT...]: runs a program under a seccomp filter.
 * Like the usual container profile, each policy gives ENOSYS for clone3 and EPERM for userfaultfd.
 *
 *   container     EPERM for a new namespace
 *   kill_clone    kills the process on any clone but that of a thread
 *   kill_wait4    kills the process on wait4
 *   kill_userfaultfd   kills the process on userfaultfd
 *   deny_close_range   EPERM for close_range, as profiles older than that call give
 *   deny_ptrace   EPERM for ptrace
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static const struct policy {
	const char *name;
	unsigned call, mask, value; /* it applies where (first argument & mask) == value */
	unsigned action;
} policies[] = {
	{ "container", SYS_clone, CLONE_NEWUSER, CLONE_NEWUSER, SECCOMP_RET_ERRNO | EPERM },
	{ "kill_clone", SYS_clone, CLONE_THREAD, 0, SECCOMP_RET_KILL_PROCESS },
	{ "kill_userfaultfd", SYS_userfaultfd, 0, 0, SECCOMP_RET_KILL_PROCESS },
	{ "kill_wait4", SYS_wait4, 0, 0, SECCOMP_RET_KILL_PROCESS },
	{ "deny_ptrace", SYS_ptrace, 0, 0, SECCOMP_RET_ERRNO | EPERM },
	{ "deny_close_range", SYS_close_range, 0, 0, SECCOMP_RET_ERRNO | EPERM },
};

static int install(struct policy policy)
{
	struct sock_filter steps[] = {
		LOAD(nr),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, policy.call, 0, 4),
		LOAD(args[0]),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, policy.mask),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, policy.value, 0, 1),
		RETURN(policy.action),
		RETURN(SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(steps) / sizeof(steps[0]), steps };
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
	const struct policy no_clone3 = { "", SYS_clone3, 0, 0, SECCOMP_RET_ERRNO | ENOSYS };
	const struct policy no_userfaultfd = { "", SYS_userfaultfd, 0, 0, SECCOMP_RET_ERRNO | EPERM };
	for (size_t i = 0; argc > 2 && i < sizeof(policies) / sizeof(policies[0]); i++) {
		if (strcmp(argv[1], policies[i].name) != 0)
			continue;
		/* Several filters, so that the one that matters is neither the only one nor the newest. */
		if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !install(policies[i]) && !install(no_clone3) &&
		    !install(no_userfaultfd))
			execvp(argv[2], argv + 2);
		perror(argv[2]);
		return 1;
	}
	fputs("usage: sandboxed POLICY PROGRAM [ARGUMENT...]\n", stderr);
	return 2;
}
