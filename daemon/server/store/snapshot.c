#include "store/snapshot.h"

#include <fcntl.h>
#include <inttypes.h>

#include "model/capture.h"
#include "model/graph.h"
#include "store/cache.h"
#include "store/handle.h"
#include "store/memory_check.h"
#include "store/results.h"

struct loaded_section {
	struct arena arena;
	const void *value;
};

struct load {
	struct snapshot *snapshot, *baseline;
	const void *kind;
	const struct snapshot_file *file; /* for a section that can be replaced; else NULL */
};

struct error *handle_create(struct store *store, struct snapshot **ret)
{
	*ret = malloc(sizeof(**ret));
	TRY_ALLOC(*ret);
	**ret = (struct snapshot){ .store = store, .source = TEMPORARY_NONE, .results_fd = -1 };
	return NULL;
}

static void handle_clear(struct snapshot *snapshot)
{
	vector_for_each(entry, &snapshot->held)
		cache_release(snapshot->store->cache, *entry);
	if (!snapshot->catalogued && snapshot->held.count > 0)
		cache_forget(snapshot->store->cache, snapshot->entry.id);
	snapshot->held.count = 0;
	snapshot_file_destroy(TAKE_PTR(snapshot->file));
	snapshot_file_destroy(TAKE_PTR(snapshot->results));
	closep(&snapshot->results_fd);
	temporary_deinit(&snapshot->source);
	snapshot->source = TEMPORARY_NONE;
}

struct error *handle_open(struct snapshot *snapshot, const char *id)
{
	struct store *store = snapshot->store;
	handle_clear(snapshot);
	snapshot->catalogued = true;
	TRY(store_snapshot_get(store, id, &snapshot->entry));
	/* A removal unlinks the snapshot first, so in this order one that opens has its results. */
	_cleanup_error_ struct error *none =
		files_open(store, snapshot->entry.id, RESULTS_SUFFIX, &snapshot->results_fd);
	if (none && none->code != ERROR_NOT_FOUND)
		return TAKE_PTR(none);
	return files_open(store, snapshot->entry.id, SNAPSHOT_SUFFIX, &snapshot->source.fd);
}

struct error *snapshot_open(struct store *store, const char *id, struct snapshot **ret)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	TRY(handle_create(store, &snapshot));
	TRY(handle_open(snapshot, id));
	*ret = TAKE_PTR(snapshot);
	return NULL;
}

void snapshot_close(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	handle_clear(snapshot);
	vector_deinit(&snapshot->held);
	free(snapshot);
}

void snapshot_closep(struct snapshot **snapshot)
{
	snapshot_close(*snapshot);
}

const struct snapshot_entry *snapshot_entry(const struct snapshot *snapshot)
{
	return &snapshot->entry;
}

struct error *handle_blame(const struct snapshot *snapshot, struct error *error)
{
	if (!error || !snapshot->catalogued)
		return error;
	const char *fault = error->code == ERROR_CORRUPT ? "is damaged" : "cannot be read";
	return error_wrap(error, "snapshot #%" PRIu64 " (%s) %s", snapshot->entry.number, snapshot->entry.id,
			  fault);
}

struct error *handle_parse(struct snapshot *snapshot)
{
	return snapshot->file
		       ? NULL
		       : handle_blame(snapshot, snapshot_file_open(snapshot->source.fd, &snapshot->file));
}

static struct error *hold(const struct load *load, cache_loader *loader, void **ret)
{
	struct snapshot *snapshot = load->snapshot;
	struct cache_key key = { .kind = load->kind };
	if (load->file)
		key.edition =
			snapshot_file_checksum(load->file, ((const struct section_type *)load->kind)->name);
	TEXT_SET(key.snapshot, snapshot->entry.id);
	TEXT_SET(key.baseline, load->baseline ? load->baseline->entry.id : NULL);

	struct cache_entry *entry;
	TRY(cache_get(snapshot->store->cache, &key, loader, (void *)load, &entry));
	if (entry && !vector_push(&snapshot->held, entry)) {
		cache_release(snapshot->store->cache, entry);
		return error_no_memory();
	}
	*ret = entry ? cache_data(entry) : NULL;
	return NULL;
}

static void section_destroy(void *data)
{
	struct loaded_section *section = data;
	arena_deinit(&section->arena);
	free(section);
}

