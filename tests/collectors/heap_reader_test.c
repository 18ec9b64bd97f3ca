/* The heap reader against tests/targets/KnownHeap, on every runtime and kind of GC. */
#include "base/text.h"
#include "base/unknown.h"
#include "support/heap_reading.h"
#include "support/target.h"
#include "support/test.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SERVER_GC "DOTNET_gcServer=1", "DOTNET_GCHeapCount=2", "DOTNET_GCDynamicAdaptationMode=0"
#define SEGMENTS "DOTNET_GCName=libclrgc.so"
/* No GC may run between building the garbage and counting it. */
#define LARGE_GEN0 "DOTNET_GCgen0size=8000000"

static struct test_target target;
static struct test_heap found;

static int stop_target(void **state)
{
	(void)state;
	test_target_stop(&target);
	arena_deinit(&found.arena);
	return 0;
}

static void start(int runtime, const char *const *arguments, const char *const *environment)
{
	test_target_stop(&target);
	print_message(".NET %d %s\n", runtime, environment[0]);
	test_target_start(&(struct test_target_options){ "KnownHeap", runtime, arguments, environment },
			  &target);
	assert_string_equal(test_target_read(&target), "ready");
}

static void read_heap(void)
{
	test_heap_read(target.pid, (struct test_heap_options){ 0 }, &found);
}

static uint64_t status_figure(const char *name)
{
	const char *at = strstr(test_target_ask(&target, "status"), name);
	assert_non_null(at);
	return strtoull(at + strlen(name) + 1, NULL, 10);
}

static const char *type_name_of(uint32_t object)
{
	return found.types->types[graph_type(found.graph, object)].name;
}

static const struct root *expect_root(enum root_kind kind, const char *name, const char *type_name)
{
	for (const struct root *root = found.graph->roots;
	     root < found.graph->roots + found.graph->root_count; root++) {
		if (root->kind == kind && text_equal(root->name, name) &&
		    !strcmp(type_name_of(root->object), type_name))
			return root;
	}
	fail_msg("no %s root %s holds a %s", root_kind_names[kind], name ?: "", type_name);
	return found.graph->roots;
}

static void expect_edge(uint32_t from, const char *field, const char *type_name)
{
	const struct graph *graph = found.graph;
	for_each_edge(i, graph, from) {
		const char *name = type_field_name(&found.types->types[graph_type(graph, from)],
						   graph_edge_slot(graph, i));
		if (text_equal(name, field) && !strcmp(type_name_of(graph->edges[i]), type_name))
			return;
	}
	fail_msg("%s has no field %s that holds a %s", type_name_of(from), field ?: "(none)", type_name);
}

static void check_roots(void)
{
	uint32_t array = expect_root(ROOT_STATIC, "Known.Contents.inStatic", "Known.InStatic[]")->object;
	for (size_t i = 0; i < found.graph->edge_count; i++)
		assert_int_not_equal(found.graph->edges[i], array);
	expect_root(ROOT_STATIC, "Known.Holder<System.String>.Value", "Known.InGenericStatic[]");
	uint32_t box = expect_root(ROOT_STATIC, "Known.Contents.inStruct", "Known.Mixed")->object;
	expect_edge(box, "Second.value", "Known.InStructStatic[]");
	uint32_t thread =
		expect_root(ROOT_THREAD_STATIC, "Known.Contents.perThread", "Known.InThreadStatic[]")->thread;
	assert_int_not_equal(thread, 0);
	assert_int_equal(expect_root(ROOT_THREAD_STATIC, "Known.Holder<System.String>.PerThread",
				     "Known.InGenericThreadStatic[]")
				 ->thread,
			 thread);
	expect_root(ROOT_STRONG_HANDLE, NULL, "Known.InHandle");
	assert_true(found.graph->states[expect_root(ROOT_PINNED_HANDLE, NULL, "System.UInt16[]")->object] &
		    OBJECT_PINNED);
	expect_root(ROOT_FINALIZER_QUEUE, NULL, "Known.Finalizable");
	expect_root(ROOT_STACK, "holds a local", "Known.OnStack[]");

	assert_int_equal(graph_state(found.graph, test_heap_object(&found, "Known.OnStack")),
			 OBJECT_ON_STACK);
	assert_int_equal(graph_state(found.graph, test_heap_object(&found, "Known.InLoadContext")),
			 OBJECT_ROOTED);
	assert_in_range(found.heap->stack_only_bytes, 777 * 32, 777 * 32 + 2000);
	assert_in_range(found.heap->finalizer_queue_bytes, 500 * 24, 500 * 24 + 100000);
	assert_int_equal(test_heap_type(&found, "Known.Finalizable")->ready_to_finalize, 500);
}

