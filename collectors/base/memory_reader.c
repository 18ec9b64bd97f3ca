#include "base/memory_reader.h"

#include "base/util.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct error *memory_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size,
			  const char *what)
{
	size_t done = reader->read(reader, address, out, size);
	if (done == size)
		return NULL;
	return error_new(ERROR_CORRUPT, "reading %s: no memory can be read at 0x%" PRIx64, what,
			 address + done);
}

static size_t file_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	int fd = ((const struct memory_file *)reader)->fd;
	size_t done = 0;
	while (done < size) {
		ssize_t count = TEMP_FAILURE_RETRY(
			pread(fd, (char *)out + done, size - done, (off_t)(address + done)));
		if (count <= 0)
			break;
		done += (size_t)count;
	}
	return done;
}

struct memory_file memory_file(int fd)
{
	return (struct memory_file){ { .read = file_read }, fd };
}

static const void *array_view(const struct memory_reader *reader, uint64_t address, size_t *ret_size)
{
	const struct memory_array *array = (const struct memory_array *)reader;
	uint64_t offset = address - array->address;
	if (offset >= array->size)
		return NULL;
	*ret_size = array->size - offset;
	return (const char *)array->bytes + offset;
}

static size_t array_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	size_t available = 0;
	const void *bytes = array_view(reader, address, &available);
	if (bytes)
		memcpy(out, bytes, MIN(size, available));
	return MIN(size, available);
}

struct memory_array memory_array(uint64_t address, const void *bytes, size_t size)
{
	return (struct memory_array){ { array_read, array_view }, address, bytes, size };
}
