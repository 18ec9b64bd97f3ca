/* GET /snapshots/{snapshot}/account. */
#include "api/resources/account.h"

#include "analysis/account.h"
#include "api/route.h"
#include "api/table.h"
#include "base/buffer.h"

static struct error *load_account(struct snapshot *snapshot, bool process_only,
				  const struct memory **ret_memory, struct account *ret)
{
	const struct heap *heap;
	TRY(snapshot_section(snapshot, &memory_section, ret_memory));
	TRY(snapshot_optional_section(snapshot, &heap_section, &heap));
	account_compute(*ret_memory, heap, process_only, ret);
	return NULL;
}

/* These two stand in for parts that are unknown, so they compare only with themselves. */
static bool is_comparable(const struct account *now, const struct account *then, enum account_part part)
{
	if (part == PART_GC_HEAP || part == PART_MALLOC)
		return now->parts[part].state == then->parts[part].state;
	return now->parts[part].state != ACCOUNT_UNKNOWN && then->parts[part].state != ACCOUNT_UNKNOWN;
}

struct part_row {
	const char *name, *label, *group, *description;
	int64_t bytes, change_bytes, baseline_bytes;
};

#define PART(member, type)                                                                                   \
	{                                                                                                    \
#member, type, 0, CELL_AT(struct part_row, member)                                           \
	}
#define PART_COLUMNS                                                                                         \
	PART(name, CELL_TEXT), PART(label, CELL_TEXT), PART(group, CELL_TEXT), PART(description, CELL_TEXT), \
		PART(bytes, CELL_SIGNED)

static const struct column plain_columns[] = { PART_COLUMNS, { NULL } };
static const struct column compared_columns[] = {
	PART_COLUMNS, PART(change_bytes, CELL_SIGNED), PART(baseline_bytes, CELL_SIGNED), { NULL }
};

struct statement {
	const struct memory *memory;
	struct account now, then;
	bool compared;
	struct part_row rows[PART_COUNT];
	struct table table;
	struct listing listing;
};

static void list_parts(struct statement *statement)
{
	const struct account *now = &statement->now, *then = &statement->then;
	size_t count = 0;
	for (enum account_part part = 0; part < PART_COUNT; part++) {
		const struct account_term *term = &account_terms[part];
		int64_t bytes = now->parts[part].bytes;
		int64_t change = (int64_t)((uint64_t)bytes - (uint64_t)then->parts[part].bytes);
		if (now->parts[part].state != ACCOUNT_ABSENT || then->parts[part].bytes)
			statement->rows[count++] = (struct part_row){
				.name = term->name,
				.label = term->label,
				.group = term->group,
				.description = term->description,
				.bytes = now->parts[part].state == ACCOUNT_UNKNOWN ? UNKNOWN_SIGNED : bytes,
				.change_bytes = is_comparable(now, then, part) ? change : UNKNOWN_SIGNED,
				.baseline_bytes = then->parts[part].state == ACCOUNT_UNKNOWN
							  ? UNKNOWN_SIGNED
							  : then->parts[part].bytes,
			};
	}
	statement->table =
		(struct table){ .name = "account",
				.columns = statement->compared ? compared_columns : plain_columns };
	statement->listing.rows = ROWS(statement->rows, count);
}

static struct error *load_statement(struct snapshot *snapshot, struct snapshot *baseline, bool process_only,
				    struct statement *ret)
{
	const struct memory *earlier;
	*ret = (struct statement){ .compared = baseline != NULL };
	TRY(load_account(snapshot, process_only, &ret->memory, &ret->now));
	if (baseline) {
		TRY(load_account(baseline, !ret->now.of_container, &earlier, &ret->then));
		if (ret->then.of_container != ret->now.of_container)
			TRY(load_account(snapshot, true, &ret->memory, &ret->now));
	}
	list_parts(ret);
	return NULL;
}

static json_t *account_json(const struct statement *statement, json_t *parts)
{
	const struct memory *memory = statement->memory;
	const struct account *now = &statement->now, *then = statement->compared ? &statement->then : NULL;
	json_auto_t *notes = json_array();
	for (size_t i = 0; i < now->note_count; i++)
		if (now->notes[i][0] && json_array_append_new(notes, value_text(now->notes[i])))
			return NULL;
	for (size_t i = 0; then && i < then->note_count; i++) {
		_cleanup_buffer_ struct buffer text = { 0 };
		if (!then->notes[i][0] || account_has_note(now, then->notes[i]))
			continue;
		buffer_printf(&text, ACCOUNT_BASELINE_NOTE "%s", then->notes[i]);
		if (json_array_append_new(notes, value_text(buffer_text(&text))))
			return NULL;
	}

	const struct malloc_figures *heap = &memory->malloc;
	return json_pack(
		"{ss so so* so* so so so sO s{sosososososo} sO}", "basis",
		now->of_container ? "container" : "process", "total_bytes", value_number(now->total_bytes),
		"baseline_bytes", then ? value_number(then->total_bytes) : NULL, "change_bytes",
		then ? json_integer((json_int_t)(now->total_bytes - then->total_bytes)) : NULL, "limit_bytes",
		value_number(memory->container.limit_bytes), "resident_bytes",
		value_number(memory->resident_bytes), "mapped_twice_bytes", value_number(now->repeated_bytes),
		"parts", parts, "malloc", "arenas", value_number(heap->arenas), "in_use_bytes",
		value_number(heap->in_use_bytes), "free_bytes", value_number(heap->free_bytes),
		"free_resident_bytes", value_number(heap->free_resident_bytes), "trimmable_bytes",
		value_number(heap->trimmable_bytes), "reason", value_text(heap->reason), "notes", notes);
}

struct error *account_of_snapshot(struct snapshot *snapshot, struct snapshot *baseline, bool process_only,
				  json_t **ret)
{
	struct statement statement;
	json_auto_t *parts = json_array();
	TRY(load_statement(snapshot, baseline, process_only, &statement));
	for (size_t row = 0; row < statement.listing.rows.count; row++) {
		json_t *item;
		TRY(table_item(&statement.table, &statement.listing, row, &item));
		TRY_ALLOC(!json_array_append_new(parts, item));
	}
	TRY_ALLOC(*ret = account_json(&statement, parts));
	return NULL;
}

static struct error *get_account(struct request *request)
{
	int process_only = 0, csv = 0;
	json_t *account;
	TRY(query_choice(request, "basis", "container process", &process_only));
	TRY(query_choice(request, "format", "json csv", &csv));
	if (csv) {
		struct statement statement;
		TRY(load_statement(request_snapshot(request), request_baseline(request), process_only,
				   &statement));
		return table_reply(request, &statement.table, &statement.listing);
	}
	TRY(account_of_snapshot(request_snapshot(request), request_baseline(request), process_only,
				&account));
	return reply_json(request, 200, account);
}

static const struct route account_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/account",
	.parameters = "baseline basis format",
	.handle = get_account,
};
ROUTE(account_route);
