#include "watch/heap_analysis.h"

#include "analysis/owners.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/unknown.h"
#include "store/memory_check.h"
#include "store/results.h"
#include "warden_client/processes.h"

/* Peak bytes for each object. That of the dominators is the least. */
enum { DOMINATORS_COST = 8, PATHS_COST = 12, ASYNC_COST = 8 };
#define LEAST_LIMIT_BYTES MIB

/* A result and the memory that it points into. */
struct result {
	union {
		struct {
			struct dominators dominators;
			struct retention retention;
		};
		struct paths paths;
		struct async_groups async;
	};
	struct arena arena;
};

static void result_destroy(void *result)
{
	if (result)
		arena_deinit(&((struct result *)result)->arena);
	free(result);
}
DEFINE_CLEANUP(struct result *, result_destroy)

static struct warden *room_keeper;

/* What is free on the host and in our own cgroup, or UNKNOWN. The server cannot see /proc itself. */
static uint64_t free_bytes(void)
{
	uint64_t bytes;
	_cleanup_error_ struct error *err =
		warden_headroom(room_keeper, (struct process_id){ .pid = getpid() }, &bytes);
	return err ? UNKNOWN : bytes;
}

void heap_analysis_use_warden(struct warden *warden)
{
	room_keeper = warden;
	room_use_gauge(warden ? free_bytes : NULL);
}

struct error *heap_analysis_graph(struct snapshot *snapshot, struct typed_graph *ret)
{
	TRY(snapshot_section(snapshot, &graph_section, &ret->graph));
	TRY(snapshot_section(snapshot, &types_section, &ret->types));
	return graph_check_types(ret->graph, ret->types);
}

typedef struct error *analysis(struct snapshot *snapshot, const struct typed_graph *heap, struct result *out);

static struct error *derive(struct snapshot *snapshot, analysis *analyse, uint64_t cost, void **ret,
			    size_t *bytes)
{
	struct typed_graph heap;
	TRY(heap_analysis_graph(snapshot, &heap));
	TRY(memory_check(snapshot, cost));
	_cleanup_(result_destroyp) struct result *result = calloc(1, sizeof(*result));
	TRY_ALLOC(result);
	TRY(analyse(snapshot, &heap, result));
	*bytes = result->arena.bytes;
	*ret = TAKE_PTR(result);
	return NULL;
}

/* What they take depends on the heap's shape, so they are given a limit, which leaves room for the paths. */
static void limit_dominators(const struct graph *graph, struct arena *arena)
{
	uint64_t allowance = room_allowance();
	arena->limit = is_known(allowance) ? subtract_or_zero(allowance, PATHS_COST * graph->object_count) +
						     LEAST_LIMIT_BYTES
					   : 0;
}

static struct error *find_dominators(struct snapshot *snapshot, const struct typed_graph *heap,
				     struct result *out)
{
	(void)snapshot;
	limit_dominators(heap->graph, &out->arena);
	return dominators_compute(heap->graph, NULL, &out->arena, &out->dominators);
}

static struct error *derive_dominators(struct snapshot *snapshot, struct snapshot *baseline, void **ret,
				       size_t *bytes)
{
	(void)baseline;
	return derive(snapshot, find_dominators, DOMINATORS_COST + PATHS_COST, ret, bytes);
}

static struct error *find_retention(struct snapshot *snapshot, const struct typed_graph *heap,
				    struct result *out)
{
	limit_dominators(heap->graph, &out->arena);
	TRY(retention_compute(heap->graph, heap->types, &out->arena, &out->dominators, &out->retention));
	/* With a full disk the answer is still good. */
	log_failure(snapshot_put_result(snapshot, &retention_section, &out->retention, RESULT_COMPLETE),
		    "storing the retained sizes of snapshot %s", snapshot_entry(snapshot)->id);
	return NULL;
}

static struct error *derive_retention(struct snapshot *snapshot, struct snapshot *baseline, void **ret,
				      size_t *bytes)
{
	(void)baseline;
	return derive(snapshot, find_retention, DOMINATORS_COST + PATHS_COST, ret, bytes);
}

/* It gives the dominators too. */
static const struct derivation retention_derivation = { derive_retention, result_destroy };

struct error *heap_analysis_dominators(struct snapshot *snapshot, const struct dominators **ret)
{
	static const struct derivation derivation = { derive_dominators, result_destroy };
	const struct retention *stored;
	TRY(snapshot_current_result(snapshot, &retention_section, &stored));
	TRY((stored ? snapshot_peek : snapshot_derive)(snapshot, NULL, &retention_derivation, ret));
	return *ret ? NULL : snapshot_derive(snapshot, NULL, &derivation, ret);
}

static struct error *find_paths(struct snapshot *snapshot, const struct typed_graph *heap, struct result *out)
{
	(void)snapshot;
	TRY(paths_compute(heap->graph, &out->arena, &out->paths));
	return owners_mark_singletons(heap->graph, heap->types, &out->paths);
}

static struct error *derive_paths(struct snapshot *snapshot, struct snapshot *baseline, void **ret,
				  size_t *bytes)
{
	(void)baseline;
	return derive(snapshot, find_paths, PATHS_COST, ret, bytes);
}

struct error *heap_analysis_paths(struct snapshot *snapshot, const struct paths **ret)
{
	static const struct derivation derivation = { derive_paths, result_destroy };
	return snapshot_derive(snapshot, NULL, &derivation, ret);
}

struct error *heap_analysis_retention(struct snapshot *snapshot, bool wait, const struct retention **ret)
{
	const struct result *result = NULL;
	const struct types *types;
	TRY(snapshot_section(snapshot, &types_section, &types));
	TRY(snapshot_current_result(snapshot, &retention_section, ret));
	if (!*ret)
		TRY((wait ? snapshot_derive : snapshot_peek)(snapshot, NULL, &retention_derivation, &result));
	if (result)
		*ret = &result->retention;
	if (*ret && (*ret)->type_count != types->type_count)
		return error_new(ERROR_CORRUPT, "the snapshot's retained sizes do not match its types");
	return NULL;
}

struct error *heap_analysis_view(struct snapshot *snapshot, struct heap_view *ret)
{
	struct typed_graph heap;
	TRY(heap_analysis_graph(snapshot, &heap));
	*ret = (struct heap_view){ heap.graph, .types = heap.types };
	TRY(heap_analysis_paths(snapshot, &ret->paths));
	return snapshot_optional_section(snapshot, &counts_section, &ret->counts);
}

static struct error *find_async(struct snapshot *snapshot, const struct typed_graph *heap, struct result *out)
{
	(void)heap;
	const struct dominators *dominators;
	struct heap_view view;
	TRY(heap_analysis_view(snapshot, &view));
	if (!view.counts)
		return error_new(ERROR_CONFLICT,
				 "this snapshot does not tell where async methods wait. That takes one by "
				 "precopy, fork or copy, or a core dump, read by this version");
	TRY(heap_analysis_dominators(snapshot, &dominators));
	return async_groups_list(&view, dominators, &out->arena, &out->async);
}

static struct error *derive_async(struct snapshot *snapshot, struct snapshot *baseline, void **ret,
				  size_t *bytes)
{
	(void)baseline;
	return derive(snapshot, find_async, ASYNC_COST, ret, bytes);
}

struct error *heap_analysis_async(struct snapshot *snapshot, const struct async_groups **ret)
{
	static const struct derivation derivation = { derive_async, result_destroy };
	return snapshot_derive(snapshot, NULL, &derivation, ret);
}
