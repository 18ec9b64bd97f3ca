/*
 * The recognisers over a forged process. The input is a list of words to write over a small, valid glibc heap
 * with two arenas, so that every run gets past the search for the arenas.
 */
#include "regions/scan.h"

enum { PAGE = 4096, AREA_BYTES = 4 * PAGE };
enum { BREAK, ARENA, ANONYMOUS, LIBC, AREA_COUNT };
enum { TOP = 96, BINS = 112, NEXT = 2160, SYSTEM_BYTES = 2184, PARAMETERS = 3000, HEAP_HEADER = 48 };

#define AREA(address, ...)                                                                                   \
	{                                                                                                    \
		.start = (address), .end = (address) + AREA_BYTES, .readable = true, .writable = true,       \
		.resident_bytes = AREA_BYTES, __VA_ARGS__                                                    \
	}

static struct mapping mappings[AREA_COUNT] = {
	[BREAK] = AREA(0x10000000, .path = "[heap]"),
	[ARENA] = AREA(0x20000000, .path = ""),
	[ANONYMOUS] = AREA(0x30000000, .path = ""),
	[LIBC] = AREA(0x40000000, .path = "/lib/libc.so.6", .inode = 1, .executable = true),
};
static uint64_t words[AREA_COUNT][AREA_BYTES / sizeof(uint64_t)];

static size_t read_forged(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	(void)reader;
	size_t done = 0;
	for (size_t i = 0; i < AREA_COUNT && !done; i++) {
		struct memory_array area = memory_array(mappings[i].start, words[i], AREA_BYTES);
		done = area.reader.read(&area.reader, address, out, size);
	}
	return done;
}

static void put(size_t area, size_t offset, uint64_t word)
{
	words[area % AREA_COUNT][offset % AREA_BYTES / sizeof(word)] = word;
}

static void forge_arena(size_t area, size_t at, size_t heap, uint64_t next)
{
	uint64_t arena = mappings[area].start + at, chunk = mappings[heap].start + PAGE;
	for (size_t bin = BINS; bin < NEXT - 16; bin += 8)
		put(area, at + bin, arena + align_down(bin, 16) - 16);
	put(area, at + BINS, chunk);
	put(heap, PAGE + 8, 1024);
	put(heap, PAGE + 16, arena + TOP);
	put(heap, PAGE + 24, arena + TOP);
	put(area, at + TOP, mappings[heap].end - PAGE);
	put(heap, AREA_BYTES - PAGE + 8, PAGE);
	put(area, at + NEXT, next);
	put(area, at + SYSTEM_BYTES, AREA_BYTES);
}

static void forge(void)
{
	const uint64_t parameters[] = { PAGE, PAGE, mappings[BREAK].start, 64, 1032 };
	memset(words, 0, sizeof(words));
	forge_arena(LIBC, 0, BREAK, mappings[ARENA].start + HEAP_HEADER);
	forge_arena(ARENA, HEAP_HEADER, ARENA, mappings[LIBC].start);
	put(ARENA, 0, mappings[ARENA].start + HEAP_HEADER);
	put(ARENA, 16, AREA_BYTES);
	put(ANONYMOUS, PAGE + 8, PAGE | 2);
	memcpy((char *)words[LIBC] + PARAMETERS, parameters, sizeof(parameters));
}

static void require(bool condition)
{
	if (!condition)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct __attribute__((packed)) {
		uint8_t area, relative;
		uint16_t offset;
		uint64_t word;
	} change;
	forge();
	for (size_t at = 0; at + sizeof(change) <= size; at += sizeof(change)) {
		memcpy(&change, data + at, sizeof(change));
		put(change.area, change.offset,
		    change.relative % 2
			    ? mappings[change.relative / 2 % AREA_COUNT].start + change.word % AREA_BYTES
			    : change.word);
	}
	put(LIBC, 0, 0); /* a locked arena would only make the walk wait */
	put(ARENA, HEAP_HEADER, 0);

	struct source_thread thread = { .tid = 2, .name = "", .robust_list = mappings[ANONYMOUS].end - PAGE };
	struct regions_source source = {
		.page_size = PAGE,
		.maps = { mappings, AREA_COUNT, NULL },
		.threads = &thread,
		.thread_count = 1,
		.memory_fd = -1,
	};
	_cleanup_regions_scan_ struct regions_scan *scan = calloc(1, sizeof(*scan));
	struct memory_reader memory = { .read = read_forged };
	struct address_space space;
	require(scan);
	*scan = (struct regions_scan){ .source = &source, .maps = &source.maps, .memory = &memory };
	for (size_t i = 0; i < AREA_COUNT; i++)
		require(spans_append(&scan->residency.resident, mappings[i].start, mappings[i].end));
	require(!scan_recognise(scan, false) && !regions_scan_describe(scan, NULL, &space));

	require(!regions_section.validate(&space.regions));
	require(space.memory.resident_bytes == (uint64_t)AREA_COUNT * AREA_BYTES);
	require(size >= sizeof(change) || space.memory.malloc.free_bytes == UINT64_C(2) * (PAGE + 1024));
	return 0;
}
