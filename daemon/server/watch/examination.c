#include "watch/examination.h"

#include "analysis/findings/findings.h"
#include "base/cleanup.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/vector.h"
#include "store/fixed_text.h"
#include "store/results.h"
#include "store/timeline.h"
#include "watch/heap_analysis.h"

enum { LIMIT_SAMPLES = 900, SNAPSHOTS_OF_A_LULL = 2 };

struct subject {
	struct store *store;
	struct snapshot *snapshot;
	const struct target_entry *target;
	const struct snapshot_entry *history; /* the target's earlier snapshots, oldest first */
	size_t history_count;
};

struct gathered {
	struct findings_input input;
	struct snapshot *earlier[FINDINGS_MAX_SNAPSHOTS], *last;
	struct snapshot *handles[2]; /* on the subject, for a thread each; the first is borrowed */
	struct holdings holdings;
	struct arena arena;
};

static void gathered_deinit(struct gathered *gathered)
{
	for (size_t i = 0; i < FINDINGS_MAX_SNAPSHOTS; i++)
		snapshot_close(gathered->earlier[i]);
	snapshot_close(gathered->last);
	snapshot_close(gathered->handles[1]);
	arena_deinit(&gathered->arena);
}

static struct error *read_figures(struct snapshot *snapshot, struct examined *ret)
{
	*ret = (struct examined){ .taken_at_ms = snapshot_entry(snapshot)->taken_at };
	TRY(snapshot_optional_section(snapshot, &capture_section, &ret->capture));
	TRY(snapshot_optional_section(snapshot, &memory_section, &ret->memory));
	TRY(snapshot_optional_section(snapshot, &resources_section, &ret->resources));
	TRY(snapshot_optional_section(snapshot, &heap_section, &ret->heap));
	TRY(snapshot_optional_section(snapshot, &types_section, &ret->types));
	TRY(snapshot_optional_section(snapshot, &holdings_section, &ret->holdings));
	return snapshot_optional_section(snapshot, &unmanaged_section, &ret->unmanaged);
}

static void gather_last_findings(const struct subject *subject, struct gathered *gathered)
{
	struct findings_input *input = &gathered->input;
	for (size_t i = subject->history_count; i-- && !input->last_findings;) {
		const struct snapshot_entry *last = &subject->history[i];
		snapshot_close(TAKE_PTR(gathered->last));
		error_destroy(snapshot_open(subject->store, last->id, &gathered->last)
				      ?: snapshot_optional_section(gathered->last, &findings_section,
								   &input->last_findings));
		input->last_number = last->number;
		input->last_taken_at_ms = last->taken_at;
	}
}

/* Snapshots with no heap, and those of a long lull, must not crowd out the ones that show a growth. */
static bool is_telling(const struct subject *subject, size_t index, int64_t lull_since_ms)
{
	const struct snapshot_entry *entry = &subject->history[index];
	if (!entry->has_heap && snapshot_entry(subject->snapshot)->has_heap)
		return false;
	return !lull_since_ms || entry->taken_at <= lull_since_ms ||
	       index + SNAPSHOTS_OF_A_LULL >= subject->history_count;
}

typedef VECTOR(const struct snapshot_entry *) history_list;

/* A stretch is best shown by its peak, which tells a sawtooth from a growth. */
static size_t fullest(const history_list *history, size_t from, size_t end)
{
	size_t best = from;
	for (size_t i = from; i < end; i++)
		if (history->items[i]->live_bytes > history->items[best]->live_bytes)
			best = i;
	return best;
}

/* The recent snapshots, and before them a few that are spread over the rest. One that is gone or damaged is
 * left out. */
static struct error *gather_history(const struct subject *subject, struct gathered *gathered)
{
	struct findings_input *input = &gathered->input;
	int64_t lull_since_ms = input->last_findings ? input->last_findings->lull_since_ms : 0;
	_cleanup_vector_ history_list usable = { 0 };
	for (size_t i = 0; i < subject->history_count; i++)
		TRY_ALLOC(!is_telling(subject, i, lull_since_ms) ||
			  vector_push(&usable, &subject->history[i]));

