/* cmocka, and what every C test needs besides. Tests run from the repository's root. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#include <stdlib.h>

/* A failed assertion does not return, which the static analyzer cannot tell from cmocka's header. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#undef fail
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true(pointer)
#define fail() abort()
#endif

/* Fails the test with the error's message. */
#define assert_ok(expression)                                                                                \
	do {                                                                                                 \
		struct error *unexpected = (expression);                                                     \
		if (unexpected)                                                                              \
			fail_msg("%s", unexpected->message);                                                 \
	} while (0)

/* The expression must fail with this code, and a message that holds `text`. Destroys the error. */
#define assert_error(expression, code, text) test_check_error(expression, code, text, __FILE__, __LINE__)
void test_check_error(struct error *err, enum error_code code, const char *text, const char *file, int line);

/* A seeded generator: `uint64_t random = 1;` then `test_random(&random)`. */
uint64_t test_random(uint64_t *state);
uint64_t test_random_below(uint64_t *state, uint64_t bound);
/* Changes a few bytes of a parser's input. */
void test_mutate(uint64_t *state, void *bytes, size_t size);

/* A new folder, removed with its contents when the test program ends. The path stays valid. */
const char *test_directory(void);
