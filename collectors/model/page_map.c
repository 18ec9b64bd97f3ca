#include "model/page_map.h"

const char *const page_symbol_meanings[PAGE_SYMBOL_COUNT] = {
	"mapped, but not in memory",
	"code, backed by a file",
	"code that is only in memory, such as jitted code",
	"read-only, backed by a file",
	"read-only and only in memory",
	"writable data of a library or an assembly",
	"writable data of the executable",
	"page cache behind a writable mapping of a file",
	"thread stack",
	"heap: malloc's, the GC's or the loader's",
	"any other writable page",
	"device memory",
	"a physical page already listed earlier in this map",
};

static const struct field line_fields[] = {
	FIELD(struct page_line, pid),	 FIELD(struct page_line, component),
	FIELD(struct page_line, base),	 FIELD(struct page_line, page_count),
	FIELD(struct page_line, folded), FIELD(struct page_line, pages),
};
static const struct record_type line_record = RECORD_TYPE(struct page_line, line_fields);

static const struct field module_fields[] = {
	FIELD(struct page_module, path),
	FIELD(struct page_module, start),
	FIELD(struct page_module, end),
};
static const struct record_type module_record = RECORD_TYPE(struct page_module, module_fields);

static const struct field total_fields[] = { FIELD(struct page_total, pages) };
static const struct record_type total_record = RECORD_TYPE(struct page_total, total_fields);

static const struct field process_fields[] = {
	FIELD(struct page_process, pid),
	FIELD(struct page_process, name),
	FIELD_ARRAY(struct page_process, totals, &total_record),
	FIELD(struct page_process, swapped_pages),
	FIELD(struct page_process, line_count),
	FIELD_LIST(struct page_process, modules, module_count, &module_record),
};
static const struct record_type process_record = RECORD_TYPE(struct page_process, process_fields);

static const struct field map_fields[] = {
	FIELD(struct page_map, taken_at_ms),
	FIELD(struct page_map, page_size),
	FIELD(struct page_map, duplicates_known),
	FIELD_LIST(struct page_map, processes, process_count, &process_record),
	FIELD_LIST(struct page_map, lines, line_count, &line_record),
	FIELD_STRINGS(struct page_map, components, component_count),
	FIELD_STRINGS(struct page_map, notes, note_count),
};
const struct record_type page_map_record = RECORD_TYPE(struct page_map, map_fields);

struct error *page_map_decode(struct cursor *in, struct arena *arena, struct page_map *ret)
{
	TRY(record_decode(&page_map_record, in, arena, ret));
	uint64_t unassigned = ret->line_count;
	bool valid = true;
	for (size_t i = 0; i < ret->process_count; i++)
		valid = valid &&
			!__builtin_sub_overflow(unassigned, ret->processes[i].line_count, &unassigned);
	for (size_t i = 0; i < ret->line_count; i++) {
		const struct page_line *line = &ret->lines[i];
		valid = valid && line->component < ret->component_count &&
			!line->pages[strspn(line->pages, PAGE_SYMBOLS " ")];
	}
	return valid && !unassigned ? NULL : error_new(ERROR_CORRUPT, "the page map's lines do not add up");
}

struct page_process page_map_total(const struct page_map *map)
{
	struct page_process total = { .name = "", .line_count = map->line_count };
	for (size_t i = 0; i < map->process_count; i++) {
		total.swapped_pages += map->processes[i].swapped_pages;
		for (size_t symbol = 0; symbol < PAGE_SYMBOL_COUNT; symbol++)
			total.totals[symbol].pages += map->processes[i].totals[symbol].pages;
	}
	return total;
}
