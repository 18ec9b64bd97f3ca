/*
 * A process that notices whatever a capture might do to it. It prints "ready ADDRESS", the address of two
 * counters that a busy thread keeps within one of each other, and then answers each line.
 *
 * Arguments:  blocked   threads wait in the system calls that a stop breaks, and count each EINTR
 *             churn     threads start and end all the time
 *             stuck     a thread waits in vfork, where it cannot be stopped
 *             shuffle   a thread writes, gives back, maps again and moves the pages of an area, at random
 * Commands:   status    signals=N sigchld=N eintr=N children=N damaged=N, once the busy thread has moved on
 *             roll      wakes every sleeper, which checks its signal mask and stack; answers "ok"
 *             rewrite   writes to every page of a large array, and checks it; answers faults=N
 *             exec      starts itself afresh
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLEEPERS 3
#define LONG_SECONDS 1000

static atomic_ulong signals, sigchld, eintr, damaged;
static sem_t wake[SLEEPERS], awake;
/* The first and the last are the two. The last lies in a shared mapping, as the runtime's types do. */
static volatile _Alignas(65536) uint64_t counters[1 << 17];

static void count_signal(int signal)
{
	atomic_fetch_add(signal == SIGCHLD ? &sigchld : &signals, 1);
}

static void *count_up(void *unused)
{
	for (;;) {
		damaged += counters[0] != counters[sizeof(counters) / sizeof(counters[0]) - 1];
		for (int i = 0; i < 20000; i++) {
			counters[0]++;
			counters[sizeof(counters) / sizeof(counters[0]) - 1]++;
		}
		usleep(200);
	}
	return unused;
}

static void *sleep_and_check(void *semaphore)
{
	sigset_t mask, now;
	char alternate[1 << 16];
	stack_t stack = { alternate, 0, sizeof(alternate) };
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	sigaltstack(&stack, NULL);
	for (;;) {
		if (sem_wait(semaphore) < 0)
			continue;
		pthread_sigmask(SIG_SETMASK, NULL, &now);
		sigaltstack(NULL, &stack);
		damaged += !sigismember(&now, SIGUSR2) || sigismember(&now, SIGRTMIN) ||
			   stack.ss_sp != alternate;
		sem_post(&awake);
	}
	return NULL;
}

static long block_in(intptr_t call, int poller, int socket)
{
	struct epoll_event event;
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	switch (call) {
	case 0:
		return epoll_wait(poller, &event, 1, LONG_SECONDS * 1000);
	case 1:
		return epoll_pwait(poller, &event, 1, -1, &set);
	case 2:
		return sigtimedwait(&set, NULL, &(struct timespec){ LONG_SECONDS, 0 });
	case 3:
		return recv(socket, &event, 1, 0);
	case 4:
		return read(socket, &event, 1);
	case 5:
		return poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, LONG_SECONDS * 1000);
	default:
		return nanosleep(&(struct timespec){ LONG_SECONDS, 0 }, NULL);
	}
}
#define BLOCKING_CALLS 7

static void *block(void *call)
{
	int poller = epoll_create1(EPOLL_CLOEXEC), pair[2];
	socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ LONG_SECONDS, 0 },
		   sizeof(struct timeval));
	for (;;) {
		long result = block_in((intptr_t)call, poller, pair[0]);
		atomic_fetch_add(result < 0 && errno == EINTR ? &eintr : &damaged, 1);
	}
	return NULL;
}

static pthread_t start(void *(*body)(void *), void *argument)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, body, argument))
		_exit(1);
	return thread;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void *churn(void *unused)
{
	for (;;)
		pthread_join(start(do_nothing, NULL), NULL);
	return unused;
}

