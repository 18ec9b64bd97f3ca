/* Prints the heap of the snapshot file on standard input as lines of topic, key and value, apart by tabs. */
#include "support/heap_reading.h"

#include <inttypes.h>
#include <stdio.h>

static void print_totals(const char *topic, uint64_t key, uint64_t count, uint64_t bytes)
{
	if (count)
		printf("%s\t%" PRIx64 "\t%" PRIu64 " %" PRIu64 "\n", topic, key, count, bytes);
}

static void print_types(const struct types *types)
{
	for (const struct type *type = types->types; type < types->types + types->type_count; type++) {
		uint64_t count = type->live.count + type->garbage.count;
		print_totals("objects by type", type->method_table, count,
			     type->live.bytes + type->garbage.bytes);
		print_totals("live objects by type", type->method_table, type->live.count, type->live.bytes);
		if (count)
			printf("type names\t%" PRIx64 "\t%s\n", type->method_table, type->name);
	}
}

static void print_generations(const struct graph *graph)
{
	struct type_totals totals[GENERATION_COUNT] = { 0 };
	for (uint32_t object = 0; object < graph->object_count; object++) {
		totals[graph_generation(graph, object)].count++;
		totals[graph_generation(graph, object)].bytes += graph_bytes(graph, object);
	}
	for (int i = 0; i < GENERATION_COUNT; i++) {
		if (totals[i].count)
			printf("generations\t%s\t%" PRIu64 " %" PRIu64 "\n", generation_names[i],
			       totals[i].count, totals[i].bytes);
	}
}

static void print_roots(const struct graph *graph)
{
	for (const struct root *root = graph->roots; root < graph->roots + graph->root_count; root++) {
		uint64_t address = graph_address(graph, root->object);
		if (root->kind == ROOT_STATIC)
			printf("statics\t%s\t%" PRIx64 "\n", root->name, address);
		else if (root->kind == ROOT_STRONG_HANDLE || root->kind == ROOT_PINNED_HANDLE)
			printf("handles\t%" PRIx64 "\t%s\n", address, root_kind_names[root->kind]);
		else if (root->kind == ROOT_THREAD_STATIC && !root->name)
			printf("thread static arrays\t%" PRIx64 "\t\n", address);
		else if (root->kind == ROOT_FINALIZER_QUEUE)
			printf("finalizer queue\t%" PRIx64 "\t%s\n", address, root_kind_names[root->kind]);
	}
}

int main(void)
{
	static struct test_heap heap;
	test_heap_load(0, &heap);
	print_types(heap.types);
	print_generations(heap.graph);
	print_roots(heap.graph);
	for (size_t i = 0; i < heap.fragments->fragment_count; i++)
		printf("LOH free blocks\t%" PRIx64 "\t%" PRIu64 "\n", heap.fragments->fragments[i].address,
		       heap.fragments->fragments[i].size_bytes);
	for (size_t i = 0; i < heap.assemblies->assembly_count; i++) {
		const struct assembly *assembly = &heap.assemblies->assemblies[i];
		printf("assemblies\t%s\t1\n", assembly->dynamic ? "(dynamic)" : assembly->path ?: "(no file)");
	}
	return 0;
}
