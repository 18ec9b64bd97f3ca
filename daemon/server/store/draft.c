/* Making a snapshot: the draft, its figures for the catalogue, and the commit. */
#include "model/capture.h"
#include "model/graph.h"
#include "model/heap.h"
#include "model/memory.h"
#include "store/handle.h"
#include "store/import_target.h"

struct error *snapshot_draft(struct store *store, struct snapshot **ret)
{
	_cleanup_snapshot_ struct snapshot *draft = NULL;
	TRY(handle_create(store, &draft));
	store_new_id('s', draft->entry.id);
	TRY(store_note_failure(store, temporary_create(store, &draft->source)));
	*ret = TAKE_PTR(draft);
	return NULL;
}

int snapshot_draft_fd(const struct snapshot *draft)
{
	return draft->source.fd;
}

static double milliseconds(uint64_t ns)
{
	return is_known(ns) ? (double)ns / 1e6 : NAN;
}

struct error *handle_measure(struct snapshot *snapshot)
{
	const struct capture *capture;
	const struct memory *memory;
	const struct heap *heap;
	TRY(handle_parse(snapshot));
	TRY(snapshot_optional_section(snapshot, &capture_section, &capture));
	TRY(snapshot_optional_section(snapshot, &memory_section, &memory));
	TRY(snapshot_optional_section(snapshot, &heap_section, &heap));
	if (!capture)
		return error_new(ERROR_CORRUPT, "the file does not say how it was captured");

	struct snapshot_entry *entry = &snapshot->entry;
	entry->taken_at = capture->taken_at_ms;
	entry->has_heap = heap != NULL;
	entry->has_graph = snapshot_file_has(snapshot->file, graph_section.name);
	entry->graph_dropped = heap && !entry->has_graph;
	entry->complete = capture_is_complete(capture);
	TEXT_SET(entry->method,
		 capture->method == CAPTURE_NONE ? NULL : capture_method_name(capture->method));
	entry->pause_ms = milliseconds(capture->pause_ns);
	entry->duration_ms = milliseconds(capture->duration_ns);
	entry->live_bytes = heap ? heap->live_bytes : UNKNOWN;
	entry->live_objects = heap ? heap->live_objects : UNKNOWN;
	entry->resident_bytes = memory ? memory->resident_bytes : UNKNOWN;
	return NULL;
}

struct error *snapshot_seal(struct snapshot *draft)
{
	TRY(handle_parse(draft));
	TRY(snapshot_file_check(draft->file));
	return handle_measure(draft);
}

struct error *snapshot_add_section(struct snapshot *draft, const struct section_type *type, const void *value)
{
	if (draft->catalogued)
		return error_new(ERROR_CONFLICT, "a stored snapshot cannot be added to");
	TRY(handle_parse(draft));
	TRY(store_note_failure(draft->store,
			       snapshot_file_append(draft->source.fd, draft->file, type, value)));
	snapshot_file_destroy(TAKE_PTR(draft->file));
	return NULL;
}

/* A target that a dump began learns what a later file knows better: a snapshot all of it, a core the runtime.
 */
static struct error *describe_better(struct store *store, struct target_entry *target,
				     const struct process_description *process)
{
	bool knows_more = (process->boot_id && process->boot_id[0]) ||
			  (process->runtime_version && !target->runtime[0]);
	if (target->boot_id[0] || !knows_more)
		return NULL;
	target_entry_describe(target, process);
	return store_target_put(store, target);
}

struct error *handle_provide_target(struct snapshot *snapshot)
{
	struct snapshot_entry *entry = &snapshot->entry;
	const struct capture *capture;
	struct target_entry known;
	TRY(snapshot_section(snapshot, &capture_section, &capture));
	if (entry->target[0]) {
		_cleanup_error_ struct error *error =
			store_target_get(snapshot->store, entry->target, &known);
		if (!error || error->code != ERROR_NOT_FOUND)
			return TAKE_PTR(error);
	} else {
		TRY(import_target_find(snapshot->store, snapshot, &known));
		TEXT_SET(entry->target, known.id);
		if (known.id[0])
			return describe_better(snapshot->store, &known, &capture->process);
	}
	if (!entry->target[0])
		store_new_id('t', entry->target);
	struct target_entry target = { .imported = entry->cause == CAUSE_IMPORTED,
				       .first_seen_at = entry->taken_at };
	TEXT_SET(target.id, entry->target);
	target_entry_describe(&target, &capture->process);
	return store_target_put(snapshot->store, &target);
}

/* After a crash between any two of these steps, recovery.c either catalogues the snapshot or removes it. */
static struct error *install(struct snapshot *draft)
{
	struct store *store = draft->store;
	struct snapshot_entry *entry = &draft->entry;
	TRY(temporary_sync(&draft->source));
	if (!entry->number)
		TRY(catalogue_take_number(store, entry->target, &entry->number));
	TRY(files_write_label(store, entry));
	TRY(temporary_install(&draft->source, entry->id, SNAPSHOT_SUFFIX));
	entry->file_bytes = files_bytes(store, entry->id);
	return catalogue_put_snapshot(store, entry);
}

struct error *handle_install(struct snapshot *draft)
{
	STORE_LOCK_SCOPE(draft->store, draft->entry.id);
	struct error *error = install(draft);
	if (error)
		files_remove(draft->store, draft->entry.id);
	draft->catalogued = !error;
	return store_note_failure(draft->store, error);
}

struct error *snapshot_commit(struct snapshot *draft, const struct snapshot_label *label)
{
	struct snapshot_entry *entry = &draft->entry;
	TRY(store_check_snapshot_name(label->name));
	TEXT_SET(entry->target, label->target);
	TEXT_SET(entry->name, label->name);
	TEXT_SET(entry->cause_detail, label->cause_detail);
	entry->cause = label->cause;
	TRY(handle_install(draft));
	disk_limit_apply(draft->store, entry->id);
	return NULL;
}