	size_t wanted = MIN(usable.count, (size_t)FINDINGS_MAX_SNAPSHOTS - 1);
	size_t recent = MIN(wanted, (size_t)FINDINGS_RECENT_SNAPSHOTS - 1 +
					    (lull_since_ms ? SNAPSHOTS_OF_A_LULL : 0));
	size_t spread = wanted - recent;
	for (size_t i = 0; i < wanted; i++) {
		size_t older = usable.count - recent;
		size_t index = i >= spread ? usable.count - (wanted - i)
			       : i	   ? fullest(&usable, i * older / spread, (i + 1) * older / spread)
					   : 0;
		_cleanup_error_ struct error *err =
			snapshot_open(subject->store, usable.items[index]->id, &gathered->earlier[i])
				?: read_figures(gathered->earlier[i],
						&input->snapshots[input->snapshot_count]);
		input->snapshot_count += !err;
	}
	return NULL;
}

static struct error *find_dominators_or_paths(void *context, size_t index)
{
	struct gathered *gathered = context;
	return index ? heap_analysis_paths(gathered->handles[index], &gathered->input.paths)
		     : heap_analysis_dominators(gathered->handles[index], &gathered->input.dominators);
}

static struct error *analyse_graph(const struct subject *subject, struct gathered *gathered,
				   struct examined *now)
{
	struct typed_graph heap;
	struct snapshot *snapshot = gathered->handles[0] = subject->snapshot;
	struct findings_input *input = &gathered->input;
	TRY(heap_analysis_graph(snapshot, &heap));
	TRY(snapshot_open(subject->store, snapshot_entry(snapshot)->id, &gathered->handles[1]));
	TRY(try_in_parallel(ARRAY_SIZE(gathered->handles), find_dominators_or_paths, gathered));
	TRY(holdings_compute(heap.graph, heap.types, input->paths, &gathered->arena, &gathered->holdings));
	TRY(snapshot_put_result(snapshot, &holdings_section, &gathered->holdings, RESULT_COMPLETE));
	TRY(snapshot_optional_section(snapshot, &counts_section, &input->counts));
	now->holdings = &gathered->holdings;
	input->graph = heap.graph;
	return NULL;
}

/* Samples know the GC's use only as of the last GC, and the snapshot knows it as of now. */
static struct limit_use latest_use(const struct examined *now, const struct limit_use *sampled)
{
	struct limit_use none = { .used_bytes = UNKNOWN, .limit_bytes = UNKNOWN };
	if (!now->heap)
		return none;
	struct limit_use use = { now->taken_at_ms, now->heap->gc.committed_bytes,
				 now->heap->gc.hard_limit_bytes, true };
	bool container_is_nearer = sampled && !sampled->gc_limit &&
				   subtract_or_zero(sampled->limit_bytes, sampled->used_bytes) <=
					   subtract_or_zero(use.limit_bytes, use.used_bytes);
	return container_is_nearer ? none : use;
}

/* The limit may have changed from the container's to the GC's: only the samples since then compare. */
static void add_limit_use(struct limit_use *uses, size_t *count, struct limit_use use)
{
	if (!is_known(use.used_bytes) || !is_known(use.limit_bytes))
		return;
	if (*count && uses[*count - 1].limit_bytes != use.limit_bytes)
		*count = 0;
	uses[(*count)++] = use;
}

static struct error *gather_limit_uses(const struct subject *subject, struct gathered *gathered)
{
	int64_t taken_at = snapshot_entry(subject->snapshot)->taken_at;
	struct timeline_query query = { taken_at - FINDINGS_LIMIT_WINDOW_MS, taken_at, LIMIT_SAMPLES };
	_cleanup_timeline_ struct timeline timeline = { 0 };
	TRY(timeline_read(subject->store, subject->target->id, &query, &timeline));
	struct limit_use *uses = arena_new(&gathered->arena, struct limit_use, timeline.sample_count + 1);
	TRY_ALLOC(uses);
	size_t count = 0;
	for (size_t i = 0; i < timeline.sample_count; i++) {
		const uint64_t *bytes = timeline.samples[i].bytes;
		struct limit_use use = { timeline.samples[i].time, bytes[SAMPLE_LIMIT_USED],
					 bytes[SAMPLE_LIMIT],
					 bytes[SAMPLE_LIMIT_USED] != bytes[SAMPLE_CONTAINER_WORKING_SET] };
		add_limit_use(uses, &count, use);
	}
	const struct examined *now = &gathered->input.snapshots[gathered->input.snapshot_count - 1];
	add_limit_use(uses, &count, latest_use(now, count ? &uses[count - 1] : NULL));
	gathered->input.limit_uses = uses;
	gathered->input.limit_use_count = count;
	return NULL;
}

