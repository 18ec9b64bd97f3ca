/* The reader of the tracker's ledger, over tables that repeat the input. */
#include <stdlib.h>

#include "unmanaged/reader.h"

struct repeating {
	struct memory_reader reader;
	const uint8_t *data;
	size_t size;
};

static size_t read_repeating(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	const struct repeating *input = CONTAINER_OF(reader, const struct repeating, reader);
	size_t from = address % input->size;
	for (size_t done = 0, part; done < size; done += part, from = 0) {
		part = MIN(size - done, input->size - from);
		memcpy((char *)out + done, input->data + from, part);
	}
	return size;
}

static bool is_odd(const void *context, uint64_t address)
{
	(void)context;
	return address % 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ledger ledger;
	if (size < sizeof(ledger))
		return 0;
	memcpy(&ledger, data, sizeof(ledger));

	_cleanup_arena_ struct arena arena = { 0 };
	struct repeating memory = { { .read = read_repeating }, data, size };
	struct unmanaged *unmanaged = NULL;
	if (ledger_read(&ledger, &(struct maps){ 0 }, &memory.reader,
			&(struct freed_memory){ .holds = is_odd }, &arena, &unmanaged) ||
	    unmanaged_section.validate(unmanaged))
		abort();
	return 0;
}
