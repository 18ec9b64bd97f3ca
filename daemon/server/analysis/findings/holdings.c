/* What each owner holds, under a key that lasts from one snapshot to the next. */
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/findings/rule.h"
#include "analysis/roots.h"
#include "base/text.h"

#define LEAST_HOLDING (32 * KIB)
enum { MAX_HOLDINGS = 5000 };

static uint64_t hash_on(uint64_t key, const char *text)
{
	return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, key);
}

uint32_t holdings_hash_text(const char *text)
{
	return (uint32_t)hash_on(0, text);
}

static uint64_t hash_root(const struct root *root)
{
	const char *open = root->name ? strchr(root->name, '<') : NULL,
		   *close = open ? strrchr(open, '>') : NULL;
	if (!close)
		return hash_on(root->kind, root->name);
	return hash_on(XXH3_64bits_withSeed(root->name, (size_t)(open - root->name), root->kind), close);
}

/*
 * A key covers the path only from its last service: one of a few objects, not of a System type. The
 * shortest way to a service may differ from one snapshot to the next, and what it holds must keep its key.
 * The framework's own fields are left out, so that a queue's head and tail make one key. So are the type
 * arguments of a static's class. Keys are stored: raise HOLDINGS_KEY_VERSION if the way to make them changes.
 */
struct error *holdings_make_keys(const struct graph *graph, const struct types *types,
				 const struct paths *paths, struct arena *arena, uint64_t **ret)
{
	uint64_t *keys = arena_new(arena, uint64_t, paths->group_count);
	TRY_ALLOC(keys);
	for (size_t i = 0; i < paths->group_count; i++) {
		const struct path_group *group = &paths->groups[i], *parent = paths_parent(paths, group);
		const struct root *root = &graph->roots[group->root];
		if (parent) {
			const struct type *owner = &types->types[parent->type];
			bool anchor = parent->count < LEAST_NEW_OBJECTS && !owner->is_array &&
				      !text_starts_with(owner->name, "System.");
			keys[i] = hash_on(anchor ? hash_on(0, owner->name) : keys[group->parent],
					  is_framework_name(owner->name) ? NULL
									 : slot_describe(owner, group->slot));
		} else if (!group->cut_short) {
			keys[i] = hash_root(root);
		}
		keys[i] = hash_on(keys[i], types->types[group->type].name);
	}
	*ret = keys;
	return NULL;
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct holding *)a)->key, ((const struct holding *)b)->key);
}

static int larger_first(const void *a, const void *b)
{
	return COMPARE(((const struct holding *)b)->reached_bytes,
		       ((const struct holding *)a)->reached_bytes);
}

struct error *holdings_compute(const struct graph *graph, const struct types *types,
			       const struct paths *paths, struct arena *arena, struct holdings *ret)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	uint64_t *keys = NULL;
	TRY(holdings_make_keys(graph, types, paths, &scratch, &keys));
	struct holding *all = arena_new(&scratch, struct holding, paths->group_count);
	TRY_ALLOC(all);
	for (size_t i = 0; i < paths->group_count; i++)
		all[i] = (struct holding){ keys[i], paths->groups[i].count, paths->groups[i].reached_bytes };
	qsort(all, paths->group_count, sizeof(*all), by_key);

	/* Several groups may have one key. */
	size_t count = 0;
	for (size_t i = 0, next; i < paths->group_count; i = next) {
		struct holding sum = { .key = all[i].key };
		for (next = i; next < paths->group_count && all[next].key == sum.key; next++) {
			sum.count += all[next].count;
			sum.reached_bytes += all[next].reached_bytes;
		}
		if (sum.reached_bytes >= LEAST_HOLDING)
			all[count++] = sum;
	}
	qsort(all, count, sizeof(*all), larger_first);
	ret->key_version = HOLDINGS_KEY_VERSION;
	ret->floor_bytes = count > MAX_HOLDINGS ? all[MAX_HOLDINGS].reached_bytes + 1 : LEAST_HOLDING;
	ret->holding_count = MIN(count, (size_t)MAX_HOLDINGS);
	qsort(all, ret->holding_count, sizeof(*all), by_key);
	TRY_ALLOC(ret->holdings = arena_copy(arena, all, ret->holding_count, sizeof(*all)));
	return NULL;
}

struct holding holding_in(const struct holdings *holdings, uint64_t key)
{
	struct holding unlisted = { key, 0, 0 };
	const struct holding *found = holdings->holding_count
					      ? bsearch(&unlisted, holdings->holdings,
							holdings->holding_count, sizeof(unlisted), by_key)
					      : NULL;
	return found ? *found : unlisted;
}
