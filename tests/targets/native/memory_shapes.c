/* Lays out memory on command, and answers each line with one. It never allocates unless told to. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE, THREADS = 4 };

static char zeroed[1 << 16];
static const char constant[] = "constant";

static void check(int condition, const char *what)
{
	if (!condition) {
		perror(what);
		exit(1);
	}
}

static char *map(size_t size, int protection, int flags, int fd)
{
	char *start = mmap(NULL, size, protection, flags, fd, 0);
	check(start != MAP_FAILED, "mmap");
	return start;
}

static char *anonymous(size_t size, int protection)
{
	return map(size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

static char *touch(char *start, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE)
		((volatile char *)start)[at] = 1;
	return start;
}

static const void *load(const void *address)
{
	(void)*(const volatile char *)address;
	return address;
}

static char *written_then(int protection)
{
	char *page = touch(anonymous(PAGE, READ_WRITE), PAGE);
	check(mprotect(page, PAGE, protection) == 0, "mprotect");
	return page;
}

static int sized_file(int fd, size_t size)
{
	check(fd >= 0 && ftruncate(fd, (off_t)size) == 0, "making a file");
	return fd;
}

static void expect(char symbol, const void *address)
{
	printf("%c=%lx ", symbol, (unsigned long)address);
}

/* The kernel's clock page, the one device mapping that every process has. */
static void expect_device(void)
{
	unsigned long start = 0;
	char line[512];
	FILE *smaps = fopen("/proc/self/smaps", "r");
	while (fgets(line, sizeof(line), smaps)) {
		char *end;
		unsigned long number = strtoul(line, &end, 16);
		if (*end == '-')
			start = number;
		if (!strncmp(line, "VmFlags:", 8) && strstr(line, " io"))
			expect('P', (void *)start);
	}
	fclose(smaps);
}

/* A page for each symbol of the page map. `path` is a scratch file on a disk. */
static void symbols(const char *path)
{
	char local = 0;
	int file = sized_file(open(path, O_RDWR | O_CREAT, 0600), PAGE);
	int shared = sized_file(memfd_create("twice", 0), PAGE);
	expect('-', anonymous(PAGE, PROT_NONE));
	expect('-', load(anonymous(PAGE, PROT_READ)));
	expect('C', (const void *)symbols);
	expect('c', written_then(PROT_READ | PROT_EXEC));
	expect('R', load(constant));
	expect('r', written_then(PROT_READ));
	expect('D', stdout);
	expect('E', touch(zeroed + sizeof(zeroed) - 1, 1));
	expect('p', touch(map(PAGE, READ_WRITE, MAP_SHARED, file), PAGE));
	expect('S', touch(&local, 1));
	expect('H', touch(malloc(100), 1));
	expect('H', touch(malloc(1 << 20), 1));
	expect('W', written_then(READ_WRITE));
	char *first = touch(map(PAGE, READ_WRITE, MAP_SHARED, shared), PAGE);
	char *second = touch(map(PAGE, READ_WRITE, MAP_SHARED, shared), PAGE);
	expect('W', first < second ? first : second);
	expect('d', first < second ? second : first);
	expect_device();
}

static pthread_barrier_t finished;
static size_t blocks_each;

/* Frees all but every hundredth block, so that malloc can give nothing back. */
static void *fragment_arena(void *unused)
{
	void **blocks = calloc(blocks_each, sizeof(*blocks));
	for (size_t i = 0; i < blocks_each; i++) {
		size_t size = 24 + i * 7919 % 4000;
		blocks[i] = memset(malloc(size), 1, size);
	}
	for (size_t i = 0; i < blocks_each; i++)
		if (i % 100 != 99)
			free(blocks[i]);
	free(blocks);
	pthread_barrier_wait(&finished);
	pause();
	return unused;
}

static void fragment(size_t blocks)
{
	blocks_each = blocks;
	pthread_barrier_init(&finished, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;
		check(pthread_create(&thread, NULL, fragment_arena, NULL) == 0, "pthread_create");
		pthread_setname_np(thread, "fragmenter");
	}
	pthread_barrier_wait(&finished);
}

/* Blocks of every sort: fast, small, large, mapped and aligned, about half of them freed. */
static void churn(unsigned seed)
{
	static void *blocks[4096];
	for (int i = 0; i < 20000; i++) {
		void **block = &blocks[rand_r(&seed) % 4096];
		size_t size = 1 + (size_t)rand_r(&seed) % (i % 500 ? (i % 3 ? 100 : 5000) : 3000000);
		free(*block);
		*block = rand_r(&seed) % 2 ? NULL : i % 7 ? malloc(size) : memalign(1 << (5 + i % 9), size);
	}
}

static void *churn_forever(void *unused)
{
	for (unsigned seed = 1;; seed++)
		churn(seed);
	return unused;
}