static void check_names(void)
{
	for (const char *const *name =
		     LIST("Known.Outer<System.Int32>.Inner<System.String[]>",
			  "Known.Outer<Known.Token>.Plain", "Known.Token[,]", "Known.Token[][,]",
			  "System.Nullable<System.Int32>[]", "System.Int32*[]");
	     *name; name++)
		assert_int_equal(test_heap_type(&found, *name)->live.count, 1);
	test_heap_object(&found, "System.Collections.Generic.List<System.Collections.Generic.KeyValuePair<"
				 "System.String, Known.Order>>");
	for (size_t i = 0; i < found.types->type_count; i++) {
		assert_false(text_starts_with(found.types->types[i].name, "<unnamed"));
		assert_non_null(found.types->types[i].module);
	}
	const struct type *order = test_heap_type(&found, "Known.Order");
	assert_string_equal(order->module, "KnownHeap");
	assert_string_equal(found.types->types[order->base].name, "Known.Entity");
	assert_int_equal(order->live.bytes, 48 * order->live.count);
	expect_edge(test_heap_object(&found, "Known.Order"), "Item", "Known.Item");
	expect_edge(test_heap_object(&found, "Known.Order"), "Payload", "System.Byte[]");
	expect_edge(test_heap_object(&found, "Known.Größe注文"), "Maß", "System.Object");
	expect_edge(test_heap_object(&found, "Known.Mixed[]"), "First", "Known.InStructArray");
	expect_edge(test_heap_object(&found, "Known.Mixed[]"), "Second.value", "Known.InStructArray");
	expect_edge(test_heap_object(&found, "Known.InStatic[]"), NULL, "Known.InStatic");
	expect_edge(
		test_heap_object(&found,
				 "System.Collections.Generic.Dictionary<System.Int32, Known.Order>.Entry[]"),
		"value", "Known.Order");
}

static size_t count_assemblies(struct assembly wanted)
{
	size_t count = 0;
	for (size_t i = 0; i < found.assemblies->assembly_count; i++) {
		const struct assembly *assembly = &found.assemblies->assemblies[i];
		count += text_equal(assembly->name, wanted.name) &&
			 text_equal(assembly->load_context, wanted.load_context) &&
			 (wanted.path ? assembly->path && text_ends_with(assembly->path, wanted.path)
				      : !assembly->path) &&
			 assembly->dynamic == wanted.dynamic && assembly->collectible == wanted.collectible;
	}
	return count;
}

static void check_assemblies(void)
{
	assert_int_equal(
		count_assemblies((struct assembly){ "KnownHeap", "/KnownHeap.dll", "Default", false, false }),
		1);
	assert_int_equal(
		count_assemblies((struct assembly){ "KnownHeap", "/KnownHeap.dll", "stuck", false, true }),
		1);
	assert_int_equal(count_assemblies((struct assembly){ "Emitted", NULL, "Default", true, false }), 3);
	assert_int_equal(count_assemblies((struct assembly){ "Plugin", NULL, "Default", true, true }), 1);
	assert_int_equal(count_assemblies((struct assembly){ "EmittedThere", NULL, "stuck", true, true }), 1);
	size_t unloading = 0;
	for (size_t i = 0; i < found.assemblies->load_context_count; i++) {
		const struct load_context *context = &found.assemblies->load_contexts[i];
		if (!context->unloading)
			continue;
		unloading++;
		assert_string_equal(context->name, "stuck");
		assert_int_equal(context->assembly_count, 2);
		assert_in_range(context->loader_bytes, 4096, 10 * MIB);
		assert_in_range(context->loader_allocator, 0, found.graph->object_count - 1);
		assert_string_equal(type_name_of(context->loader_allocator),
				    "System.Reflection.LoaderAllocator");
	}
	assert_int_equal(unloading, 1);
}

