/*
 * A parser can open no file at all, whether or not the kernel has Landlock. One that must dlopen a library
 * gets SIGSYS for each attempt instead, and the handler answers the one permitted path with a descriptor that
 * the process already holds. Hostile code can replace that handler, but gains nothing by it.
 */
#include "process/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "process/pagemap_scan.h"

#define LIBRARY_MAX_DESCRIPTORS 64
#define LIBRARY_MAX_DATA_BYTES (UINT64_C(2) << 30)

/* Each profile also has the calls of the parsers before it. A name that this architecture lacks is passed
 * over. */
static const char *const calls_by_profile[] = {
	[CONFINE_PARSER] =
		"read readv pread64 preadv write writev pwrite64 pwritev lseek fstat close dup dup2 dup3 "
		"ftruncate sendmsg recvmsg sendto recvfrom shutdown poll ppoll select pselect6 brk "
		"munmap mremap mprotect madvise mincore futex sched_yield sched_getaffinity nanosleep "
		"clock_nanosleep clock_gettime clock_getres gettimeofday time getrusage getrandom getpid "
		"getppid gettid getuid geteuid getgid getegid getrlimit uname sysinfo rt_sigaction "
		"rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer pause membarrier restart_syscall "
		"getsid pipe pipe2 exit exit_group",
	[CONFINE_THREADED_PARSER] =
		"set_robust_list rseq set_tid_address getdents64 fsync fdatasync fallocate "
		"memfd_create eventfd2 socketpair getpriority setpriority fadvise64 "
		"copy_file_range sendfile mmap",
	[CONFINE_SERVER] =
		"open openat stat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 "
		"readlink readlinkat getcwd mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 "
		"link linkat fchmod fchown flock umask utimensat sync_file_range msync accept accept4 "
		"getsockname getpeername getsockopt setsockopt epoll_create1 epoll_ctl epoll_wait "
		"epoll_pwait timerfd_create timerfd_settime signalfd4 rt_sigtimedwait wait4 waitid",
	[CONFINE_NETWORK_CLIENT] =
		"connect getsockname getpeername getsockopt setsockopt sendmmsg stat newfstatat statx access "
		"faccessat faccessat2 readlink readlinkat",
};

/* Calls that are allowed only where (argument & mask) == value. */
static const struct conditional_call {
	enum confine_profile from;
	const char *name;
	unsigned argument;
	uint32_t mask, value;
} conditional_calls[] = {
	/* Anonymous shared memory would escape RLIMIT_DATA. */
	{ CONFINE_PARSER, "mmap", 3, MAP_SHARED, 0 },
	{ CONFINE_PARSER, "mmap", 3, MAP_ANONYMOUS, 0 },
	/* Not F_SETOWN, which aims signals at other processes. */
	{ CONFINE_PARSER, "fcntl", 1, ~0U, F_GETFD },
	{ CONFINE_PARSER, "fcntl", 1, ~0U, F_SETFD },
	{ CONFINE_PARSER, "fcntl", 1, ~0U, F_GETFL },
	{ CONFINE_PARSER, "fcntl", 1, ~0U, F_SETFL },
	{ CONFINE_PARSER, "fcntl", 1, ~0U, F_DUPFD_CLOEXEC },
	{ CONFINE_PARSER, "fcntl", 1, ~0U, F_GET_SEALS },
	{ CONFINE_PARSER, "prlimit64", 0, ~0U, 0 },
	{ CONFINE_THREADED_PARSER, "fcntl", 1, ~0U, F_ADD_SEALS },
	{ CONFINE_THREADED_PARSER, "fcntl", 1, ~0U, F_SETPIPE_SZ },
	{ CONFINE_THREADED_PARSER, "clone", 0, CLONE_THREAD, CLONE_THREAD },
	{ CONFINE_THREADED_PARSER, "prctl", 0, ~0U, PR_SET_NAME },
	{ CONFINE_THREADED_PARSER, "ioctl", 1, ~0U, SCAN_IOCTL },
	{ CONFINE_THREADED_PARSER, "ioctl", 1, ~0U, FIONREAD },
	{ CONFINE_SERVER, "ioctl", 1, ~0U, TCGETS },
	{ CONFINE_SERVER, "ioctl", 1, ~0U, TIOCGWINSZ },
	{ CONFINE_SERVER, "fcntl", 1, ~0U, F_GETLK },
	{ CONFINE_SERVER, "fcntl", 1, ~0U, F_SETLK },
	{ CONFINE_SERVER, "fcntl", 1, ~0U, F_SETLKW },
	/* No Unix socket, behind which a local service might trust its user. */
	{ CONFINE_NETWORK_CLIENT, "socket", 0, ~0U, AF_INET },
	{ CONFINE_NETWORK_CLIENT, "socket", 0, ~0U, AF_INET6 },
	{ CONFINE_NETWORK_CLIENT, "openat", 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY },
};

