/* impostor FILE: maps a file as if it were its .NET runtime, prints "ready", and echoes its input. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	/* For Yama, since heapwatch is a sibling. */
	prctl(PR_SET_PTRACER, getppid());
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	if (mmap(NULL, 8192, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED) {
		perror("mapping the false runtime");
		return 1;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	for (char line[64]; fgets(line, sizeof(line), stdin);)
		fputs(line, stdout);
	return 0;
}
