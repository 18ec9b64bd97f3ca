/* GET /snapshots/{snapshot}/account. */
#include "api/resources/account.h"

#include "analysis/account.h"
#include "api/route.h"

static struct error *load_account(struct snapshot *snapshot, bool process_only,
				  const struct memory **ret_memory, struct account *ret)
{
	const struct heap *heap;
	TRY(snapshot_section(snapshot, &memory_section, ret_memory));
	TRY(snapshot_optional_section(snapshot, &heap_section, &heap));
	account_compute(*ret_memory, heap, process_only, ret);
	return NULL;
}

static json_t *bytes_json(const struct account *account, enum account_part part)
{
	return account->parts[part].state == ACCOUNT_UNKNOWN ? json_null()
							     : json_integer(account->parts[part].bytes);
}

/* These two stand in for parts that are unknown, so they compare only with themselves. */
static bool is_comparable(const struct account *now, const struct account *then, enum account_part part)
{
	if (part == PART_GC_HEAP || part == PART_MALLOC)
		return now->parts[part].state == then->parts[part].state;
	return now->parts[part].state != ACCOUNT_UNKNOWN && then->parts[part].state != ACCOUNT_UNKNOWN;
}

static json_t *part_json(const struct account *now, const struct account *then, enum account_part part)
{
	const struct account_term *term = &account_terms[part];
	json_auto_t *item =
		json_pack("{ssssssssso}", "name", term->name, "label", term->label, "group", term->group,
			  "description", term->description, "bytes", bytes_json(now, part));
	if (!then)
		return json_incref(item);
	json_int_t change =
		(json_int_t)((uint64_t)now->parts[part].bytes - (uint64_t)then->parts[part].bytes);
	if (json_object_set_new(item, "change_bytes",
				is_comparable(now, then, part) ? json_integer(change) : json_null()))
		return NULL;
	return json_incref(item);
}

static json_t *account_json(const struct memory *memory, const struct account *now,
			    const struct account *then)
{
	json_auto_t *parts = json_array();
	json_auto_t *notes = json_array();
	for (enum account_part part = 0; part < PART_COUNT; part++) {
		bool present = now->parts[part].state != ACCOUNT_ABSENT || (then && then->parts[part].bytes);
		if (present && json_array_append_new(parts, part_json(now, then, part)))
			return NULL;
	}
	for (size_t i = 0; i < now->note_count; i++)
		if (now->notes[i][0] && json_array_append_new(notes, value_text(now->notes[i])))
			return NULL;

	const struct malloc_figures *heap = &memory->malloc;
	return json_pack(
		"{ss so so* so so so sO s{sosososososo} sO}", "basis",
		now->of_container ? "container" : "process", "total_bytes", value_number(now->total_bytes),
		"change_bytes",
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
	const struct memory *memory, *earlier;
	struct account now, then;
	TRY(load_account(snapshot, process_only, &memory, &now));
	if (baseline) {
		TRY(load_account(baseline, !now.of_container, &earlier, &then));
		if (then.of_container != now.of_container)
			TRY(load_account(snapshot, true, &memory, &now));
	}
	TRY_ALLOC(*ret = account_json(memory, &now, baseline ? &then : NULL));
	return NULL;
}

static struct error *get_account(struct request *request)
{
	int process_only = 0;
	json_t *account;
	TRY(query_choice(request, "basis", "container process", &process_only));
	TRY(account_of_snapshot(request_snapshot(request), request_baseline(request), process_only,
				&account));
	return reply_json(request, 200, account);
}

static const struct route account_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/account",
	.parameters = "baseline basis",
	.handle = get_account,
};
ROUTE(account_route);
