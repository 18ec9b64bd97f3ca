/* An ELF core's table of contents and its notes. */
#include <string.h>

#include "base/util.h"
#include "heap/dumps/core_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
	struct memory_reader reader;
	const uint8_t *data;
	size_t size;
};

static size_t read_input(const struct memory_reader *reader, uint64_t offset, void *out, size_t size)
{
	const struct input *input = (const struct input *)reader;
	size = offset < input->size ? MIN(size, input->size - offset) : 0;
	if (size)
		memcpy(out, input->data + offset, size);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_arena_ struct arena arena = { .limit = GIB };
	_cleanup_vector_ gap_list gaps = { 0 };
	struct input input = { { .read = read_input }, data, size };
	struct core_file core;
	_cleanup_error_ struct error *error =
		core_file_parse(&input.reader, size, &arena, &core)
			?: core_file_find_gaps(&core, (struct heap_range){ 0, UINT64_MAX }, &gaps);
	for (size_t i = 0; !error && i < core.extent_count; i++) {
		const struct memory_extent *extent = &core.extents[i];
		if (extent->offset > size || extent->size > size - extent->offset ||
		    (i && extent->address < extent[-1].address))
			abort();
	}
	for (size_t i = 0; !error && i < core.files.count; i++) {
		const struct mapping *mapping = &core.files.items[i];
		if (mapping->start >= mapping->end || (i && mapping->start < mapping[-1].end))
			abort();
	}
	return 0;
}
