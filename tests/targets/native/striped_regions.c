/* striped_regions N: holds N one-page regions, which differ from their neighbours so that none merge. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	size_t page = (size_t)getpagesize();
	char *start = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return 1;
	for (size_t i = 0; i < count; i += 2) {
		start[i * page] = 1;
		if (mprotect(start + i * page, page, PROT_READ))
			return 1;
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
