/* Leaks 123,456 bytes as it loads, before anyone can look a symbol up in it. */
#include <stdlib.h>

static void *volatile kept;

static __attribute__((constructor)) void leak_at_load(void)
{
	kept = malloc(123456);
}