static struct error *gather(const struct subject *subject, struct gathered *gathered)
{
	struct findings_input *input = &gathered->input;
	if (!input->is_comparison)
		gather_last_findings(subject, gathered);
	TRY(gather_history(subject, gathered));
	struct examined *now = &input->snapshots[input->snapshot_count++];
	TRY(read_figures(subject->snapshot, now));
	TRY(snapshot_optional_section(subject->snapshot, &assemblies_section, &input->assemblies));
	TRY(snapshot_optional_section(subject->snapshot, &gc_activity_section, &input->gc_activity));
	TRY(snapshot_optional_section(subject->snapshot, &threads_section, &input->threads));
	TRY(snapshot_optional_section(subject->snapshot, &allocations_section, &input->allocations));
	TRY(snapshot_optional_section(subject->snapshot, &unmanaged_symbols_section,
				      &input->unmanaged_symbols));
	_cleanup_error_ struct error *err = now->heap ? analyse_graph(subject, gathered, now) : NULL;
	if (err)
		TRY_ALLOC(input->graph_failure = arena_strdup(&gathered->arena, err->message));
	return gather_limit_uses(subject, gathered);
}

/* Stored findings that had more history than is left, or than still compares, are the better ones. */
static bool knew_more(const struct findings *stored, const struct findings *found)
{
	for (size_t i = 0; stored && i < stored->note_count; i++)
		if (text_starts_with(stored->notes[i], FINDINGS_FAILURE_NOTE))
			return false;
	return stored && stored->snapshots_wanted < found->snapshots_wanted;
}

static struct error *examine(const struct subject *subject)
{
	_cleanup_(gathered_deinit) struct gathered gathered = { 0 };
	const struct findings *findings;
	struct findings found;
	TRY(snapshot_current_result(subject->snapshot, &findings_section, &findings));
	/* An import brings the findings that its own history gave. Earlier imports may make up for a short
	 * one. */
	if (!findings || (subject->target->imported && subject->history_count && findings->snapshots_wanted &&
			  snapshot_entry(subject->snapshot)->has_graph)) {
		TRY(gather(subject, &gathered));
		TRY(findings_examine(&gathered.input, &gathered.arena, &found));
		TRY(snapshot_optional_section(subject->snapshot, &findings_section, &findings));
		if (knew_more(findings, &found))
			found = *findings;
		TRY(snapshot_put_result(subject->snapshot, &findings_section, &found,
					gathered.input.graph_failure ? RESULT_FAILED : RESULT_COMPLETE));
		findings = &found;
	}
	struct worst_finding worst = { 0 };
	if (findings->finding_count) {
		text_copy(worst.kind, sizeof(worst.kind), findings->findings->kind);
		text_copy(worst.severity, sizeof(worst.severity),
			  severity_names[findings->findings->severity]);
		text_copy(worst.title, sizeof(worst.title), findings->findings->title);
	}
	return store_snapshot_set_finding(subject->store, snapshot_entry(subject->snapshot)->id, &worst);
}

struct error *examination_run(struct store *store, const char *id)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	TRY(snapshot_open(store, id, &snapshot));
	const struct snapshot_entry *entry = snapshot_entry(snapshot);
	if (snapshot_entry_is_settled(entry))
		return NULL;

	struct target_entry target;
	_cleanup_free_ struct snapshot_entry *history = NULL;
	size_t count;
	TRY(store_target_get(store, entry->target, &target));
	TRY(store_snapshots(store, entry->target, &history, &count));
	while (count > 0 && history[count - 1].number >= entry->number)
		count--;
	TRY(examine(&(struct subject){ store, snapshot, &target, history, count }));
	return store_snapshot_set_examined(store, id);
}

struct error *examination_compare(struct store *store, const char *id, const struct snapshot_entry *baseline)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	_cleanup_(gathered_deinit) struct gathered gathered = { .input.is_comparison = true };
	struct target_entry target;
	struct findings found;
	TRY(snapshot_open(store, id, &snapshot));
	TRY(store_target_get(store, snapshot_entry(snapshot)->target, &target));
	TRY(gather(&(struct subject){ store, snapshot, &target, baseline, 1 }, &gathered));
	TRY(findings_examine(&gathered.input, &gathered.arena, &found));
	return snapshot_put_result(snapshot, &findings_section, &found, RESULT_COMPLETE);
}
