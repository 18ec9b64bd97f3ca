/*
 * The input lists changes to a valid image, each a position and a byte, so the search starts from real types.
 */
#include "support/fake_heap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t image[FAKE_HEAP_WORDS];
	struct walk walk;
	fake_heap_build(image);
	for (size_t i = 0; i + 1 < size; i += 3)
		((uint8_t *)image)[(data[i] | (size_t)data[i + 1] << 8) % sizeof(image)] ^=
			i + 2 < size ? data[i + 2] : 1;
	error_destroy(fake_heap_walk(image, &walk));
	walk_deinit(&walk);
	return 0;
}
