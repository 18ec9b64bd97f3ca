/* Starts a program from tests/targets/ and talks to it by lines. It dies with the test program. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct test_target_options {
	const char *name;		/* "KnownHeap" is build/targets/KnownHeap/KnownHeap.dll */
	int runtime;			/* its major version; 0 for build/targets/native/NAME */
	const char *const *arguments;	/* ends with NULL; may be NULL */
	const char *const *environment; /* "NAME=value", likewise */
};

struct test_target {
	pid_t pid;
	int input, output;
	const char *directory; /* its own TMPDIR */
	char line[65536];
};

/* The major versions of .NET to test on, oldest first and ending with 0. */
const int *test_runtimes(void);
int test_newest_runtime(void);

void test_target_start(const struct test_target_options *options, struct test_target *ret);
/* Kills it and waits. Accepts a zeroed or stopped target. */
void test_target_stop(struct test_target *target);

/* The next line of its output, valid until the next call. Fails the test after two minutes. */
const char *test_target_read(struct test_target *target);
/* Sends a line and reads one. */
const char *test_target_ask(struct test_target *target, const char *line);