/* What a network client may read: the resolver's settings and modules, and certificates. */
static const char *const system_paths[] = { "/etc",
					    "/usr",
					    "/lib",
					    "/lib64",
					    "/run/systemd/resolve",
					    "/etc/resolv.conf" /* which may be a link to anywhere */ };

static bool profile_includes(enum confine_profile profile, enum confine_profile part)
{
	return part == profile || (part < profile && part <= CONFINE_THREADED_PARSER);
}

static int library_fd = -1;

#if defined(__x86_64__)
#define CALL_RESULT(context) ((context)->uc_mcontext.gregs[REG_RAX])
#define CALL_ARGUMENT(context, n)                                                                            \
	((long)(context)->uc_mcontext.gregs[(int[]){ REG_RDI, REG_RSI, REG_RDX, REG_R10 }[n]])
#elif defined(__aarch64__)
#define CALL_RESULT(context) ((context)->uc_mcontext.regs[0])
#define CALL_ARGUMENT(context, n) ((long)(context)->uc_mcontext.regs[n])
#else
#error "heapwatch supports x86-64 and arm64"
#endif

static void emulate_file_call(int signal_number, siginfo_t *info, void *raw_context)
{
	ucontext_t *context = raw_context;
	const char *path = (const char *)CALL_ARGUMENT(context, 1); /* NOLINT(performance-no-int-to-ptr) */
	int saved_errno = errno;
	long result = -1;

	(void)signal_number;
	errno = EACCES;
	if (info->si_syscall == SYS_openat && !strcmp(path, CONFINE_LIBRARY_PATH) &&
	    lseek(library_fd, 0, SEEK_SET) == 0)
		result = dup(library_fd);
	else if (info->si_syscall == SYS_newfstatat && !*path)
		result = syscall(SYS_fstat, CALL_ARGUMENT(context, 0), CALL_ARGUMENT(context, 2));
	CALL_RESULT(context) = result < 0 ? -errno : result;
	errno = saved_errno;
}

static struct error *prepare_for_library(int fd)
{
	struct sigaction action = { .sa_sigaction = emulate_file_call, .sa_flags = SA_SIGINFO };
	_cleanup_close_ int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	library_fd = fd;
	/* Code that the target chose must reach neither our log nor the terminal behind it. */
	if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 ||
	    dup2(null, STDERR_FILENO) < 0 || sigaction(SIGSYS, &action, NULL) < 0)
		return error_os(errno, "preparing to confine a library");
	/* The runtime's library makes a pipe as it starts. Each holds kernel memory, so there can be few. */
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIBRARY_MAX_DESCRIPTORS, LIBRARY_MAX_DESCRIPTORS }) <
	    0)
		return error_os(errno, "limiting the descriptors of a library");
#if !defined(__SANITIZE_ADDRESS__) &&                                                                        \
	!defined(__SANITIZE_THREAD__) /* whose shadow memory is larger than any limit */
	if (setrlimit(RLIMIT_DATA, &(struct rlimit){ LIBRARY_MAX_DATA_BYTES, LIBRARY_MAX_DATA_BYTES }) < 0 &&
	    errno != EPERM)
		return error_os(errno, "limiting the memory of a library");
#endif
	return NULL;
}

/* A path that is not there needs no rule. */
static void allow_reading(int ruleset, const char *path)
{
	_cleanup_close_ int fd = path ? open(path, O_PATH | O_CLOEXEC) : -1;
	struct landlock_path_beneath_attr beneath = { .allowed_access = LANDLOCK_ACCESS_FS_READ_FILE,
						      .parent_fd = fd };

	syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0);
}

