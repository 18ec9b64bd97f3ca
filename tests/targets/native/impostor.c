/*
 * impostor FILE [HEAD TAIL]: maps a file as if it were its .NET runtime, prints "ready", and echoes its
 * input. With two more files it has a diagnostics socket in the current folder, and answers every connection
 * with HEAD and then TAIL without end. It prints "sent" for each that has taken SEND_BYTES, and "cut" for one
 * that broke.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SEND_BYTES (8 << 20)

static char **answers;
static int listener;

static ssize_t send_whole(int connection, const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t total = 0, sent;
	while ((sent = sendfile(connection, fd, NULL, SEND_BYTES)) > 0)
		total += sent;
	close(fd);
	return sent < 0 ? -1 : total;
}

static void *answer(void *unused)
{
	int connection = accept(listener, NULL, NULL);
	pthread_create(&(pthread_t){ 0 }, NULL, answer, NULL);
	ssize_t total = 0, sent = send_whole(connection, answers[0]);
	for (; sent > 0; sent = send_whole(connection, answers[1])) {
		if (total < SEND_BYTES && total + sent >= SEND_BYTES)
			puts("sent");
		total += sent;
	}
	puts("cut");
	close(connection);
	return unused;
}

static int start_listening(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "dotnet-diagnostic-%d-1-socket", getpid());
	signal(SIGPIPE, SIG_IGN);
	listener = socket(AF_UNIX, SOCK_STREAM, 0);
	return bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 8) ||
	       pthread_create(&(pthread_t){ 0 }, NULL, answer, NULL);
}

int main(int argc, char **argv)
{
	/* For Yama, since heapwatch is a sibling. */
	prctl(PR_SET_PTRACER, getppid());
	int fd = argc >= 2 ? open(argv[1], O_RDONLY) : -1;
	if (mmap(NULL, 8192, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED) {
		perror("mapping the false runtime");
		return 1;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	answers = argv + 2;
	if (argc == 4 && start_listening()) {
		perror("making the false socket");
		return 1;
	}
	puts("ready");
	for (char line[64]; fgets(line, sizeof(line), stdin);)
		fputs(line, stdout);
	return 0;
}
