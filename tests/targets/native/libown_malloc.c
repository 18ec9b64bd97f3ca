/* Has a malloc of its own, which its lazily bound calls reach if it is loaded with RTLD_DEEPBIND. */
#include <stdlib.h>

long own_malloc_serves(void);

static char pool[4096] __attribute__((aligned(16)));
static void *volatile served;

void *malloc(size_t size)
{
	served = size <= sizeof(pool) ? pool : NULL;
	return served;
}

long own_malloc_serves(void)
{
	void *volatile block = malloc(100);
	return block == served;
}
