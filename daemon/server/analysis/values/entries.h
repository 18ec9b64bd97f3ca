/* The entries of an array or of one of the framework's collections. */
#pragma once

#include "analysis/values/value.h"

struct entries {
	/* Gets each entry that was kept, in order. `key` is NULL in a sequence, and `value` in a set. */
	void (*visit)(void *context, const struct value *key, const struct value *value);
	void *context;

	/* The results: */
	bool has_keys;
	uint64_t count;	 /* that it has; UNKNOWN if a cut hides that */
	uint64_t listed; /* that were visited */
};

/* False if the object, which may be NO_OBJECT, is no such collection. */
bool entries_list(const struct value_view *view, uint32_t object, struct entries *entries);