/* Blocks the program break, so that the main arena must go on in mapped memory. */
static void wall_in_break(void)
{
	char *wall = (char *)(((size_t)sbrk(0) + PAGE - 1) & ~(size_t)(PAGE - 1));
	check(mmap(wall, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == wall, "mmap");
	for (int i = 0; i < 100; i++)
		touch(malloc(60000), 60000);
}

static void map_named_file(const char *hex, int remove)
{
	char path[1024] = { 0 };
	for (size_t i = 0; hex[2 * i] && i < sizeof(path) - 1; i++)
		path[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	int fd = sized_file(open(path, O_RDWR | O_CREAT, 0600), PAGE);
	printf("%lx", (unsigned long)load(map(PAGE, PROT_READ, MAP_SHARED, fd)));
	if (remove)
		unlink(path);
}

/* Alternating protections keep the kernel from merging them. */
static void many_regions(size_t count)
{
	char *start = anonymous(count * PAGE, READ_WRITE);
	for (size_t i = 0; i < count; i += 2)
		check(mprotect(touch(start + i * PAGE, PAGE), PAGE, PROT_READ) == 0, "mprotect");
}

static void map_twice(size_t size)
{
	int fd = sized_file(memfd_create("twice", 0), size);
	touch(map(size, READ_WRITE, MAP_SHARED, fd), size);
	touch(map(size, READ_WRITE, MAP_SHARED, fd), size);
}

/* Writes over the links of a free chunk, as a use after free would. */
static void damage(void)
{
	void *volatile freed = malloc(50000);
	touch(malloc(50000), 1);
	free(freed);
	for (int i = 0; i < 16; i++)
		((volatile char *)freed)[i] = 0x40;
}

/* Leaves the top chunk's header in the last 16 bytes of a page, before one that was never touched. */
static void end_top_at_page(void)
{
	char *last = touch(malloc(50000 - 8), 1) + 50000;
	touch(malloc(10 * PAGE - (size_t)last % PAGE - 8), 1);
}

static void print_mallinfo(void)
{
	struct mallinfo2 info = mallinfo2();
	printf("%zu %zu %zu", info.uordblks + info.hblkhd, info.fordblks, info.hblkhd);
}

/* Writes one huge page and reads the next, which maps the huge zero page. */
static void touch_huge_pages(void)
{
	const size_t huge = 2 << 20;
	char *start = anonymous(4 * huge, READ_WRITE);
	start += huge - (size_t)start % huge;
	check(madvise(start, 2 * huge, MADV_HUGEPAGE) == 0, "madvise");
	touch(start, huge);
	(void)*(volatile char *)(start + huge);
	printf("%lx", (unsigned long)start);
}

static void run(const char *command, const char *argument)
{
	size_t number = strtoull(argument, NULL, 10);
	if (!strcmp(command, "symbols"))
		symbols(argument);
	else if (!strcmp(command, "fragment"))
		fragment(number);
	else if (!strcmp(command, "churn"))
		churn((unsigned)number);
	else if (!strcmp(command, "busy"))
		check(pthread_create(&(pthread_t){ 0 }, NULL, churn_forever, NULL) == 0, "pthread_create");
	else if (!strcmp(command, "edge"))
		end_top_at_page();
	else if (!strcmp(command, "wall"))
		wall_in_break();
	else if (!strcmp(command, "damage"))
		damage();
	else if (!strcmp(command, "block"))
		printf("%lx", (unsigned long)touch(malloc(number), number));
	else if (!strcmp(command, "free"))
		free((void *)strtoull(argument, NULL, 16));
	else if (!strcmp(command, "small-blocks"))
		while (number--)
			touch(malloc(100), 1);
	else if (!strcmp(command, "mallinfo"))
		print_mallinfo();
	else if (!strcmp(command, "file") || !strcmp(command, "deleted-file"))
		map_named_file(argument, command[0] == 'd');
	else if (!strcmp(command, "regions"))
		many_regions(number);
	else if (!strcmp(command, "twice"))
		map_twice(number);
	else if (!strcmp(command, "reserve"))
		printf("%lx", (unsigned long)anonymous(number, PROT_NONE));
	else if (!strcmp(command, "resident"))
		printf("%lx", (unsigned long)touch(anonymous(number, READ_WRITE), number));
	else if (!strcmp(command, "huge"))
		touch_huge_pages();
	else if (!strcmp(command, "untouched"))
		printf("%lx", (unsigned long)anonymous(number, READ_WRITE));
	else
		check(0, command);
}

int main(void)
{
	char line[4096];
	for (puts("ready"); fflush(stdout) == 0 && fgets(line, sizeof(line), stdin); puts("")) {
		char *rest = NULL;
		const char *command = strtok_r(line, " \n", &rest);
		const char *argument = strtok_r(NULL, "\n", &rest);
		run(command ? command : "", argument ? argument : "");
	}
	return 0;
}
