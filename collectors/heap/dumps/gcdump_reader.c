#include "heap/dumps/gcdump_reader.h"

#include "heap/dumps/gcdump_file.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"
#include "model/graph_builder.h"

/* The addresses are made up, and a segment spans less than 32 GiB. */
#define FIRST_ADDRESS (UINT64_C(1) << 32)
#define SEGMENT_BYTES (16 * GIB)
#define STATIC_PREFIX "[static var "
enum { MAX_FOLDER_DEPTH = 16 };

struct builder {
	const struct gcdump_file *file;
	struct heap_model *model;
	struct arena scratch;
	struct graph_builder columns;
	uint32_t *type_ids; /* by the file's type; NO_TYPE for a folder of roots */
	uint32_t *objects;  /* by node; NO_OBJECT for a folder */
	bool *visited;	    /* by node */
};

/* dotnet-gcdump makes several types of one, by the size of its objects: "System.Byte[] (Bytes > 1K)". */
static void append_name(struct buffer *out, const char *name)
{
	const char *end = strstr(name, " (Bytes > ") ?: strstr(name, " (NoPtrs") ?: strstr(name, " (Ptrs") ?: name + strlen(name);
	for (const char *at = name; at < end; at++) {
		buffer_u8(out, *at == '+' ? '.' : *at);
		if (*at == ',' && !strchr(" ,]", at[1]))
			buffer_u8(out, ' ');
	}
}

/* It is a path of Linux or of Windows. */
static const char *module_name(const char *path, struct arena *arena)
{
	const char *name = text_base_name(strrchr(path, '\\') ? strrchr(path, '\\') + 1 : path);
	return *name ? arena_strndup(arena, name,
				     strlen(name) -
					     (text_glob("*.dll", name) || text_glob("*.exe", name) ? 4 : 0))
		     : NULL;
}

static struct error *build_types(struct builder *builder)
{
	const struct gcdump_file *file = builder->file;
	struct heap_model *model = builder->model;
	_cleanup_intern_ struct intern keys = { 0 };
	TRY_ALLOC(builder->type_ids = arena_new(&builder->scratch, uint32_t, file->type_count));
	TRY_ALLOC(model->types.types = arena_new(&model->arena, struct type, file->type_count));
	for (size_t i = 0; i < file->type_count; i++) {
		const struct gcdump_type *found = &file->types[i];
		_cleanup_buffer_ struct buffer key = { 0 };
		builder->type_ids[i] = NO_TYPE;
		if (!*found->name || found->name[0] == '[' || text_equal(found->name, "UNDEFINED"))
			continue;
		append_name(&key, found->name);
		size_t length = key.size;
		buffer_printf(&key, "\n%s", found->module);
		TRY(buffer_check(&key) ?: intern_add(&keys, key.data, key.size, &builder->type_ids[i]));
		if (builder->type_ids[i] < model->types.type_count)
			continue;
		const char *name = arena_strndup(&model->arena, key.data, length);
		TRY_ALLOC(name);
		model->types.types[model->types.type_count++] =
			(struct type){ name,
				       module_name(found->module, &model->arena),
				       NO_ASSEMBLY,
				       NO_TYPE,
				       .is_array = text_ends_with(name, "]"),
				       .is_string = text_equal(name, "System.String") };
	}
	model->graph.type_count = (uint32_t)model->types.type_count;
	return NULL;
}

