#include "store/matches.h"

#include "base/text.h"
#include "model/capture.h"
#include "store/memory_check.h"

/* Peak bytes for each object of either snapshot. */
enum { MATCH_COST = 16 };

static struct error *load_objects(struct snapshot *snapshot, struct match_input *input)
{
	TRY(snapshot_section(snapshot, &types_section, &input->types));
	return snapshot_section(snapshot, &graph_section, &input->graph);
}

static bool is_dump(struct snapshot *snapshot)
{
	const char *method = snapshot_entry(snapshot)->method;
	return text_equal(method, capture_method_name(CAPTURE_CORE)) ||
	       text_equal(method, capture_method_name(CAPTURE_GCDUMP));
}

static struct error *compute(struct snapshot *snapshot, struct snapshot *baseline, void **ret, size_t *bytes)
{
	struct match_input before, now;
	if (is_dump(baseline) || is_dump(snapshot))
		return error_new(ERROR_CONFLICT, "a dump does not tell which objects were created or "
						 "deleted, only how many there are");
	TRY(snapshot_optional_section(baseline, &identity_section, &before.identity));
	TRY(snapshot_optional_section(snapshot, &identity_section, &now.identity));
	TRY(object_match_possible(before.identity, now.identity));
	TRY(load_objects(baseline, &before));
	TRY(load_objects(snapshot, &now));
	TRY(memory_check(baseline, MATCH_COST));
	TRY(memory_check(snapshot, MATCH_COST));

	struct object_match *match;
	TRY(object_match_create(&before, &now, &match));
	*ret = match;
	*bytes = match->arena.bytes;
	return NULL;
}

static void destroy(void *match)
{
	object_match_destroy(match);
}

struct error *snapshot_match_objects(struct snapshot *snapshot, struct snapshot *baseline,
				     const struct object_match **ret)
{
	static const struct derivation matching = { compute, destroy };
	return snapshot_derive(snapshot, baseline, &matching, ret);
}
