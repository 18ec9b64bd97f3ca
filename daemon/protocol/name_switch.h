/*
 * A yes or no that depends on a process's name, as the flags and the config file's sections say. The warden
 * enforces such a switch, and the server reads it the same way in order to say so beforehand.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct name_rule {
	const char *glob;
	bool value;
};

/* The zero value is off for every name. */
struct name_switch {
	bool by_default; /* for a name that no rule matches */
	struct name_rule *rules;
	size_t rule_count;
};

/* Whether `wide` matches all that `narrow` does, and more: "Orders.*" is narrower than "*". */
bool glob_is_narrower(const char *narrow, const char *wide);

/* Where rules disagree, the narrower one holds. If neither is narrower, the one that says `safe` does. */
bool name_switch_get(const struct name_switch *setting, const char *name, bool safe);

/* Whether it is on for every name; and for any. */
bool name_switch_is_always_on(const struct name_switch *setting);
bool name_switch_is_ever_on(const struct name_switch *setting);
