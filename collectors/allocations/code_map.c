#include "allocations/code_map.h"

#include "base/text.h"
#include "base/util.h"
#include "diagnostics/runtime_events.h"
#include "model/method_name.h"

#define PAGE_SHIFT 12
#define MAX_CODE_BYTES (64u << 20)
#define MAX_MODULES 200000
/* The runtime cuts a map off at this length, after which its last entry would cover all the rest. */
#define CUT_OFF_MAPPINGS 7000

#define TIER(flags) ((flags) >> 7 & 7)
#define TIER_MINIMAL 1
#define TIER_QUICK 3
#define TIER_QUICK_INSTRUMENTED 6

struct __attribute__((packed)) method_fields {
	uint64_t method_id, module_id, start;
	uint32_t size, token, flags;
};

struct __attribute__((packed)) map_fields {
	uint64_t method_id, il_version;
	uint8_t extent;
	uint16_t count;
};

void code_map_deinit(struct code_map *map)
{
	vector_deinit(&map->modules);
	vector_deinit(&map->codes);
	map_deinit(&map->modules_by_id);
	map_deinit(&map->pages);
	vector_deinit(&map->links);
	map_deinit(&map->loaded_by_thread);
	buffer_deinit(&map->listed_map);
	intern_deinit(&map->names);
	arena_deinit(&map->arena);
}

static bool is_full(const struct code_map *map)
{
	size_t entries = map->pages.capacity + map->names.by_hash.capacity + map->loaded_by_thread.capacity;
	return map->arena.bytes + map->names.arena.bytes + map->codes.capacity * sizeof(struct code) +
		       map->links.capacity * sizeof(struct code_link) + entries * sizeof(struct map_entry) >
	       CODE_MAP_MAX_BYTES;
}

static struct error *add_module(struct code_map *map, uint64_t id, uint32_t *ret)
{
	if (map->modules.count >= MAX_MODULES)
		return error_new(ERROR_LIMIT, "the process has loaded more than %d modules", MAX_MODULES);
	*ret = map->modules.count;
	TRY_ALLOC(vector_push(&map->modules, (struct code_module){ 0 }));
	TRY_ALLOC(map_put(&map->modules_by_id, id, *ret));
	return NULL;
}

struct error *code_map_module(struct code_map *map, uint64_t id, uint32_t *ret)
{
	const uint64_t *known = map_find(&map->modules_by_id, id);
	if (!known)
		return add_module(map, id, ret);
	*ret = *known;
	return NULL;
}

static struct error *read_text(struct cursor *payload, struct buffer *out)
{
	struct cursor text;
	TRY(cursor_utf16(payload, &text));
	text_from_utf16(out, text.at, cursor_left(&text));
	return buffer_check(out);
}

static struct error *note_module(struct code_map *map, struct cursor payload)
{
	static const uint8_t no_id[PDB_ID_SIZE];
	_cleanup_buffer_ struct buffer path = { 0 };
	struct code_module module = { 0 };
	struct cursor native_path;
	uint64_t id = 0;
	TRY(cursor_u64(&payload, &id));
	TRY(cursor_skip(&payload, 16)); /* assembly, flags, reserved */
	TRY(read_text(&payload, &path));
	TRY(cursor_utf16(&payload, &native_path));
	TRY(cursor_skip(&payload, 2));
	TRY(cursor_read(&payload, module.pdb_id, PDB_ID_SIZE));
	module.has_pdb_id = memcmp(module.pdb_id, no_id, PDB_ID_SIZE) != 0;
	TRY_ALLOC(module.path = is_full(map) ? "" : intern_string(&map->names, buffer_text(&path)));

	uint32_t index = 0;
	TRY(code_map_module(map, id, &index));
	const struct code_module *known = &map->modules.items[index];
	if (known->path && !*module.path)
		return NULL;
	/* The id of a module that was unloaded can come back as another's. */
	if (known->path &&
	    (known->path != module.path || memcmp(known->pdb_id, module.pdb_id, PDB_ID_SIZE) != 0))
		TRY(add_module(map, id, &index));
	map->modules.items[index] = module;
	return NULL;
}

/* The newest loaded code in a page that overlaps a range. Unloaded code is unlinked on the way. */
static uint32_t find_in_page(struct code_map *map, uint64_t page, uint64_t start, uint64_t end)
{
	uint64_t *head = map_find(&map->pages, page);
	struct code_link *previous = NULL;
	for (uint32_t at = head ? *head : 0; at; at = map->links.items[at - 1].next) {
		struct code_link *link = &map->links.items[at - 1];
		const struct code *code = &map->codes.items[link->code];
		if (!code->unloaded && code->start < end && start < code->start + code->size)
			return link->code;
		if (!code->unloaded)
			previous = link;
		else if (previous)
			previous->next = link->next;
		else
			*head = link->next;
	}
	return NO_CODE;
}

uint32_t code_map_find(struct code_map *map, uint64_t address)
{
	return find_in_page(map, address >> PAGE_SHIFT, address, address + 1);
}

static void unload(struct code_map *map, const struct method_fields *method)
{
	uint64_t end = method->start + method->size;
	for (uint64_t page = method->start >> PAGE_SHIFT; page <= (end - 1) >> PAGE_SHIFT; page++) {
		for (uint32_t index; (index = find_in_page(map, page, method->start, end)) != NO_CODE;)
			map->codes.items[index].unloaded = true;
	}
}