static void check_figures(void)
{
	const struct heap *heap = found.heap;
	assert_int_equal(test_heap_type(&found, "Known.Garbage")->garbage.count, 12345);
	/* The threads that built it are finalizable garbage too. */
	assert_in_range(heap->garbage_awaiting_finalization_bytes, 700 * 24, 700 * 24 + 500);
	for (int i = 0; i < GENERATION_COUNT; i++) {
		const struct generation_totals *totals = &heap->generations[i];
		assert_int_equal(totals->size_bytes,
				 totals->live_bytes + totals->garbage_bytes + totals->free_bytes);
	}
	assert_int_equal(test_heap_type(&found, "Known.Token[]")->generations[GENERATION_LOH].bytes, 800024);
	assert_int_equal(test_heap_type(&found, "Known.Order")->generations[GENERATION_2].count, 10000);
	assert_true(test_heap_type(&found, "System.Byte[]")->generations[GENERATION_POH].bytes >= 50024);
	assert_true(test_heap_type(&found, "System.String")->generations[GENERATION_FROZEN].count > 0);
	assert_int_equal(heap->generations[GENERATION_FROZEN].garbage_bytes, 0);
	/* Without regions, each LOH starts with a free object that the GC does not count. */
	assert_int_equal(heap->generations[GENERATION_LOH].free_bytes,
			 status_figure("loh_free_bytes") + (heap->gc.regions ? 0 : 24 * heap->gc.heap_count));
	assert_int_equal(found.graph->duplicates[0].count, 1000);
	assert_int_equal(found.graph->duplicates[0].bytes_each, 1024);
	assert_int_equal(found.graph->duplicates[0].sample_count, 32);
}

static void check_known_heap(int runtime, const char *const *environment, bool server, bool regions)
{
	start(runtime, LIST("finalizable_garbage=700"), environment);
	read_heap();
	assert_int_equal(found.readers_started, 1);
	assert_int_equal(found.heap->gc.server, server);
	assert_int_equal(found.heap->gc.regions, regions);
	assert_false(found.heap->gc.background_gc);
	test_heap_expect_counts(&found, test_target_ask(&target, "counts"));
	check_roots();
	check_names();
	check_assemblies();
	check_figures();
}

static void test_every_runtime_and_gc(void **state)
{
	(void)state;
	for (const int *runtime = test_runtimes(); *runtime; runtime++) {
		check_known_heap(*runtime, LIST(LARGE_GEN0), false, true);
		assert_int_equal(found.heap->loh.largest_fragment_bytes, 1000088);
		assert_int_equal(found.heap->loh.threshold_bytes, 85000);
		assert_false(is_known(found.heap->gc.hard_limit_bytes));
		check_known_heap(*runtime, LIST(SERVER_GC, LARGE_GEN0), true, true);
		check_known_heap(*runtime, LIST(SEGMENTS, LARGE_GEN0), false, false);
		check_known_heap(*runtime, LIST(SEGMENTS, SERVER_GC, LARGE_GEN0), true, false);
	}
}

static void test_busy_target_with_background_gcs(void **state)
{
	(void)state;
	for (const int *runtime = test_runtimes(); *runtime; runtime++) {
		start(*runtime, LIST("busy=2", "background_gc_ms=30"),
		      *runtime % 2 ? LIST(SERVER_GC) : LIST("DOTNET_gcServer=0"));
		for (int i = 0; i < 4; i++) {
			read_heap();
			test_heap_expect_counts(&found, "Known.Token=100000 Known.Order=10000 "
							"Known.Dependent=555 Known.InThreadStatic=333");
		}
	}
}

/* It starts with one heap, and has a handle table for each processor all the same. */
static void test_server_gc_that_adapts_its_heaps(void **state)
{
	(void)state;
	for (const int *runtime = test_runtimes(); *runtime; runtime++) {
		start(*runtime, NULL, LIST("DOTNET_gcServer=1", "DOTNET_GCDynamicAdaptationMode=1"));
		read_heap();
		test_heap_expect_counts(&found, test_target_ask(&target, "counts"));
	}
}