static struct error *load_section(void *context, struct cache_value *ret)
{
	const struct load *load = context;
	TRY(handle_parse(load->snapshot));
	const struct snapshot_file *file = load->file ?: load->snapshot->file;
	if (load->kind == &graph_section && snapshot_file_has(file, graph_section.name))
		TRY(memory_check(load->snapshot, GRAPH_MEMORY_COST));
	struct loaded_section *section = calloc(1, sizeof(*section));
	TRY_ALLOC(section);
	struct error *error = snapshot_file_load(file, load->kind, &section->arena, &section->value);
	if (error) {
		section_destroy(section);
		return handle_blame(load->snapshot, error);
	}
	*ret = (struct cache_value){ section, section->arena.bytes, section_destroy };
	return NULL;
}

struct error *handle_load(struct snapshot *snapshot, const struct snapshot_file *file,
			  const struct section_type *type, void *ret)
{
	void *data = NULL;
	struct error *error = hold(&(struct load){ snapshot, NULL, type, file }, load_section, &data);
	if (error && error->code != ERROR_NOT_FOUND)
		return error;
	error_destroy(error);
	const struct loaded_section *section = data;
	*(const void **)ret = section ? section->value : NULL;
	return NULL;
}

struct error *snapshot_optional_section(struct snapshot *snapshot, const struct section_type *type, void *ret)
{
	return result_version(type) ? handle_result(snapshot, type, ret)
				    : handle_load(snapshot, NULL, type, ret);
}

/* A section in a user's words, and the part of a capture that gives it. */
struct section_term {
	const char *section, *words, *part;
};

static const struct section_term *term_of(const struct section_type *type)
{
	static const struct section_term terms[] = {
		{ "memory", "figures on resident memory", "regions" },
		{ "regions", "list of memory regions", "regions" },
		{ "modules", "list of native modules", "regions" },
		{ "heap", "managed heap", "heap" },
		{ "types", "classes", "heap" },
		{ "graph", "object graph", "heap" },
		{ "assemblies", "list of assemblies", "heap" },
		{ "threads", "managed threads", "heap" },
		{ "loh_fragments", "list of the holes in the large object heap", "heap" },
		{ NULL, "data for this", "heap" },
	};
	const struct section_term *term = terms;
	while (term->section && strcmp(term->section, type->name) != 0)
		term++;
	return term;
}

static struct error *explain_absence(struct snapshot *snapshot, const struct section_type *type)
{
	const struct snapshot_entry *entry = &snapshot->entry;
	if (type == &graph_section && (entry->graph_dropped || entry->has_graph))
		return error_new(ERROR_GONE,
				 "the object graph of snapshot #%" PRIu64
				 " was dropped to stay within --max-disk; its "
				 "summary and classes remain. Name a snapshot to keep its graph",
				 entry->number);
	const struct section_term *term = term_of(type);
	const struct capture *capture = NULL;
	if (type != &capture_section)
		TRY(snapshot_optional_section(snapshot, &capture_section, &capture));
	const struct capture_part *part = capture ? capture_find_part(capture, term->part) : NULL;
	const char *reason = part ? part->reason : NULL;
	if (!reason && capture && capture->method == CAPTURE_GCDUMP)
		reason = capture->method_reason;
	return error_new(ERROR_CONFLICT, "the snapshot has no %s%s%s", term->words, reason ? ". " : "",
			 reason ?: "");
}

struct error *snapshot_section(struct snapshot *snapshot, const struct section_type *type, void *ret)
{
	TRY(snapshot_optional_section(snapshot, type, ret));
	return *(const void **)ret ? NULL : explain_absence(snapshot, type);
}

static struct error *compute(void *context, struct cache_value *ret)
{
	const struct load *load = context;
	const struct derivation *derivation = load->kind;
	ret->destroy = derivation->destroy;
	return derivation->compute(load->snapshot, load->baseline, &ret->data, &ret->bytes);
}

struct error *snapshot_derive(struct snapshot *snapshot, struct snapshot *baseline,
			      const struct derivation *derivation, void *ret)
{
	return hold(&(struct load){ snapshot, baseline, derivation, NULL }, compute, ret);
}

struct error *snapshot_peek(struct snapshot *snapshot, struct snapshot *baseline,
			    const struct derivation *derivation, void *ret)
{
	return hold(&(struct load){ snapshot, baseline, derivation, NULL }, NULL, ret);
}
