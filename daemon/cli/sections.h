/*
 * The [target] sections of the config file. Every section that matches a process's name applies to it. Where
 * two set one key, the narrower holds wherever it stands, and otherwise the first.
 */
#pragma once

#include "cli/setting_table.h"

/* Checks the lines that stand in sections, and keeps them in `settings`, whose other members are final. */
struct error *sections_load(struct settings *settings, const assignment_vector *lines);

/* The settings of a process with this name. Texts in them belong to `arena`. */
struct error *sections_resolve(const struct settings *settings, const char *name, struct arena *arena,
			       struct target_settings *ret);

/* The settings for each section's glob, with the narrower globs first. */
struct error *sections_list(const struct settings *settings, struct arena *arena,
			    const struct named_settings **ret, size_t *ret_count);