static struct error *add_code(struct code_map *map, const struct method_fields *method, struct cursor names)
{
	_cleanup_buffer_ struct buffer type = { 0 }, member = { 0 }, name = { 0 };
	TRY(read_text(&names, &type));
	TRY(read_text(&names, &member));
	method_name_append(&name, buffer_text(&type), buffer_text(&member));
	TRY(buffer_check(&name));
	unsigned tier = TIER(method->flags);
	struct code code = {
		.start = method->start,
		.method_id = method->method_id,
		.size = method->size,
		.token = method->token,
		.optimized = tier != TIER_MINIMAL && tier != TIER_QUICK && tier != TIER_QUICK_INSTRUMENTED,
		.name = intern_string(&map->names, buffer_text(&name)),
	};
	TRY(code_map_module(map, method->module_id, &code.module));
	TRY_ALLOC(code.name && vector_push(&map->codes, code));
	for (uint64_t page = code.start >> PAGE_SHIFT; page <= (code.start + code.size - 1) >> PAGE_SHIFT;
	     page++) {
		uint64_t *head = map_slot(&map->pages, page);
		TRY_ALLOC(head &&
			  vector_push(&map->links, (struct code_link){ map->codes.count - 1, *head }));
		*head = map->links.count;
	}
	return NULL;
}

static struct error *attach_mappings(struct code_map *map, uint32_t index, struct cursor payload)
{
	struct code *code = &map->codes.items[index];
	struct map_fields fields;
	struct cursor il_offsets, native_offsets;
	TRY(cursor_read(&payload, &fields, sizeof(fields)));
	if (fields.method_id != code->method_id || fields.extent || code->mappings ||
	    fields.count >= CUT_OFF_MAPPINGS || is_full(map))
		return NULL;
	TRY(cursor_slice(&payload, fields.count * sizeof(int32_t), &il_offsets));
	TRY(cursor_slice(&payload, fields.count * sizeof(uint32_t), &native_offsets));
	TRY(cursor_skip(&payload, 2));
	/*
	 * The event's second version numbers compilations in the old field, and versions of the IL in a new
	 * one.
	 */
	uint64_t il_version = fields.il_version;
	if (cursor_left(&payload))
		TRY(cursor_u64(&payload, &il_version));
	if (il_version) /* a profiler has rewritten it, so its offsets are not the PDB's */
		return NULL;
	struct il_mapping *mappings = arena_new(&map->arena, struct il_mapping, fields.count);
	TRY_ALLOC(mappings);
	for (size_t i = 0; i < fields.count; i++) {
		TRY(cursor_read(&il_offsets, &mappings[i].il_offset, sizeof(int32_t)));
		TRY(cursor_u32(&native_offsets, &mappings[i].native_offset));
	}
	code->mappings = mappings;
	code->mapping_count = fields.count;
	return NULL;
}

/* Gives NO_CODE for code that is not kept. */
static struct error *note_method(struct code_map *map, struct cursor payload, bool loaded, uint32_t *ret)
{
	struct method_fields method;
	TRY(cursor_read(&payload, &method, sizeof(method)));
	*ret = NO_CODE;
	if (!method.size || method.size > MAX_CODE_BYTES || method.start > INT64_MAX)
		return NULL;
	uint32_t index = loaded ? code_map_find(map, method.start) : NO_CODE;
	const struct code *known = index == NO_CODE ? NULL : &map->codes.items[index];
	if (known && known->start == method.start && known->size == method.size &&
	    known->method_id == method.method_id && known->token == method.token) {
		*ret = index;
		return NULL;
	}
	unload(map, &method);
	if (!loaded || is_full(map))
		return NULL;
	*ret = map->codes.count;
	return add_code(map, &method, payload);
}

/*
 * A map names its method but not which compilation of it, so only its place tells: in a rundown it comes just
 * before its code, and otherwise just after it on the same thread.
 */
static struct error *rundown_event(struct code_map *map, uint32_t id, struct cursor payload)
{
	uint32_t index = NO_CODE;
	size_t listed_size = map->listed_map.size;
	switch (id) {
	case RUNDOWN_MODULE:
		return note_module(map, payload);
	case RUNDOWN_METHOD_IL_MAP:
		buffer_truncate(&map->listed_map, 0);
		buffer_append(&map->listed_map, payload.at, cursor_left(&payload));
		return buffer_check(&map->listed_map);
	case RUNDOWN_METHOD:
		TRY(note_method(map, payload, true, &index));
		if (index != NO_CODE && listed_size)
			TRY(attach_mappings(map, index,
					    cursor_over(map->listed_map.data, listed_size, payload.what)));
		buffer_truncate(&map->listed_map, 0);
		return NULL;
	default:
		return NULL;
	}
}

static struct error *runtime_event(struct code_map *map, const struct nettrace_event *event,
				   struct cursor payload)
{
	uint32_t index = NO_CODE;
	const uint64_t *loaded = NULL;
	switch (event->id) {
	case EVENT_MODULE_LOAD:
		return note_module(map, payload);
	case EVENT_METHOD_UNLOAD:
		return note_method(map, payload, false, &index);
	case EVENT_METHOD_LOAD:
		map_remove(&map->loaded_by_thread, event->thread);
		TRY(note_method(map, payload, true, &index));
		TRY_ALLOC(index == NO_CODE || map_put(&map->loaded_by_thread, event->thread, index));
		return NULL;
	case EVENT_METHOD_IL_MAP:
		if (!(loaded = map_find(&map->loaded_by_thread, event->thread)))
			return NULL;
		index = *loaded;
		map_remove(&map->loaded_by_thread, event->thread);
		return attach_mappings(map, index, payload);
	default:
		return NULL;
	}
}

struct error *code_map_event(struct code_map *map, const struct nettrace_event *event)
{
	struct cursor payload = cursor_over(event->payload, event->payload_size, "an event about code");
	if (event->provider == NETTRACE_PROVIDER_RUNDOWN)
		return rundown_event(map, event->id, payload);
	return event->provider == NETTRACE_PROVIDER_RUNTIME ? runtime_event(map, event, payload) : NULL;
}
