#include "base/intern.h"

#include <string.h>

void intern_deinit(struct intern *set)
{
	vector_deinit(&set->keys);
	map_deinit(&set->by_hash);
	arena_deinit(&set->arena);
}

/* Keys with equal hashes take successive ones. On a miss, `*hash` is the first that is free. */
static bool look_up(const struct intern *set, const void *bytes, size_t size, uint64_t *hash, uint32_t *ret)
{
	*hash = map_hash(bytes, size);
	for (const uint64_t *number; (number = map_find(&set->by_hash, *hash)); ++*hash) {
		const struct interned *key = &set->keys.items[*number];
		if (key->size == size && (!size || !memcmp(key->bytes, bytes, size))) {
			*ret = (uint32_t)*number;
			return true;
		}
	}
	return false;
}

bool intern_find(const struct intern *set, const void *bytes, size_t size, uint32_t *ret)
{
	uint64_t hash;
	return look_up(set, bytes, size, &hash, ret);
}

struct error *intern_add(struct intern *set, const void *bytes, size_t size, uint32_t *ret)
{
	uint64_t hash;
	if (look_up(set, bytes, size, &hash, ret))
		return NULL;
	struct interned key = { arena_strndup(&set->arena, bytes, size), size };
	TRY_ALLOC(key.bytes && set->keys.count < UINT32_MAX);
	TRY_ALLOC(vector_reserve(&set->keys, set->keys.count + 1) &&
		  map_put(&set->by_hash, hash, set->keys.count));
	*ret = (uint32_t)set->keys.count;
	set->keys.items[set->keys.count++] = key;
	return NULL;
}

const char *intern_string(struct intern *set, const char *text)
{
	uint32_t number = 0;
	_cleanup_error_ struct error *err = intern_add(set, text, strlen(text), &number);
	return err ? NULL : set->keys.items[number].bytes;
}
