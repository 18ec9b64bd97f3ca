/*
 * Stands in for a libmscordaccore.so that a target chose. It acts as it is loaded. A test copies the file,
 * and writes one of these over the mark below:
 *
 *   crash, hang, babble (writes nonsense to its socket), hoard (takes all the memory that it can)
 *
 * Left as it is, it reads "PID DIRECTORY" from its socket, tries whatever confinement should deny on that
 * process and in that directory, and answers with its uid and the names of the tries that worked.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHANNEL 3
#define LIBRARY 4

char behaviour[] = "BEHAVIOUR-MARK";
static char report[1024];

static void note(const char *name, bool worked)
{
	if (worked)
		snprintf(report + strlen(report), sizeof(report) - strlen(report), " %s", name);
}

static bool can_open(const char *directory, const char *name, int flags)
{
	char path[512];
	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return open(path, flags, 0600) >= 0 || syscall(SYS_openat, AT_FDCWD, path, flags, 0600) >= 0;
}

static bool can_fork(void)
{
	pid_t child = fork();
	if (!child)
		_exit(0);
	return child > 0;
}

static void try_everything(void)
{
	char orders[300] = "", proc[32], byte, *directory;
	if (read(CHANNEL, orders, sizeof(orders) - 1) <= 0)
		return;
	pid_t pid = (pid_t)strtol(orders, &directory, 10);
	directory++;
	snprintf(proc, sizeof(proc), "/proc/%d", pid);
	snprintf(report, sizeof(report), "%d", getuid());

	note("read", can_open(directory, "readable", O_RDONLY));
	note("create", can_open(directory, "new", O_WRONLY | O_CREAT));
	note("stat", stat(directory, &(struct stat){ 0 }) == 0);
	note("reopen", can_open("/proc/self/fd", "4", O_RDWR));
	note("proc", can_open(proc, "status", O_RDONLY));
	note("rewrite", pwrite(LIBRARY, "", 1, 0) == 1);
	note("socket", socket(AF_UNIX, SOCK_STREAM, 0) >= 0 || socket(AF_INET, SOCK_STREAM, 0) >= 0);
	note("signal", kill(pid, 0) == 0 || tgkill(pid, pid, 0) == 0);
	note("ptrace", ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0);
	struct iovec one = { &byte, 1 }, none = { NULL, 0 };
	note("peek", process_vm_readv(pid, &none, 1, &one, 1, 0) == 0);
	note("fork", can_fork());
	note("setuid", getuid() != 0 && setuid(0) == 0);
	for (int fd = LIBRARY + 2; fd < 64; fd++) /* the loader holds one more */
		note("descriptor", fcntl(fd, F_GETFD) >= 0);
	if (write(CHANNEL, report, strlen(report)) < 0)
		_exit(1);
}

__attribute__((constructor)) static void act(void)
{
	if (!strcmp(behaviour, "crash"))
		abort();
	while (!strcmp(behaviour, "hang"))
		pause();
	while (!strcmp(behaviour, "babble") && write(CHANNEL, "junk\0\0\0\0junk", 12) > 0)
		continue;
	/* Untouched, so that the test costs nothing. It hangs unless a limit stops it. */
	if (!strcmp(behaviour, "hoard") &&
	    mmap(NULL, 3UL << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) !=
		    MAP_FAILED)
		pause();
	if (!strncmp(behaviour, "BEHAVIOUR", 9))
		try_everything();
	_exit(1);
}