static int wait_for_good(void *unused)
{
	(void)unused;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

static void *get_stuck(void *unused)
{
	static char stack[1 << 16];
	clone(wait_for_good, stack + sizeof(stack), CLONE_VFORK | SIGUSR2, NULL);
	return unused;
}

enum { PAGE = 4096, AREA_PAGES = 4096, LONGEST_RUN = 600 };

/* Each way to change what an address holds, most of them with no write to the page that was there. */
static void change_pages(char *at, size_t size, char *elsewhere, int file, uint64_t stamp)
{
	const int access = PROT_READ | PROT_WRITE, fresh = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	bool failed = false;
	switch (random() % 11) {
	case 0:
		failed = madvise(at, size, MADV_DONTNEED);
		break;
	case 1:
		failed = mmap(at, size, access, fresh, -1, 0) != at;
		break;
	case 2: /* as the GC decommits and commits */
		failed = mmap(at, size, PROT_NONE, fresh, -1, 0) != at || mprotect(at, size, access);
		break;
	case 3:
		failed = mremap(elsewhere, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, at) == at &&
			 mmap(elsewhere, PAGE, access, fresh, -1, 0) != elsewhere;
		break;
	case 4:
		failed = mmap(at, PAGE, access, MAP_PRIVATE | MAP_FIXED, file, 0) != at;
		break;
	case 5: /* the kernel writes */
		failed = pread(file, at + 64, 64, random() % 1000) != 64;
		break;
	case 6:
		failed = mprotect(at, size, PROT_READ) || mprotect(at, size, access);
		break;
	case 7: /* in a file's mapping, this reads the file's bytes back */
		failed = madvise(at, size, MADV_DONTNEED);
		for (size_t offset = 0; offset < size; offset += PAGE)
			(void)*(volatile char *)(at + offset);
		break;
	default:
		for (size_t offset = 0; offset < size; offset += PAGE)
			memcpy(at + offset, &stamp, sizeof(stamp));
	}
	damaged += failed;
}

static void *shuffle(void *area)
{
	int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	for (uint64_t stamp = 1;; stamp++) {
		size_t size = PAGE * (1 + (size_t)random() % (random() % 8 ? 8 : LONGEST_RUN));
		char *at = (char *)area + random() % (AREA_PAGES - LONGEST_RUN) * PAGE;
		change_pages(at, size, (char *)area + random() % AREA_PAGES * PAGE, file, stamp);
		usleep(20);
	}
	return NULL;
}

static void *map_area(void)
{
	const size_t size = (size_t)AREA_PAGES * PAGE;
	return memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 7, size);
}

static long rewrite(void)
{
	static volatile char pages[AREA_PAGES][PAGE], last;
	struct rusage before, after;
	getrusage(RUSAGE_THREAD, &before);
	for (int i = 0; i < AREA_PAGES; i++)
		damaged += pages[i][0]++ != last;
	last++;
	getrusage(RUSAGE_THREAD, &after);
	return after.ru_minflt - before.ru_minflt;
}

static void answer(const char *line, char **argv)
{
	if (!strcmp(line, "exec\n"))
		execv("/proc/self/exe", argv);
	if (!strcmp(line, "rewrite\n")) {
		printf("faults=%ld\n", rewrite());
		return;
	}
	if (!strcmp(line, "roll\n")) {
		for (int i = 0; i < SLEEPERS; i++) {
			sem_post(&wake[i]);
			while (sem_wait(&awake) < 0)
				continue;
		}
		puts("ok");
		return;
	}
	for (uint64_t before = counters[0]; counters[0] == before;)
		usleep(100);
	int children = waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG) >= 0 || errno != ECHILD;
	printf("signals=%lu sigchld=%lu eintr=%lu children=%d damaged=%lu\n", signals, sigchld, eintr,
	       children, damaged);
}

int main(int argc, char **argv)
{
	/* Where Yama allows tracing only from above, the test's tracer is a sibling. */
	prctl(PR_SET_PTRACER, getppid());
	struct sigaction counting = { .sa_handler = count_signal, .sa_flags = SA_RESTART };
	sigaction(SIGRTMIN, &counting, NULL);
	sigaction(SIGCHLD, &counting, NULL);
	size_t half = sizeof(counters) / 2;
	int shared = memfd_create("doublemapper", MFD_CLOEXEC);
	if (ftruncate(shared, (off_t)half) < 0 || mmap((char *)counters + half, half, PROT_READ | PROT_WRITE,
						       MAP_SHARED | MAP_FIXED, shared, 0) == MAP_FAILED)
		return 1;
	sem_init(&awake, 0, 0);
	for (int i = 0; i < SLEEPERS; i++) {
		sem_init(&wake[i], 0, 0);
		start(sleep_and_check, &wake[i]);
	}
	start(count_up, NULL);
	for (int i = 1; i < argc; i++) {
		for (intptr_t call = 0; !strcmp(argv[i], "blocked") && call < BLOCKING_CALLS; call++)
			start(block, (void *)call);
		if (!strcmp(argv[i], "churn"))
			start(churn, NULL);
		if (!strcmp(argv[i], "shuffle"))
			start(shuffle, map_area());
		if (!strcmp(argv[i], "stuck"))
			start(get_stuck, NULL);
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("ready %p\n", (void *)counters);
	for (char line[64]; fgets(line, sizeof(line), stdin);)
		answer(line, argv);
	return 0;
}
