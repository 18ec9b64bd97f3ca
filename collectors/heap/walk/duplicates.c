/* Groups live strings by hash. A string is known here by its position among the strings. */
#include "heap/walk/heap_model.h"

enum { MAX_GROUPS = 100, MAX_SAMPLES = 32, PREFETCH_DISTANCE = 16 };

struct group {
	uint64_t wasted_bytes;
	uint32_t first; /* string */
	uint32_t seen;	/* members, while sampling */
};

struct grouping {
	const struct graph *graph;
	size_t count;
	const uint64_t *hashes;
	uint32_t *objects; /* NO_OBJECT for garbage */
	uint32_t *copies;  /* of the first string with a value, how many others have it */
	struct group groups[MAX_GROUPS + 1];
	size_t group_count;
};

static void list_strings(struct grouping *grouping, const struct types *types)
{
	const struct graph *graph = grouping->graph;
	uint32_t string_type = 0;
	while (string_type < types->type_count && !types->types[string_type].is_string)
		string_type++;
	size_t found = 0;
	struct packed_reader type_ids = graph_read_types(graph);
	for (uint32_t i = 0; i < graph->object_count && found < grouping->count; i++) {
		if (packed_read(&type_ids, i) == string_type)
			grouping->objects[found++] = graph_is_live(graph, i) ? i : NO_OBJECT;
	}
	grouping->count = found;
}

static struct error *count_copies(struct grouping *grouping)
{
	const uint64_t *hashes = grouping->hashes;
	size_t size = 2;
	while (size < grouping->count + grouping->count / 2)
		size *= 2;
	/*
	 * An entry is 1 + a string. Its spare high bits repeat the hash's, which saves looking most strings
	 * up.
	 */
	uint32_t tag_mask = (uint32_t) ~(2 * size - 1);
	_cleanup_arena_ struct arena scratch = { 0 };
	uint32_t *table = arena_new(&scratch, uint32_t, size);
	TRY_ALLOC(table);
	for (uint32_t i = 0; i < grouping->count; i++) {
		if (i + PREFETCH_DISTANCE < grouping->count)
			__builtin_prefetch(&table[hashes[i + PREFETCH_DISTANCE] & (size - 1)]);
		if (grouping->objects[i] == NO_OBJECT)
			continue;
		uint32_t tag = (uint32_t)(hashes[i] >> 32) & tag_mask;
		size_t at = hashes[i] & (size - 1);
		while (table[at] &&
		       ((table[at] & tag_mask) != tag || hashes[(table[at] & ~tag_mask) - 1] != hashes[i]))
			at = (at + 1) & (size - 1);
		if (table[at])
			grouping->copies[(table[at] & ~tag_mask) - 1]++;
		else
			table[at] = tag | (i + 1);
	}
	return NULL;
}

/* Keeps the groups that waste most, in order. Returns the waste of all. */
static uint64_t rank_groups(struct grouping *grouping)
{
	uint64_t total = 0;
	for (uint32_t i = 0; i < grouping->count; i++) {
		if (!grouping->copies[i])
			continue;
		uint64_t wasted = grouping->copies[i] * graph_bytes(grouping->graph, grouping->objects[i]);
		size_t at = grouping->group_count;
		for (; at && grouping->groups[at - 1].wasted_bytes < wasted; at--)
			grouping->groups[at] = grouping->groups[at - 1];
		grouping->groups[at] = (struct group){ .wasted_bytes = wasted, .first = i };
		grouping->group_count = MIN(grouping->group_count + 1, MAX_GROUPS);
		total += wasted;
	}
	return total;
}

static struct error *sample_groups(struct grouping *grouping, struct heap_model *model, struct arena *arena)
{
	enum { TABLE_SIZE = 4096 };
	uint8_t table[TABLE_SIZE] = { 0 }; /* hash -> 1 + group */
	struct duplicate_strings *out = arena_new(arena, struct duplicate_strings, grouping->group_count);
	TRY_ALLOC(out);
	for (size_t i = 0; i < grouping->group_count; i++) {
		uint32_t first = grouping->groups[i].first;
		out[i].count = grouping->copies[first] + 1;
		out[i].bytes_each = graph_bytes(grouping->graph, grouping->objects[first]);
		TRY_ALLOC(out[i].samples = arena_new(arena, uint32_t, MAX_SAMPLES));
		size_t at = grouping->hashes[first] % TABLE_SIZE;
		while (table[at])
			at = (at + 1) % TABLE_SIZE;
		table[at] = (uint8_t)(i + 1);
	}
	for (uint32_t i = 0; i < grouping->count; i++) {
		size_t at = grouping->hashes[i] % TABLE_SIZE;
		while (table[at] &&
		       grouping->hashes[grouping->groups[table[at] - 1].first] != grouping->hashes[i])
			at = (at + 1) % TABLE_SIZE;
		if (!table[at] || grouping->objects[i] == NO_OBJECT)
			continue;
		struct duplicate_strings *group = &out[table[at] - 1];
		uint64_t position = grouping->groups[table[at] - 1].seen++;
		if (position * MAX_SAMPLES >= group->sample_count * group->count)
			group->samples[group->sample_count++] = grouping->objects[i];
	}
	model->graph.duplicates = out;
	model->graph.duplicate_count = grouping->group_count;
	return NULL;
}

struct error *heap_model_find_duplicates(struct heap_model *model, struct string_hashes strings,
					 struct arena *arena)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	struct grouping grouping = { .graph = &model->graph,
				     .count = strings.count,
				     .hashes = strings.items };
	TRY_ALLOC(grouping.objects = arena_new(&scratch, uint32_t, strings.count));
	TRY_ALLOC(grouping.copies = arena_new(&scratch, uint32_t, strings.count));
	list_strings(&grouping, &model->types);
	TRY(count_copies(&grouping));
	model->heap.duplicate_string_bytes = rank_groups(&grouping);
	return sample_groups(&grouping, model, arena);
}