static struct error *number_objects(struct builder *builder, size_t *ret_edges, size_t *ret_segments)
{
	struct graph *graph = &builder->model->graph;
	uint64_t bytes = 0;
	TRY_ALLOC(builder->objects = arena_new(&builder->scratch, uint32_t, builder->file->node_count));
	for (uint32_t i = 0; i < builder->file->node_count; i++) {
		struct gcdump_node node;
		TRY(gcdump_file_node(builder->file, i, &node));
		bool is_object = builder->type_ids[node.type] != NO_TYPE && node.size;
		builder->objects[i] = is_object ? (uint32_t)graph->object_count++ : NO_OBJECT;
		*ret_edges += node.child_count;
		bytes += align_up(node.size, 8);
	}
	/* Each child takes a byte, unless nodes share their bytes. */
	if (!graph->object_count || *ret_edges > cursor_left(&builder->file->blob))
		return error_new(ERROR_CORRUPT, "the .gcdump has %s",
				 graph->object_count ? "nodes that overlap" : "no objects");
	*ret_segments = bytes / SEGMENT_BYTES + 1;
	return NULL;
}

static struct error *add_object(struct builder *builder, uint32_t index)
{
	struct graph *graph = &builder->model->graph;
	uint32_t object = builder->objects[index], child;
	struct gcdump_node node;
	TRY(gcdump_file_node(builder->file, index, &node));
	if (!graph->segment_count || graph->segments[graph->segment_count - 1].size_bytes >= SEGMENT_BYTES) {
		graph->segments[graph->segment_count] =
			(struct graph_segment){ FIRST_ADDRESS + 2 * SEGMENT_BYTES * graph->segment_count,
						.first_object = object, .generation = GENERATION_2 };
		graph->segment_count++;
	}
	struct graph_segment *segment = &graph->segments[graph->segment_count - 1];
	uint64_t bytes = align_up(node.size, 8);
	graph_add_object(&builder->columns, builder->type_ids[node.type], (uint32_t)(bytes / 8),
			 (uint32_t)(segment->size_bytes / 8), 0);
	segment->size_bytes += bytes;
	while (node.child_count) {
		TRY(gcdump_node_next_child(builder->file, &node, &child));
		if (builder->objects[child] != NO_OBJECT)
			graph_add_edge(&builder->columns, builder->objects[child], SLOT_UNKNOWN);
	}
	return NULL;
}

static struct error *build_objects(struct builder *builder)
{
	struct graph *graph = &builder->model->graph;
	struct arena *arena = &builder->model->arena;
	size_t edges = 0, segments = 0;
	TRY(number_objects(builder, &edges, &segments));
	TRY(graph_builder_init(&builder->columns, graph, arena, graph->object_count, edges));
	TRY_ALLOC(graph->segments = arena_new(arena, struct graph_segment, segments));
	graph->places_unknown = true;
	for (uint32_t i = 0; i < builder->file->node_count; i++)
		TRY(builder->objects[i] == NO_OBJECT ? NULL : add_object(builder, i));
	graph_builder_finish(&builder->columns);
	return NULL;
}

