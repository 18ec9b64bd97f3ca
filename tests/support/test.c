#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DIRECTORIES = 1024 };

static char directories[MAX_DIRECTORIES][32];
static size_t directory_count;
static pid_t directory_owner;

void test_check_error(struct error *err, enum error_code code, const char *text, const char *file, int line)
{
	if (!err || err->code != code || !strstr(err->message, text)) {
		print_error("expected error %d with '%s', but got %d: %s\n", code, text,
			    err ? (int)err->code : -1, err ? err->message : "success");
		_fail(file, line);
	}
	error_destroy(err);
}

/* SplitMix64. */
uint64_t test_random(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

uint64_t test_random_below(uint64_t *state, uint64_t bound)
{
	return bound ? test_random(state) % bound : 0;
}

void test_mutate(uint64_t *state, void *bytes, size_t size)
{
	static const uint8_t edges[] = { 0, 1, 0x7f, 0x80, 0xff };
	for (uint64_t changes = 1 + test_random_below(state, 4); size && changes; changes--) {
		uint64_t choice = test_random_below(state, 2 * sizeof(edges));
		uint8_t value = choice < sizeof(edges) ? edges[choice] : (uint8_t)test_random(state);
		((uint8_t *)bytes)[test_random_below(state, size)] = value;
	}
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	remove(path);
	return 0;
}

static __attribute__((destructor)) void remove_directories(void)
{
	for (size_t i = 0; i < directory_count && getpid() == directory_owner; i++)
		nftw(directories[i], remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *test_directory(void)
{
	assert_true(directory_count < MAX_DIRECTORIES);
	char *path = directories[directory_count++];
	snprintf(path, sizeof(directories[0]), "/tmp/heapwatch-test-XXXXXX");
	assert_non_null(mkdtemp(path));
	directory_owner = getpid();
	return path;
}
