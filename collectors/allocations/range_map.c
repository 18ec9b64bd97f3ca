#include "allocations/range_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/util.h"

static uint64_t end_of(const struct labelled_range *range)
{
	return range->address + range->length;
}

/* The part of `range` between `from` and `to`; its length is 0 if there is none. */
static struct labelled_range clip(const struct labelled_range *range, uint64_t from, uint64_t to)
{
	uint64_t start = MAX(range->address, from), end = MIN(end_of(range), to);
	return (struct labelled_range){ start, end > start ? end - start : 0,
					range->label + (start - range->address) };
}

struct error *range_list_append(struct range_list *list, struct labelled_range range)
{
	if (range.length == 0)
		return NULL;
	if (list->count > 0) {
		struct labelled_range *last = &list->items[list->count - 1];
		if (end_of(last) == range.address && last->label + last->length == range.label) {
			last->length += range.length;
			return NULL;
		}
	}
	TRY_ALLOC(vector_push(list, range));
	return NULL;
}

void range_list_deinit(struct range_list *list)
{
	vector_deinit(list);
}

void range_map_deinit(struct range_map *map)
{
	for (size_t i = 0; i < map->blocks.count; i++)
		range_list_deinit(&map->blocks.items[i].ranges);
	vector_deinit(&map->blocks);
	map->count = 0;
}

/* The index of the first block that ends after `address`. */
static size_t block_after(const struct range_map *map, uint64_t address)
{
	size_t low = 0, high = map->blocks.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (map->blocks.items[middle].base + RANGE_BLOCK_BYTES <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t range_after(const struct range_list *list, uint64_t address)
{
	return labelled_range_after(list->items, list->count, address);
}

static struct error *copy_between(const struct range_list *source, uint64_t from, uint64_t to, uint64_t shift,
				  struct range_list *list)
{
	for (size_t i = range_after(source, from); i < source->count && source->items[i].address < to; i++) {
		struct labelled_range part = clip(&source->items[i], from, to);
		part.address += shift;
		TRY(range_list_append(list, part));
	}
	return NULL;
}

/* Applies those of the edits that reach into the block. */
static struct error *edit_block(struct range_block *block, const struct labelled_range *edits, size_t count,
				bool erase)
{
	struct range_list *old = &block->ranges;
	uint64_t position = block->base, end = block->base + RANGE_BLOCK_BYTES;
	bool appending = old->count == 0 || end_of(&old->items[old->count - 1]) <= edits[0].address;
	_cleanup_(range_list_deinit) struct range_list rewritten = { 0 };

	for (size_t i = 0; i < count && edits[i].address < end; i++) {
		struct labelled_range edit = clip(&edits[i], position, end);
		if (edit.length == 0)
			continue;
		if (!appending)
			TRY(copy_between(old, position, edit.address, 0, &rewritten));
		if (!erase)
			TRY(range_list_append(appending ? old : &rewritten, edit));
		position = end_of(&edit);
	}
	if (appending)
		return NULL;
	TRY(copy_between(old, position, end, 0, &rewritten));
	struct range_list replaced = *old;
	*old = rewritten;
	rewritten = replaced;
	return NULL;
}

static struct error *insert_block(struct range_map *map, size_t index, uint64_t address)
{
	struct range_block block = { .base = address & ~(RANGE_BLOCK_BYTES - 1) };
	TRY_ALLOC(vector_push(&map->blocks, block));
	struct range_block *slot = &map->blocks.items[index];
	memmove(slot + 1, slot, (map->blocks.count - 1 - index) * sizeof(*slot));
	*slot = block;
	return NULL;
}

static void remove_empty_blocks(struct range_map *map)
{
	size_t kept = 0;
	for (size_t i = 0; i < map->blocks.count; i++) {
		if (map->blocks.items[i].ranges.count > 0)
			map->blocks.items[kept++] = map->blocks.items[i];
		else
			range_list_deinit(&map->blocks.items[i].ranges);
	}
	map->blocks.count = kept;
}

static struct error *edit_map(struct range_map *map, const struct labelled_range *edits, size_t count,
			      bool erase)
{
	uint64_t done = 0; /* every block below this is finished */
	for (size_t i = 0; i < count;) {
		uint64_t start = MAX(edits[i].address, done);
		if (start >= end_of(&edits[i])) {
			i++;
			continue;
		}
		size_t index = block_after(map, start);
		if (index == map->blocks.count || map->blocks.items[index].base > start) {
			if (erase) {
				done = index == map->blocks.count ? RANGE_MAP_END
								  : map->blocks.items[index].base;
				continue;
			}
			TRY(insert_block(map, index, start));
		}
		struct range_block *block = &map->blocks.items[index];
		map->count -= block->ranges.count;
		struct error *error = edit_block(block, edits + i, count - i, erase);
		map->count += block->ranges.count;
		if (error)
			return error;
		done = block->base + RANGE_BLOCK_BYTES;
	}
	return NULL;
}

struct error *range_map_set(struct range_map *map, const struct labelled_range *ranges, size_t count)
{
	return edit_map(map, ranges, count, false);
}

struct error *range_map_erase(struct range_map *map, const struct labelled_range *ranges, size_t count)
{
	struct error *error = edit_map(map, ranges, count, true);
	remove_empty_blocks(map);
	return error;
}

struct error *range_map_copy(const struct range_map *map, uint64_t address, uint64_t length,
			     uint64_t destination, struct range_list *list)
{
	uint64_t end = address + length;
	for (size_t i = block_after(map, address); i < map->blocks.count && map->blocks.items[i].base < end;
	     i++)
		TRY(copy_between(&map->blocks.items[i].ranges, address, end, destination - address, list));
	return NULL;
}

/* The first range that ends after `address`, or NULL. */
static const struct labelled_range *next_range(const struct range_map *map, uint64_t address)
{
	for (size_t i = block_after(map, address); i < map->blocks.count; i++) {
		const struct range_list *ranges = &map->blocks.items[i].ranges;
		size_t index = range_after(ranges, address);
		if (index < ranges->count)
			return &ranges->items[index];
	}
	return NULL;
}

bool range_map_overlaps(const struct range_map *map, uint64_t address, uint64_t length)
{
	const struct labelled_range *range = next_range(map, address);
	return range && range->address < address + length;
}
