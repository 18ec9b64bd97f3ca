/* POST /page-maps, GET /page-maps/{id} and its lines. */
#include "watch/page_maps.h"

#include <limits.h>

#include "api/route.h"
#include "api/table.h"
#include "base/unknown.h"
#include "export/page_map_text.h"

static json_t *totals_json(const struct page_map *map, const struct page_process *process)
{
	json_auto_t *totals = json_object();
	for (size_t i = 0; i < PAGE_SYMBOL_COUNT; i++) {
		bool known = PAGE_SYMBOLS[i] != 'd' || map->duplicates_known;
		if (json_object_set_new(totals, (char[]){ PAGE_SYMBOLS[i], 0 },
					value_number(known ? process->totals[i].pages : UNKNOWN)))
			return NULL;
	}
	return json_incref(totals);
}

static json_t *process_json(const struct page_map *map, const struct page_process *process)
{
	json_auto_t *modules = json_array();
	for (const struct page_module *module = process->modules;
	     module < process->modules + process->module_count; module++)
		if (json_array_append_new(modules, json_pack("{sososo}", "path", value_text(module->path),
							     "start_address", value_address(module->start),
							     "end_address", value_address(module->end))))
			return NULL;
	return json_pack("{so so so so so sO}", "pid", value_number(process->pid), "name",
			 value_text(process->name), "totals", totals_json(map, process), "swapped_pages",
			 value_number(process->swapped_pages), "lines", value_number(process->line_count),
			 "modules", modules);
}

static json_t *map_json(const struct kept_page_map *kept)
{
	const struct page_map *map = &kept->map;
	json_auto_t *processes = json_array();
	json_auto_t *notes = json_array();
	json_auto_t *legend = json_object();
	int failed = 0;
	for (size_t i = 0; i < map->process_count; i++)
		failed |= json_array_append_new(processes, process_json(map, &map->processes[i]));
	for (size_t i = 0; i < map->note_count; i++)
		failed |= json_array_append_new(notes, value_text(map->notes[i]));
	for (size_t i = 0; i < PAGE_SYMBOL_COUNT; i++)
		failed |= json_object_set_new(legend, (char[]){ PAGE_SYMBOLS[i], 0 },
					      json_string(page_symbol_meanings[i]));
	if (failed)
		return NULL;

	struct page_process total = page_map_total(map);
	return json_pack("{ss so so sb sO so so sO sO}", "id", kept->id, "taken_at",
			 value_time(map->taken_at_ms), "page_size", value_number(map->page_size),
			 "duplicates_known", map->duplicates_known, "notes", notes, "totals",
			 totals_json(map, &total), "swapped_pages", value_number(total.swapped_pages),
			 "legend", legend, "processes", processes);
}

static struct error *describe_result(struct watch *watch, struct job *job, json_t **ret)
{
	(void)watch;
	_cleanup_page_map_ struct kept_page_map *kept = NULL;
	struct job_status status;
	job_status(job, &status);
	TRY(page_maps_find(status.result, &kept));
	TRY_ALLOC(*ret = map_json(kept));
	return NULL;
}

const struct job_result page_map_result = { PAGE_MAP_JOB, "/api/v1/page-maps/", .describe = describe_result };

static struct error *take_map(struct request *request)
{
	json_t *list = body_member(request, "pids");
	size_t count = json_array_size(list);
	uint32_t *pids = arena_new(request_arena(request), uint32_t, count);
	TRY_ALLOC(pids);
	bool valid = !list || json_is_null(list) || count;
	for (size_t i = 0; i < count; i++) {
		json_int_t pid = json_integer_value(json_array_get(list, i));
		valid = valid && pid > 0 && pid <= INT_MAX;
		pids[i] = (uint32_t)pid;
	}
	if (!valid)
		return error_new(ERROR_INVALID, "pids takes a list of one or more process ids, such as "
						"[4121]. Leave it out to map every process");

	struct job *job;
	TRY(page_maps_take(request_watch(request), pids, count, &job));
	return reply_job(request, job);
}

static struct error *get_map(struct request *request)
{
	_cleanup_page_map_ struct kept_page_map *kept = NULL;
	_cleanup_buffer_ struct buffer text = { 0 };
	int as_text = 0;
	TRY(query_choice(request, "format", "json text", &as_text));
	TRY(page_maps_find(request_path_value(request, "id"), &kept));
	if (!as_text)
		return reply_json(request, 200, map_json(kept));
	page_map_append_text(&text, &kept->map);
	TRY(buffer_check(&text));
	return reply_buffer(request, CONTENT_TYPE_TEXT, &text);
}

/* Some consecutive lines of a map. */
struct line_source {
	const struct page_map *map;
	const struct page_line *lines;
};

#define LINE_CELL(name, member, value)                                                                       \
	static union cell name(const void *from, size_t row)                                                 \
	{                                                                                                    \
		const struct line_source *source = from;                                                     \
		const struct page_line *line = &source->lines[row];                                          \
		return (union cell){ .member = (value) };                                                    \
	}

LINE_CELL(pid_of, number, line->pid)
LINE_CELL(base_of, number, line->base)
LINE_CELL(pages_of, text, line->folded ? NULL : line->pages)
LINE_CELL(symbol_of, text, line->folded ? line->pages : NULL)
LINE_CELL(page_count_of, number, line->page_count)
LINE_CELL(component_of, text, source->map->components[line->component])

static const struct column line_columns[] = {
	{ "pid", CELL_NUMBER, 0, .get = pid_of },
	{ "base_address", CELL_ADDRESS, COLUMN_FILTER, .get = base_of },
	{ "pages", CELL_TEXT, 0, .get = pages_of },
	{ "symbol", CELL_TEXT, 0, .get = symbol_of },
	{ "page_count", CELL_NUMBER, 0, .get = page_count_of },
	{ "component", CELL_TEXT, COLUMN_FILTER, .get = component_of },
	{ NULL },
};

static const struct table line_table = { .name = "page-map", .columns = line_columns };

static struct error *list_lines(struct request *request)
{
	_cleanup_page_map_ struct kept_page_map *kept = NULL;
	uint64_t pid = 0;
	TRY(query_number(request, "pid", 1, INT_MAX, &pid));
	TRY(page_maps_find(request_path_value(request, "id"), &kept));

	const struct page_map *map = &kept->map;
	struct line_source source = { map, map->lines };
	struct listing listing = { .rows = { .source = &source, .count = map->line_count } };
	if (pid) {
		size_t i = 0;
		while (i < map->process_count && map->processes[i].pid != pid)
			source.lines += map->processes[i++].line_count;
		if (i == map->process_count)
			return error_new(ERROR_NOT_FOUND, "process %u is not in this page map",
					 (unsigned)pid);
		listing.rows.count = map->processes[i].line_count;
	}
	return table_reply(request, &line_table, &listing);
}

static const struct route take_route = {
	.method = "POST", .path = "/api/v1/page-maps", .fields = "pids", .handle = take_map
};
ROUTE(take_route);

static const struct route map_route = {
	.method = "GET", .path = "/api/v1/page-maps/{id}", .parameters = "format", .handle = get_map
};
ROUTE(map_route);

static const struct route lines_route = {
	.method = "GET",
	.path = "/api/v1/page-maps/{id}/lines",
	.parameters = "pid " LIST_PARAMETERS,
	.handle = list_lines,
};
ROUTE(lines_route);