static struct error *enter_folder(struct builder *builder, const char *label, struct root *root)
{
	static const struct {
		const char *pattern;
		enum root_kind kind;
	} kinds[] = { { "[thread static*", ROOT_THREAD_STATIC },
		      { "[static vars]", ROOT_STATIC },
		      { "[local var*", ROOT_STACK },
		      { "[finalizer*", ROOT_FINALIZER_QUEUE },
		      { "[*pinn*handle*", ROOT_PINNED_HANDLE } };
	if (text_starts_with(label, STATIC_PREFIX)) {
		root->kind = root->kind == ROOT_THREAD_STATIC ? ROOT_THREAD_STATIC : ROOT_STATIC;
		TRY_ALLOC(root->name =
				  arena_strndup(&builder->model->arena, label + strlen(STATIC_PREFIX),
						subtract_or_zero(strlen(label), strlen(STATIC_PREFIX "]"))));
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_glob(kinds[i].pattern, label))
			root->kind = kinds[i].kind;
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static struct error *add_roots(struct builder *builder, uint32_t index, struct root root, unsigned depth)
{
	struct gcdump_node node;
	if ((root.object = builder->objects[index]) != NO_OBJECT)
		TRY_ALLOC(vector_push(&builder->model->roots, root));
	if (root.object != NO_OBJECT || depth == MAX_FOLDER_DEPTH || TAKE(builder->visited[index], true))
		return NULL;
	TRY(gcdump_file_node(builder->file, index, &node));
	TRY(enter_folder(builder, builder->file->types[node.type].name, &root));
	for (uint32_t child; node.child_count;)
		TRY(gcdump_node_next_child(builder->file, &node, &child)
			    ?: add_roots(builder, child, root, depth + 1));
	return NULL;
}

/* A GC has just run, so every object is alive. One that no listed root reaches gets an uncertain root. */
static struct error *root_the_rest(struct builder *builder)
{
	const struct graph *graph = &builder->model->graph;
	bool *reached = arena_new(&builder->scratch, bool, graph->object_count);
	uint32_t *queue = arena_new(&builder->scratch, uint32_t, graph->object_count);
	TRY_ALLOC(reached && queue);
	size_t length = 0, next = 0;
	vector_for_each(root, &builder->model->roots)
		if (!TAKE(reached[root->object], true))
			queue[length++] = root->object;
	for (uint32_t object = 0; object < graph->object_count; object++) {
		for (; next < length; next++)
			for (uint32_t edge = graph_first_edge(graph, queue[next]);
			     edge < graph_end_edge(graph, queue[next]); edge++)
				if (!TAKE(reached[graph_edge_target(graph, edge)], true))
					queue[length++] = graph_edge_target(graph, edge);
		if (TAKE(reached[object], true))
			continue;
		queue[length++] = object;
		TRY_ALLOC(vector_push(&builder->model->roots, (struct root){ object, .kind = ROOT_STACK }));
	}
	return NULL;
}

/* Of the heap's figures, it tells only these. */
static void forget_the_unknown(struct heap_model *model)
{
	struct heap known = model->heap;
	record_init_unknown(heap_section.record, &model->heap);
	model->heap.live_bytes = known.live_bytes;
	model->heap.live_objects = known.live_objects;
	model->heap.stack_only_bytes = known.stack_only_bytes;
	model->heap.finalizer_queue_bytes = known.finalizer_queue_bytes;
	model->heap.finalizer_queue_objects = known.finalizer_queue_objects;
}

/* The program's own assembly most likely has the most types, among those that are not .NET's. */
static const char *guess_name(const struct types *types)
{
	const char *best = NULL;
	size_t lead = 0;
	for (const struct type *type = types->types; type < types->types + types->type_count; type++) {
		if (!type->module || text_starts_with(type->module, "System.") ||
		    text_starts_with(type->module, "Microsoft."))
			continue;
		best = lead ? best : type->module;
		lead += text_equal(best, type->module) ? 1 : -1;
	}
	return best;
}

static struct error *build(struct builder *builder)
{
	TRY(build_types(builder) ?: build_objects(builder));
	TRY_ALLOC(builder->visited = arena_new(&builder->scratch, bool, builder->file->node_count));
	TRY(add_roots(builder, builder->file->root, (struct root){ .kind = ROOT_STRONG_HANDLE }, 0)
		    ?: root_the_rest(builder));
	TRY(heap_model_mark(builder->model)
		    ?: heap_model_settle(builder->model, (struct string_hashes){ 0 }));
	forget_the_unknown(builder->model);
	return NULL;
}

struct error *gcdump_read(const void *bytes, size_t size, struct heap_model *model, struct gcdump_facts *ret)
{
	struct gcdump_file file;
	TRY(gcdump_file_parse(bytes, size, &model->arena, &file));
	struct builder builder = { &file, .model = model };
	struct error *err = build(&builder);
	arena_deinit(&builder.scratch);
	TRY(err);
	*ret = (struct gcdump_facts){ *file.process_name ? file.process_name : guess_name(&model->types),
				      file.pid, file.taken_at_ms, file.lowest_address >> 32, file.sampled };
	return NULL;
}
