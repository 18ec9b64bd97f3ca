/* The runtime walks one region after another, so the nodes come as runs that are each in address order. */
#include "heap/events/dump_state.h"

/* Frozen objects lie outside every generation. A leap this far starts another of their segments. */
#define MAX_FROZEN_GAP (64 * KIB)

struct run {
	uint64_t start;
	size_t first, end; /* nodes */
};

typedef VECTOR(struct run) run_list;

static uint64_t end_of(const struct dump_node *node)
{
	return node->address + 8 * (uint64_t)node->words;
}

static struct error *plan(struct heap_dump *dump)
{
	struct walk *walk = &dump->walk;
	walk->heap_bytes = walk->model.graph.segment_count = 0;
	walk->layout.segments = dump->ranges.items;
	walk->layout.segment_count = dump->ranges.count;
	return walk_plan(walk);
}

/* Also adds a frozen range for each run that is in no generation. */
static struct error *find_runs(struct heap_dump *dump, run_list *out)
{
	const struct graph_segment *current = NULL;
	for (size_t i = 0; i < dump->nodes.count; i++) {
		const struct dump_node *node = &dump->nodes.items[i];
		const struct graph_segment *segment = walk_segment_at(&dump->walk, node->address);
		bool continues = i && segment == current && node->address >= end_of(node - 1) &&
				 (segment || node->address - end_of(node - 1) < MAX_FROZEN_GAP);
		current = segment;
		if (!continues) {
			TRY_ALLOC(vector_push(out, (struct run){ node->address, i, i }));
			TRY_ALLOC(segment ||
				  vector_push(&dump->ranges,
					      (struct runtime_range){ .start = node->address,
								      .kind = RUNTIME_RANGE_FROZEN }));
		}
		vector_last(out)->end++;
		if (!segment)
			vector_last(&dump->ranges)->used_end = vector_last(&dump->ranges)->end = end_of(node);
	}
	return NULL;
}

/* Runs and pairs both start with their address. */
static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct builder {
	struct heap_dump *dump;
	size_t next_segment, next_dependent;
	uint64_t placed_until;
};

static void add_edge(struct walk *walk, uint64_t address, uint16_t slot)
{
	walk_place_edges(walk, graph_add_edge(&walk->builder, NO_OBJECT, slot), &address, 1);
}

static void add_edges(struct builder *builder, size_t index)
{
	const struct heap_dump *dump = builder->dump;
	struct walk *walk = &builder->dump->walk;
	const struct dump_node *node = &dump->nodes.items[index];
	size_t end = index + 1 < dump->nodes.count ? node[1].first_edge : dump->edges.count;
	for (size_t i = node->first_edge; i < end; i++)
		add_edge(walk, dump->edges.items[i], SLOT_UNKNOWN);
	for (; builder->next_dependent < walk->dependents.count; builder->next_dependent++) {
		struct address_pair pair = walk->dependents.items[builder->next_dependent];
		if (pair.from > node->address)
			break;
		if (pair.from == node->address)
			add_edge(walk, pair.to, SLOT_DEPENDENT_HANDLE);
	}
}

static void start_segments_before(struct builder *builder, size_t end)
{
	struct graph *graph = &builder->dump->walk.model.graph;
	for (; builder->next_segment < end; builder->next_segment++)
		graph->segments[builder->next_segment].first_object =
			(uint32_t)builder->dump->walk.builder.types.count;
}

static struct error *add_run(struct builder *builder, const struct run *run)
{
	struct walk *walk = &builder->dump->walk;
	struct graph *graph = &walk->model.graph;
	const struct dump_node *nodes = builder->dump->nodes.items;
	const struct graph_segment *segment = walk_segment_at(walk, run->start);
	uint64_t end = end_of(&nodes[run->end - 1]);
	if (!segment || run->start < builder->placed_until || end - segment->start > segment->size_bytes)
		return error_new(ERROR_INCONSISTENT,
				 "the runtime reported objects that overlap or lie outside its heap");
	builder->placed_until = end;
	size_t index = (size_t)(segment - graph->segments);
	start_segments_before(builder, index + 1);
	for (size_t i = run->first; i < run->end; i++) {
		uint32_t offset = (uint32_t)((nodes[i].address - segment->start) / 8);
		uint32_t object = graph_add_object(&walk->builder, nodes[i].type, nodes[i].words, offset, 0);
		walk_note_start(walk->starts, walk->first_places[index] + offset, object);
		add_edges(builder, i);
	}
	return NULL;
}

/*
 * The statics are listed apart from the walk. Those of collectible types are no roots, and are not in a
 * pinned array.
 */
static struct error *add_roots(struct heap_dump *dump)
{
	struct walk *walk = &dump->walk;
	const struct graph *graph = &walk->model.graph;
	vector_for_each(root, &dump->statics) {
		uint32_t array = graph_object_containing(graph, root->slot);
		if (array != NO_OBJECT && graph_generation(graph, array) == GENERATION_POH &&
		    walk_object_at(walk, root->address) != NO_OBJECT)
			TRY_ALLOC(vector_push(&walk->roots, *root));
	}
	TRY_ALLOC(vector_push(&walk->stacks, (struct stack){ .word_count = walk->stack_words.count }));
	return walk_resolve_roots(walk);
}

struct error *dump_build_graph(struct heap_dump *dump)
{
	struct walk *walk = &dump->walk;
	struct graph *graph = &walk->model.graph;
	size_t edge_count = dump->edges.count + walk->dependents.count;
	if (dump->promised_edges != dump->edges.count || edge_count > MAX_GRAPH_ITEMS)
		return error_new(ERROR_INCONSISTENT, "the runtime's objects and references do not add up");
	_cleanup_vector_ run_list runs = { 0 };
	TRY(plan(dump));
	TRY(find_runs(dump, &runs));
	TRY(plan(dump));
	TRY(walk_reserve_columns(walk, dump->nodes.count, edge_count));
	vector_sort(&runs, compare_addresses);
	vector_sort(&walk->dependents, compare_addresses);

	struct builder builder = { .dump = dump };
	vector_for_each(run, &runs)
		TRY(add_run(&builder, run));
	start_segments_before(&builder, graph->segment_count);
	graph_builder_finish(&walk->builder);
	graph->type_count = (uint32_t)dump->types.count;
	vector_deinit(&dump->nodes);
	vector_deinit(&dump->edges);
	walk_resolve_edges(walk);
	return add_roots(dump);
}
