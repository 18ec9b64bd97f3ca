/* The payloads of the runtime's heap dump and rundown events, as ClrEtwAll.man defines them. */
#include "base/text.h"
#include "diagnostics/runtime_events.h"
#include "heap/events/dump_state.h"

enum { MAX_TYPES = 1 << 22 };
enum { ROOT_IS_STACK = 0, ROOT_IS_FINALIZER = 1, ROOT_PINS = 1, ROOT_IS_WEAK = 2 };
enum { ASSEMBLY_DYNAMIC = 2, ASSEMBLY_COLLECTIBLE = 8 };

typedef struct error *row_reader(struct heap_dump *dump, struct cursor *in);

static struct error *read_text(struct heap_dump *dump, struct cursor *in, char **ret)
{
	struct cursor characters;
	_cleanup_buffer_ struct buffer text = { 0 };
	TRY(cursor_utf16(in, &characters));
	text_from_utf16(&text, characters.at, cursor_left(&characters));
	TRY_ALLOC(!text.failed && (*ret = arena_strdup(&dump->walk.model.arena, buffer_text(&text))));
	return NULL;
}

static struct error *type_index(struct heap_dump *dump, uint64_t id, uint32_t *ret)
{
	const uint64_t *known = map_find(&dump->type_indexes, id);
	*ret = (uint32_t)(known ? *known : dump->types.count);
	if (!known && dump->types.count == MAX_TYPES)
		return error_new(ERROR_LIMIT, "the target has more than %d types", MAX_TYPES);
	TRY_ALLOC(known || (map_put(&dump->type_indexes, id, *ret) &&
			    vector_push(&dump->types, (struct dump_type){ .id = id })));
	return NULL;
}

static struct error *read_type(struct heap_dump *dump, struct cursor *in)
{
	struct __attribute__((packed)) {
		uint64_t id, module;
		uint32_t token, flags;
		uint8_t element_type;
	} row;
	char *name = NULL;
	uint32_t count = 0, index = 0;
	struct cursor arguments;
	TRY(cursor_read(in, &row, sizeof(row)));
	TRY(read_text(dump, in, &name));
	TRY(cursor_u32(in, &count));
	TRY(cursor_slice(in, 8 * (uint64_t)count, &arguments));
	TRY(type_index(dump, row.id, &index));
	struct dump_type *type = &dump->types.items[index];
	*type = (struct dump_type){ row.id,    row.module,	    row.token,
				    row.flags, *name ? name : NULL, .argument_count = count };
	TRY_ALLOC(type->arguments = arena_copy(&dump->walk.arena, arguments.at, count, 8));
	return NULL;
}

static struct error *read_node(struct heap_dump *dump, struct cursor *in)
{
	struct {
		uint64_t address, size, type, edge_count;
	} row;
	TRY(cursor_read(in, &row, sizeof(row)));
	if (row.size < MIN_OBJECT - 2 || row.size > 32 * GIB - 8 || row.address % 8 || row.address >> 48)
		return cursor_error(in, "an object makes no sense");
	if (dump->nodes.count == MAX_GRAPH_ITEMS || row.edge_count > MAX_GRAPH_ITEMS - dump->promised_edges)
		return error_new(ERROR_LIMIT, "the heap has more than 4 billion objects or references");
	struct dump_node node = { row.address, (uint32_t)(align_up(row.size, 8) / 8), 0,
				  (uint32_t)dump->promised_edges };
	TRY(type_index(dump, row.type, &node.type));
	dump->promised_edges += row.edge_count;
	TRY_ALLOC(vector_push(&dump->nodes, node));
	return NULL;
}

static struct error *read_edge(struct heap_dump *dump, struct cursor *in)
{
	uint64_t address = 0;
	TRY(cursor_u64(in, &address));
	TRY_ALLOC(vector_push(&dump->edges, address));
	return cursor_skip(in, sizeof(uint32_t));
}

static struct error *read_root(struct heap_dump *dump, struct cursor *in)
{
	struct __attribute__((packed)) {
		uint64_t address;
		uint8_t kind;
		uint32_t flags;
		uint64_t id;
	} row;
	TRY(cursor_read(in, &row, sizeof(row)));
	if (!row.address || row.flags & ROOT_IS_WEAK)
		return NULL;
	struct root_address root = { .address = row.address,
				     .kind = row.flags & ROOT_PINS ? ROOT_PINNED_HANDLE
								   : ROOT_STRONG_HANDLE };
	if (row.kind == ROOT_IS_FINALIZER)
		root.kind = ROOT_FINALIZER_QUEUE;
	if (row.kind == ROOT_IS_STACK)
		TRY_ALLOC(vector_push(&dump->walk.stack_words, root.address));
	else
		TRY_ALLOC(vector_push(&dump->walk.roots, root));
	return NULL;
}

static struct error *read_dependent(struct heap_dump *dump, struct cursor *in)
{
	struct address_pair pair;
	TRY(cursor_read(in, &pair, sizeof(pair)));
	TRY_ALLOC(!pair.from || !pair.to || vector_push(&dump->walk.dependents, pair));
	return cursor_skip(in, sizeof(uint64_t));
}

