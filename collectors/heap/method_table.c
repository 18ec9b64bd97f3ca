#include "heap/method_table.h"

#include "heap/page_cache.h"

enum { CLASS_OWNER_OFFSET = 16 };

bool method_table_read(const struct memory_reader *memory, uint64_t address, struct method_table *ret)
{
	if (!address || address % 8 || !memory_peek(memory, address, ret, sizeof(*ret)))
		return false;
	uint64_t canonical = address;
	uint64_t class = ret->class_or_canonical;
	if (class & 3) {
		canonical = class & ~(uint64_t)3;
		class = memory_word(memory, canonical + offsetof(struct method_table, class_or_canonical));
	}
	return class && class % 8 == 0 && memory_word(memory, class + CLASS_OWNER_OFFSET) == canonical;
}