static void test_limits_and_commitment(void **state)
{
	(void)state;
	start(test_newest_runtime(), LIST("objects=400000"),
	      LIST("DOTNET_GCHeapHardLimit=0x20000000", "DOTNET_GCLOHThreshold=30D40"));
	assert_true(text_starts_with(test_target_ask(&target, "gc"), "gc_us="));
	read_heap();
	assert_int_equal(found.heap->gc.hard_limit_bytes, status_figure("limit_bytes"));
	assert_int_equal(found.heap->loh.threshold_bytes, 200000);
	uint64_t committed = status_figure("committed_bytes");
	assert_in_range(found.heap->gc.committed_bytes, committed - committed / 20,
			committed + committed / 20);
}

static void test_survives_a_dead_layout_reader(void **state)
{
	(void)state;
	start(test_newest_runtime(), NULL, LIST(LARGE_GEN0));
	test_heap_read(target.pid, (struct test_heap_options){ .kill_layout_reader = true }, &found);
	assert_int_equal(found.readers_started, 2);
	assert_string_equal(found.gaps, "");
	test_heap_expect_counts(&found, test_target_ask(&target, "counts"));
	check_roots();

	/* A question is asked twice. These die on the layers, the stacks, the memory, the statics and the
	 * first types. */
	test_heap_read(target.pid,
		       (struct test_heap_options){ .kill_layout_reader = true, .failing_restarts = 9 },
		       &found);
	test_heap_expect_counts(&found, "Known.Order=10000 Known.Dependent=555 Known.InThreadStatic=333");
	if (!text_glob("static fields*; nor some fields inside structs", found.gaps))
		fail_msg("the gaps are: %s", found.gaps);
}

/* The two methods share no code before marking, so each checks the other. */
static void check_dump_against_walk(void)
{
	struct test_heap walked = { 0 };
	test_heap_read(target.pid, (struct test_heap_options){ 0 }, &walked);
	for (size_t i = 0; i < found.types->type_count; i++) {
		const struct type *type = &found.types->types[i];
		for (size_t j = 0; j < walked.types->type_count; j++) {
			const struct type *same = &walked.types->types[j];
			if (same->method_table != type->method_table)
				continue;
			assert_string_equal(type->name, same->name);
			if (text_starts_with(type->name, "Known."))
				assert_int_equal(type->live.bytes, same->live.bytes);
		}
	}
	assert_int_equal(found.heap->assembly_count, walked.heap->assembly_count);
	assert_int_equal(found.heap->dynamic_assembly_count, walked.heap->dynamic_assembly_count);
	assert_int_equal(found.heap->loh.largest_fragment_bytes, walked.heap->loh.largest_fragment_bytes);
	arena_deinit(&walked.arena);
}

static void test_events_method(void **state)
{
	(void)state;
	for (const int *runtime = test_runtimes(); *runtime; runtime++) {
		start(*runtime, NULL, *runtime % 2 ? LIST(SERVER_GC) : LIST("DOTNET_gcServer=0"));
		for (int i = 0; i < (*runtime == test_newest_runtime() ? 10 : 2); i++) {
			assert_ok(test_heap_dump(target.pid, 256, &found));
			test_heap_expect_counts(&found, test_target_ask(&target, "counts"));
			assert_int_equal(found.heap->garbage_objects, 0);
			for (size_t type = 0; type < found.types->type_count; type++)
				assert_false(text_starts_with(found.types->types[type].name, "<unnamed"));
		}
		expect_root(ROOT_STATIC, "inStatic", "Known.InStatic[]");
		expect_root(ROOT_FINALIZER_QUEUE, NULL, "Known.Finalizable");
		expect_root(ROOT_STACK, NULL, "Known.OnStack[]");
		assert_int_equal(count_assemblies((struct assembly){ "KnownHeap", "/KnownHeap.dll", NULL,
								     false, true }),
				 1);
		assert_int_equal(count_assemblies((struct assembly){ "Emitted", NULL, NULL, true, false }),
				 3);
		check_dump_against_walk();
	}
	assert_error(test_heap_dump(target.pid, 1, &found), ERROR_LIMIT, "dropped");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_every_runtime_and_gc, stop_target),
		cmocka_unit_test_teardown(test_busy_target_with_background_gcs, stop_target),
		cmocka_unit_test_teardown(test_events_method, stop_target),
		cmocka_unit_test_teardown(test_server_gc_that_adapts_its_heaps, stop_target),
		cmocka_unit_test_teardown(test_limits_and_commitment, stop_target),
		cmocka_unit_test_teardown(test_survives_a_dead_layout_reader, stop_target),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
