#include "support/stored.h"

#include "support/test.h"

#include "model/capture.h"
#include "model/graph_builder.h"
#include "model/snapshot_file.h"
#include "store/fixed_text.h"

int stored_set_up(void **state)
{
	struct stored *stored = calloc(1, sizeof(*stored));
	assert_non_null(stored);
	*state = stored;
	stored->clock_ms = 1700000000000;
	snprintf(stored->path, sizeof(stored->path), "%s/XXXXXX", test_directory());
	stored->options.directory = mkdtemp(stored->path);
	stored_reopen(stored);
	return 0;
}

int stored_tear_down(void **state)
{
	stored_close(*state);
	free(*state);
	return 0;
}

void stored_close(struct stored *stored)
{
	store_close(TAKE_PTR(stored->store));
}

void stored_reopen(struct stored *stored)
{
	stored_close(stored);
	assert_ok(store_open(&stored->options, &stored->store));
}

struct target_entry stored_add_target(struct stored *stored, const char *name)
{
	static int32_t last_pid = 100;
	struct target_entry target = { .pid = ++last_pid };
	store_new_id('t', target.id);
	TEXT_SET(target.name, name);
	assert_ok(store_target_put(stored->store, &target));
	return target;
}

static void write_graph(struct snapshot_writer *writer, uint32_t objects)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct graph_segment segment = { .start = MIB, .size_bytes = 24 * (uint64_t)objects };
	struct graph graph = { .segments = &segment, .segment_count = 1, .type_count = UINT32_MAX };
	struct graph_builder builder;
	uint64_t random = 1;
	assert_ok(graph_builder_init(&builder, &graph, &arena, objects, 0));
	for (uint32_t i = 0; i < objects; i++)
		graph_add_object(&builder, (uint32_t)test_random_below(&random, UINT32_MAX), 3, 3 * i,
				 OBJECT_GARBAGE);
	graph_builder_finish(&builder);
	assert_ok(snapshot_writer_add(writer, &graph_section, &graph));
}

struct snapshot *stored_draft(struct stored *stored, const struct target_entry *target, uint32_t objects)
{
	struct capture capture = {
		.process = { .id.pid = (uint32_t)target->pid, .name = target->name, .boot_id = "" },
		.taken_at_ms = stored->clock_ms += 1000,
		.method = CAPTURE_FORK,
		.pause_ns = 2500000,
	};
	struct heap heap = { .live_objects = objects, .live_bytes = 24 * (uint64_t)objects };
	struct snapshot *draft;
	struct snapshot_writer *writer;
	assert_ok(snapshot_draft(stored->store, &draft));
	assert_ok(snapshot_writer_create(snapshot_draft_fd(draft), &writer));
	assert_ok(snapshot_writer_add(writer, &capture_section, &capture));
	assert_ok(snapshot_writer_add(writer, &heap_section, &heap));
	write_graph(writer, objects);
	assert_ok(snapshot_writer_finish(writer));
	snapshot_writer_destroy(writer);
	assert_ok(snapshot_seal(draft));
	return draft;
}

struct snapshot_entry stored_add_snapshot(struct stored *stored, const struct target_entry *target,
					  struct snapshot_label label, uint32_t objects)
{
	struct snapshot *draft = stored_draft(stored, target, objects);
	label.target = target->id;
	assert_ok(snapshot_commit(draft, &label));
	struct snapshot_entry entry = *snapshot_entry(draft);
	snapshot_close(draft);
	return entry;
}