/* The event has the field's name, and not its class's. */
static struct error *read_static(struct heap_dump *dump, struct cursor *in)
{
	struct __attribute__((packed)) {
		uint64_t slot, address, type;
		uint32_t flags;
	} row;
	char *name = NULL;
	TRY(cursor_read(in, &row, sizeof(row)));
	TRY(read_text(dump, in, &name));
	TRY_ALLOC(vector_push(&dump->statics, (struct root_address){ row.address, row.slot, ROOT_STATIC, 0,
								     field_plain_name(name) }));
	return NULL;
}

static struct error *read_range(struct heap_dump *dump, struct cursor *in)
{
	struct __attribute__((packed)) {
		uint8_t generation;
		uint64_t start, used;
	} row;
	TRY(cursor_read(in, &row, sizeof(row)));
	uint64_t end = row.start + row.used;
	TRY_ALLOC(vector_push(&dump->ranges,
			      (struct runtime_range){ row.start, end, end, end, row.generation, 0 }));
	return NULL;
}

/* A bulk event has `before` bytes, a count, `after` bytes, and then its rows. */
static struct error *read_rows(struct heap_dump *dump, struct cursor *in, size_t before, size_t after,
			       row_reader *read)
{
	uint32_t count = 0;
	TRY(cursor_skip(in, before));
	TRY(cursor_u32(in, &count));
	TRY(cursor_skip(in, after));
	while (count--)
		TRY(read(dump, in));
	return NULL;
}

static struct error *handle_walk(struct heap_dump *dump, const struct nettrace_event *event,
				 struct cursor *in)
{
	switch (event->id) {
	case EVENT_GC_SUSPEND_BEGIN:
		dump->suspended_at_ns = event->time_ns;
		return NULL;
	/* A server GC may report the restart only after the session has ended. */
	case EVENT_GC_END:
	case EVENT_GC_RESTART_END:
		dump->complete = dump->nodes.count;
		if (dump->complete && dump->suspended_at_ns)
			dump->timing.pause_ns = subtract_or_zero(event->time_ns, dump->suspended_at_ns);
		return NULL;
	/* The generations are listed before a GC moves anything, and again afterwards. */
	case EVENT_GC_BULK_SURVIVING_RANGES:
	case EVENT_GC_BULK_MOVED_RANGES:
		dump->ranges.count = 0;
		return NULL;
	case EVENT_GC_GENERATION_RANGE:
		return read_range(dump, in);
	case EVENT_GC_BULK_NODE:
		dump->timing.frozen_at_ns = event->time_ns;
		return read_rows(dump, in, 4, 2, read_node);
	case EVENT_GC_BULK_EDGE:
		return read_rows(dump, in, 4, 2, read_edge);
	case EVENT_GC_BULK_ROOT_EDGE:
		return read_rows(dump, in, 4, 2, read_root);
	case EVENT_GC_BULK_ROOT_DEPENDENT:
		return read_rows(dump, in, 4, 2, read_dependent);
	case EVENT_GC_BULK_ROOT_STATIC:
		return read_rows(dump, in, 0, 10, read_static);
	default:
		return NULL;
	}
}

struct error *dump_handle_event(void *context, const struct nettrace_event *event)
{
	struct heap_dump *dump = context;
	struct cursor in = cursor_over(event->payload, event->payload_size, "a heap dump event");
	if (event->provider != NETTRACE_PROVIDER_RUNTIME)
		return NULL;
	if (event->id == EVENT_BULK_TYPE)
		return read_rows(dump, &in, 0, 2, read_type);
	return dump->complete ? NULL : handle_walk(dump, event, &in);
}

static struct error *read_module(struct heap_dump *dump, struct cursor *in)
{
	struct dump_module module;
	char *path = NULL;
	TRY(cursor_u64(in, &module.id));
	TRY(cursor_u64(in, &module.assembly));
	TRY(cursor_skip(in, 2 * sizeof(uint32_t)));
	TRY(read_text(dump, in, &path));
	/* One that has no file has its name here. */
	module.path = path[0] == '/' ? path : NULL;
	TRY_ALLOC(vector_push(&dump->modules, module));
	return NULL;
}

static struct error *read_assembly(struct heap_dump *dump, struct cursor *in)
{
	uint64_t id = 0;
	uint32_t flags = 0;
	char *name = NULL;
	TRY(cursor_u64(in, &id));
	TRY(cursor_skip(in, 2 * sizeof(uint64_t)));
	TRY(cursor_u32(in, &flags));
	TRY(read_text(dump, in, &name));
	char *version = strstr(name, ", Version=");
	if (version)
		*version = 0;
	struct assembly assembly = { .name = name,
				     .dynamic = flags & ASSEMBLY_DYNAMIC,
				     .collectible = flags & ASSEMBLY_COLLECTIBLE };
	TRY_ALLOC(map_put(&dump->assembly_indexes, id, dump->assemblies.count) &&
		  vector_push(&dump->assemblies, assembly));
	return NULL;
}

struct error *dump_handle_rundown(void *context, const struct nettrace_event *event)
{
	struct cursor in = cursor_over(event->payload, event->payload_size, "a rundown event");
	if (event->provider != NETTRACE_PROVIDER_RUNDOWN)
		return NULL;
	if (event->id == RUNDOWN_MODULE)
		return read_module(context, &in);
	return event->id == RUNDOWN_ASSEMBLY ? read_assembly(context, &in) : NULL;
}
