/* The config file: `key = value` lines as inih reads them, and [target GLOB] sections. */
#include <ini.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "cli/names.h"
#include "cli/setting_table.h"

#define MAX_LINE_BYTES 8192
#define MAX_ASSIGNMENTS 10000

struct parser {
	char *rest;
	int line;
	glob_vector targets; /* of the section that is being read */
	struct arena *arena;
	assignment_vector *assignments;
	struct error *error;
};

/* Gives UTF-8 with "\n" for every line end, and plain spaces and quotes for what word processors put in. */
static struct error *normalize(const char *text, size_t size, struct buffer *out)
{
	static const char *const replacements[][2] = {
		{ "\r\n", "\n" },  { "\r", "\n" },    { "\ufeff", "" },	  { "\u200b", "" },
		{ "\u00a0", " " }, { "\u202f", " " }, { "\u201c", "\"" }, { "\u201d", "\"" },
		{ "\u2018", "'" }, { "\u2019", "'" },
	};
	_cleanup_buffer_ struct buffer decoded = { 0 };

	if (size >= 2 && !memcmp(text, "\xff\xfe", 2))
		text_from_utf16(&decoded, text, size);
	else if (memchr(text, '\0', size))
		return error_new(ERROR_INVALID, "it is not text: save it as UTF-8");
	else
		buffer_append(&decoded, text, size);
	for (const char *at = buffer_text(&decoded); *at;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(replacements) && !text_starts_with(at, replacements[i][0]))
			i++;
		if (i < ARRAY_SIZE(replacements)) {
			buffer_puts(out, replacements[i][1]);
			at += strlen(replacements[i][0]);
		} else {
			buffer_append(out, at++, 1);
		}
	}
	return buffer_check(&decoded) ?: buffer_check(out);
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* inih would cut a long section name short without a word. */
static struct error *start_section(struct parser *parser, char *line)
{
	char *close = strchr(line, ']');

	if (!close || !strchr("#;", *text_trim(close + 1)))
		return error_new(ERROR_INVALID, "a section's line is [target GLOB], and nothing else");
	*close = '\0';
	char *name = text_trim(line + 1);
	parser->targets.count = 0;
	if (!strcasecmp(name, "heapwatch"))
		return NULL;
	size_t keyword = strlen("target");
	if (strncasecmp(name, "target", keyword) != 0 || !name[keyword] ||
	    !strchr(" \t=:.\"'", name[keyword]))
		return error_new(ERROR_INVALID,
				 "there is no section [%s]; for settings of some names, write [target GLOB]",
				 name);
	/* [target = X], [target: X] and [target.X] are how other programs' files say it. */
	name += keyword + (name[keyword] == '.');
	return names_parse(name + strspn(name, " \t=:"), parser->arena, &parser->targets);
}

static char *next_line(char *out, int size, void *context)
{
	struct parser *parser = context;

	if (!parser->rest || parser->error)
		return NULL;
	/* Trimmed, since inih takes an indented line for more of the value before it. */
	char *line = text_trim(strsep(&parser->rest, "\n"));
	parser->line++;
	if (*line == '[')
		parser->error = start_section(parser, line);
	else if (*line != '#' && *line != ';' && strlen(line) + 3 > (size_t)size)
		parser->error = error_new(ERROR_LIMIT, "the line is longer than %d bytes", size - 3);
	snprintf(out, (size_t)size, "%s\n", strchr("[#;", *line) || parser->error ? "" : line);
	return out;
}

static struct error *check_key(const struct parser *parser, const char *key, const struct setting *setting)
{
	if (!setting) {
		const struct setting *near = setting_suggest(key, FOR_SERVE | FOR_RUN);

		return near ? error_new(ERROR_INVALID, "unknown key \"%s\"; did you mean \"%s\"?", key,
					near->name)
			    : error_new(ERROR_INVALID, "unknown key \"%s\"", key);
	}
	if (!setting_is_configurable(setting))
		return error_new(ERROR_INVALID, "%s can be given only as a flag", setting->name);
	if (parser->targets.count && !setting_is_per_target(setting))
		return error_new(ERROR_INVALID,
				 "%s applies to the whole daemon: put it above the first section",
				 setting->name);
	return NULL;
}

