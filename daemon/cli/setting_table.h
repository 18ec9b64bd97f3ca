/* The table of settings, from which the flags, the config keys and the help all derive. */
#pragma once

#include "cli/settings.h"

struct setting_kind;

struct setting {
	const char *name;	/* the flag without its dashes, and the config key */
	const char *value_name; /* NULL for a switch */
	const struct setting_kind *kind;
	size_t offset; /* in struct settings */
	unsigned groups;
	const char *help;
};

/* Ends with a row whose name is NULL. */
extern const struct setting setting_table[];

/* Ignores case, and takes underscores and spaces for dashes. NULL if there is none. */
const struct setting *setting_find(const char *name);
/* The setting whose name is nearest to a misspelt one, or NULL if none is near. */
const struct setting *setting_suggest(const char *name, unsigned groups);

bool setting_is_list(const struct setting *setting);
bool setting_is_name_list(const struct setting *setting);
bool setting_is_per_target(const struct setting *setting);
/* Whether it belongs to the daemon, and so may stand in a config file. */
bool setting_is_configurable(const struct setting *setting);

/* Adds to a list, and replaces anything else. Text is copied into `arena`. */
struct error *setting_apply(const struct setting *setting, const char *value, struct arena *arena,
			    struct settings *settings);
/* Appends " (default: X)", if it has one. */
void setting_describe_default(const struct setting *setting, const struct settings *defaults,
			      struct buffer *out);

/* One value for a setting, from a flag or a line of the config file. */
struct assignment {
	const struct setting *setting;
	const char *value;
	const char *target; /* the glob of its section, or NULL */
	int line;	    /* 0 for a flag */
};

typedef VECTOR(struct assignment) assignment_vector;

/* Appends what the text of a config file assigns. Errors begin with `path` and the line. */
struct error *config_parse(const char *text, size_t size, const char *path, struct arena *arena,
			   assignment_vector *ret);
/* setting_apply() for a line of the file at `path`. */
struct error *assignment_apply(const struct assignment *line, const char *path, struct arena *arena,
			       struct settings *settings);

/* Adds the webhooks of --webhook-file: one on each line, but for blank lines and comments. */
struct error *config_parse_webhooks(const char *text, size_t size, struct settings *settings);