static struct error *restrict_files(const struct confine_options *options)
{
	const int *directory_fd = options->directory_fd;
	long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	if (version < 1)
		return NULL;
	/*
	 * The first version has 13 rights; the second adds moving between directories, the third truncating.
	 */
	uint64_t rights = (UINT64_C(1) << (version < 3 ? 12 + version : 15)) - 1;
	_cleanup_close_ int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof(rights), 0);
	struct landlock_path_beneath_attr beneath = {
		.allowed_access =
			rights & ~(uint64_t)(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_SYM),
		.parent_fd = directory_fd ? *directory_fd : -1,
	};

	if (options->profile == CONFINE_NETWORK_CLIENT) {
		for (size_t i = 0; i < ARRAY_SIZE(system_paths); i++)
			allow_reading(ruleset, system_paths[i]);
		allow_reading(ruleset, getenv("SSL_CERT_FILE"));
	}
	if (ruleset < 0 ||
	    (directory_fd &&
	     syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0) < 0) ||
	    syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return error_os(errno, "shutting out files with Landlock");
	return NULL;
}

static int add_calls(scmp_filter_ctx filter, uint32_t action, const char *names)
{
	int failure = 0;

	while (*names && !failure) {
		char name[32] = "";
		size_t length = strcspn(names, " ");

		memcpy(name, names, length);
		names += length + strspn(names + length, " ");
		int number = seccomp_syscall_resolve_name(name);
		if (number >= 0)
			failure = seccomp_rule_add(filter, action, number, 0);
	}
	return failure;
}

static int add_conditional_call(scmp_filter_ctx filter, const struct conditional_call *call)
{
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call->name), 1,
				SCMP_CMP(call->argument, SCMP_CMP_MASKED_EQ, call->mask, call->value));
}

static int add_file_rules(scmp_filter_ctx filter, const struct confine_options *options)
{
	/* glibc makes fstat() this way. */
	const struct conditional_call fstat_call = { .name = "newfstatat", 3, AT_EMPTY_PATH, AT_EMPTY_PATH };

	if (options->profile >= CONFINE_SERVER)
		return 0;
	/* .NET 11's library will not start unless realpath() of our executable works: say that nothing is a
	 * link. */
	if (options->library_fd)
		return add_calls(filter, SCMP_ACT_TRAP, "openat newfstatat")
			       ?: add_calls(filter, SCMP_ACT_ERRNO(EINVAL), "readlink readlinkat");
	return add_calls(filter, SCMP_ACT_ERRNO(EACCES), "open openat")
		       ?: add_conditional_call(filter, &fstat_call);
}

static int add_rules(scmp_filter_ctx filter, const struct confine_options *options)
{
	const struct conditional_call own_signals = { .name = "tgkill", 0, ~0U, (uint32_t)getpid() };
	/* A filter cannot see the flags of clone3. ENOSYS makes glibc fall back on clone. */
	int failure = add_calls(filter, SCMP_ACT_ERRNO(ENOSYS), "clone3")
			      ?: add_conditional_call(filter, &own_signals) ?: add_file_rules(filter, options);

	for (size_t profile = 0; profile < ARRAY_SIZE(calls_by_profile) && !failure; profile++)
		if (profile_includes(options->profile, profile))
			failure = add_calls(filter, SCMP_ACT_ALLOW, calls_by_profile[profile]);
	for (size_t i = 0; i < ARRAY_SIZE(conditional_calls) && !failure; i++)
		if (profile_includes(options->profile, conditional_calls[i].from))
			failure = add_conditional_call(filter, &conditional_calls[i]);
	return failure;
}

static struct error *restrict_calls(const struct confine_options *options)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));

	if (!filter)
		return error_no_memory();
	/* Otherwise kernels before 5.16 switch on mitigations that slow the heap walk. */
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, options->library_fd ? 0 : 1);
	int failure = add_rules(filter, options) ?: seccomp_load(filter);
	seccomp_release(filter);
	return failure ? error_os(-failure, "loading a seccomp filter") : NULL;
}

struct error *confine(const struct confine_options *options)
{
	if (options->library_fd)
		TRY(prepare_for_library(*options->library_fd));
	/* No core file may hold a target's values. A limit of one byte also stops those that go to a pipe. */
	if (setrlimit(RLIMIT_CORE, &(struct rlimit){ 1, 1 }) < 0)
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	TRY(confine_drop_privilege(options->user));
	TRY(restrict_files(options));
	return restrict_calls(options);
}