static struct error *add(struct parser *parser, const struct setting *setting, const char *value,
			 const char *target)
{
	if (parser->assignments->count == MAX_ASSIGNMENTS)
		return error_new(ERROR_LIMIT, "more than %d settings", MAX_ASSIGNMENTS);
	vector_for_each(earlier, parser->assignments)
		if (earlier->setting == setting && !setting_is_list(setting) &&
		    !strcasecmp(earlier->target ?: "", target ?: "") && !text_equal(earlier->value, value))
			return error_new(ERROR_INVALID, "%s has another value%s%s on line %d", setting->name,
					 target ? " for " : "", target ?: "", earlier->line);
	TRY_ALLOC(vector_push(parser->assignments,
			      (struct assignment){ setting, value, target, parser->line }));
	return NULL;
}

static struct error *add_names(struct parser *parser, const struct setting *setting, const char *list)
{
	_cleanup_vector_ glob_vector globs = { 0 };

	TRY(error_wrap(names_parse(list, parser->arena, &globs), "%s", setting->name));
	vector_for_each(glob, &globs)
		TRY(add(parser, setting, *glob, NULL));
	return NULL;
}

static struct error *assign(struct parser *parser, const char *key, const char *raw_value)
{
	const struct setting *setting = setting_find(key + strspn(key, "-"));
	char *copy = arena_strdup(parser->arena, raw_value);

	TRY_ALLOC(copy);
	TRY(check_key(parser, key, setting));
	if (setting_is_name_list(setting))
		return add_names(parser, setting, raw_value);
	const char *value = unquote(copy);
	vector_for_each(target, &parser->targets)
		TRY(add(parser, setting, value, *target));
	return parser->targets.count ? NULL : add(parser, setting, value, NULL);
}

static int on_assignment(void *context, const char *section, const char *key, const char *value)
{
	struct parser *parser = context;

	(void)section;
	parser->error = assign(parser, key, value);
	return 1;
}

struct error *config_parse(const char *text, size_t size, const char *path, struct arena *arena,
			   assignment_vector *ret)
{
	_cleanup_buffer_ struct buffer clean = { 0 };

	TRY(error_wrap(normalize(text, size, &clean), "%s", path));
	struct parser parser = { .rest = clean.data, .arena = arena, .assignments = ret };
	ini_max_line = MAX_LINE_BYTES;
	ini_stop_on_first_error = true;
	ini_inline_comment_prefixes = ";#";
	if (ini_parse_stream(next_line, &parser, on_assignment, &parser) && !parser.error)
		parser.error = error_new(ERROR_INVALID, "expected \"key = value\"");
	vector_deinit(&parser.targets);
	return error_wrap(parser.error, "%s, line %d", path, parser.line);
}

struct error *assignment_apply(const struct assignment *line, const char *path, struct arena *arena,
			       struct settings *settings)
{
	return error_wrap(setting_apply(line->setting, line->value, arena, settings), "%s, line %d: %s", path,
			  line->line, line->setting->name);
}

struct error *config_parse_webhooks(const char *text, size_t size, struct settings *settings)
{
	_cleanup_buffer_ struct buffer clean = { 0 };
	size_t found = 0;

	TRY(normalize(text, size, &clean));
	char *rest = clean.data;
	for (int number = 1; rest; number++) {
		char *line = text_trim(strsep(&rest, "\n"));

		if (!*line || *line == '#')
			continue;
		if (*line == '"' && text_ends_with(++line, "\""))
			line[strlen(line) - 1] = '\0';
		TRY(error_wrap(setting_apply(setting_find("webhook"), line, &settings->arena, settings),
			       "line %d", number));
		found++;
	}
	return found ? NULL : error_new(ERROR_INVALID, "it has no URL");
}
