#include "layout_reader/handle_tables.h"

#include "base/cleanup.h"

/* A segment is a header and then blocks, each of one type. The header has a byte for each block, twice. */
enum { SEGMENT_SIZE = 0x10000, HEADER_SIZE = 0x1000, BLOCK_SIZE = 8 * HANDLES_A_BLOCK, BLOCKS = 120 };
enum { FREE_MASKS = 600, BLOCK_TYPES = 1560, BLOCK_SECONDARIES = 1680, LAST_TYPE = 15, UNUSED_BLOCK = 0xff };
enum { MAX_SEGMENTS = 1 << 15, MAX_TABLES = 1 << 13, TABLE_HEAD_SIZE = 256 };
/* Where, by version, the link to the next segment can be. The header is packed, so it may be unaligned. */
enum { FIRST_LINK = 1984, LAST_LINK = 2048 };

/* A table points at its first segment, whose header points back. Where each pointer is varies by version. */
static bool is_table(struct dac *dac, uint64_t table)
{
	for (uint64_t at = table; table && table % 8 == 0 && at < table + TABLE_HEAD_SIZE; at += 8) {
		uint64_t segment = memory_word(dac->memory, at);
		if (!segment || segment % SEGMENT_SIZE)
			continue;
		for (uint64_t offset = FIRST_LINK; offset <= LAST_LINK; offset += 2)
			if (memory_word(dac->memory, segment + offset) == table)
				return true;
	}
	return false;
}

/* The first table that the library reaches is the first of the array. What follows the array is no new table.
 */
static void count_array(struct dac *dac, uint64_t address, uint64_t pointer)
{
	_cleanup_map_ struct map tables = { 0 };
	while (tables.count < MAX_TABLES && !map_find(&tables, pointer) && is_table(dac, pointer)) {
		if (!map_put(&tables, pointer, 0))
			return;
		pointer = memory_word(dac->memory, address + 8 * tables.count);
	}
	dac->handle_table_count = (uint32_t)tables.count;
	if (tables.count)
		dac->on_pointer = NULL;
}

uint32_t handle_tables_count(struct dac *dac)
{
	uint32_t rare_type = DAC_HANDLE_SIZED, count = 0;
	struct dac_handle handle;
	void *enumerator = NULL;
	if (dac->handle_table_count)
		return dac->handle_table_count;
	dac->on_pointer = count_array;
	if (COM_OK(dac->sos, SOS_HANDLES_OF_TYPES, &rare_type, 1, &enumerator) && enumerator) {
		COM_CALL(enumerator, ENUMERATOR_NEXT, 1, &handle, &count);
		COM_CALL(enumerator, COM_RELEASE);
	}
	dac->on_pointer = NULL;
	return dac->handle_table_count;
}

static bool list_segments(struct dac *dac, struct map *out)
{
	void *enumerator = NULL;
	if (!dac->sos13 || !COM_OK(dac->sos13, SOS13_HANDLE_TABLES, &enumerator) || !enumerator)
		return false;
	struct dac_memory_region region;
	uint32_t count = 0;
	bool known = true;
	while (known && COM_OK(enumerator, ENUMERATOR_NEXT, 1, &region, &count) && count)
		known = region.size == SEGMENT_SIZE && region.start % SEGMENT_SIZE == 0 &&
			out->count < MAX_SEGMENTS && !map_find(out, region.start) &&
			map_put(out, region.start, 0);
	COM_CALL(enumerator, COM_RELEASE);
	return known;
}

static bool links_to_unlisted(struct dac *dac, uint64_t segment, const struct map *segments)
{
	for (uint64_t offset = FIRST_LINK; offset <= LAST_LINK; offset += 2) {
		uint64_t link = memory_word(dac->memory, segment + offset), word;
		if (link && link % SEGMENT_SIZE == 0 && !map_find(segments, link) &&
		    memory_peek(dac->memory, link, &word, sizeof(word)))
			return true;
	}
	return false;
}

static bool add_segment(struct dac *dac, uint64_t segment, struct handle_tables *out)
{
	uint8_t types[BLOCKS], secondaries[BLOCKS];
	uint64_t free_masks[BLOCKS];
	if (!memory_peek(dac->memory, segment + FREE_MASKS, free_masks, sizeof(free_masks)) ||
	    !memory_peek(dac->memory, segment + BLOCK_TYPES, types, sizeof(types)) ||
	    !memory_peek(dac->memory, segment + BLOCK_SECONDARIES, secondaries, sizeof(secondaries)))
		return false;
	uint64_t first = segment + HEADER_SIZE;
	for (uint64_t i = 0; i < BLOCKS; i++) {
		if (types[i] > LAST_TYPE && types[i] != UNUSED_BLOCK)
			return false;
		if (types[i] >= HANDLE_TYPES)
			continue;
		struct handle_block block = { .address = first + i * BLOCK_SIZE, .type = types[i] };
		if (block.type == DAC_HANDLE_DEPENDENT) {
			if (secondaries[i] >= BLOCKS || types[secondaries[i]] < HANDLE_TYPES)
				return false;
			block.secondaries = first + (uint64_t)secondaries[i] * BLOCK_SIZE;
		}
		out->counts[block.type] += HANDLES_A_BLOCK;
		out->taken += (size_t)__builtin_popcountll(~free_masks[i]);
		if (!vector_push(&out->blocks, block) || !map_put(&out->types, block.address, block.type))
			return false;
	}
	return true;
}

bool handle_tables_read(struct dac *dac, struct handle_tables *out)
{
	_cleanup_map_ struct map segments = { 0 };
	if (!list_segments(dac, &segments))
		return false;
	map_for_each(segment, &segments) {
		if (links_to_unlisted(dac, segment->key, &segments) || !add_segment(dac, segment->key, out))
			return false;
	}
	return true;
}

bool handle_tables_hold(const struct handle_tables *tables, const struct dac_handle *handle)
{
	const uint64_t *type = map_find(&tables->types, handle->address - handle->address % BLOCK_SIZE);
	return type ? *type == handle->type : handle->type >= HANDLE_TYPES;
}

void handle_tables_deinit(struct handle_tables *tables)
{
	vector_deinit(&tables->blocks);
	map_deinit(&tables->types);
}
