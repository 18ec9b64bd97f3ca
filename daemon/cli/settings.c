#include "cli/settings.h"

#include <fcntl.h>
#include <string.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/sections.h"

#define CONFIG_MAX_BYTES MIB

void settings_deinit(struct settings *settings)
{
	arena_deinit(&settings->arena);
}

static struct error *unknown_flag(const char *flag, unsigned groups)
{
	const char *name = flag + strspn(flag, "-");
	const struct setting *near = setting_suggest(name, groups);

	if (near)
		return error_new(ERROR_INVALID, "there is no flag %s; did you mean --%s?", flag, near->name);
	if (setting_find(name))
		return error_new(ERROR_INVALID, "%s is not a flag of this command", flag);
	return error_new(ERROR_INVALID, "there is no flag %s", flag);
}

/* Takes "--name value", "--name=value", "--switch" or "--no-switch", and moves `*at` to its last word. */
static struct error *parse_flag(char ***at, unsigned groups, struct arena *arena, struct assignment *ret)
{
	const char *word = !strcmp(**at, "-h") ? "--help" : !strcmp(**at, "-o") ? "--output" : **at;
	const char *equals = strchrnul(word, '='),
		   *flag = arena_strndup(arena, word, (size_t)(equals - word));

	TRY_ALLOC(flag);
	bool negated = text_starts_with(flag, "--no-") && !*equals;
	const struct setting *setting =
		text_starts_with(flag, "--") ? setting_find(flag + (negated ? 5 : 2)) : NULL;
	if (!setting || !(setting->groups & groups) || (negated && setting->value_name))
		return unknown_flag(flag, groups);

	*ret = (struct assignment){ .setting = setting, .value = negated ? "no" : "yes" };
	if (*equals)
		ret->value = equals + 1;
	else if (setting->value_name && (!(*at)[1] || text_starts_with((*at)[1], "--")))
		return error_new(ERROR_INVALID, "%s needs a value: %s", flag, setting->value_name);
	else if (setting->value_name)
		ret->value = *++*at;
	return NULL;
}

static struct error *parse_arguments(char **arguments, unsigned groups, bool operands_end_flags,
				     struct arena *arena, assignment_vector *ret)
{
	char **operand = arguments;
	bool flags_ended = false;

	for (char **at = arguments; *at; at++) {
		struct assignment assignment;

		if (flags_ended || **at != '-' || !strcmp(*at, "-")) {
			*operand++ = *at;
			flags_ended |= operands_end_flags;
		} else if (!strcmp(*at, "--")) {
			flags_ended = true;
		} else {
			TRY(parse_flag(&at, groups, arena, &assignment));
			TRY_ALLOC(vector_push(ret, assignment));
		}
	}
	*operand = NULL;
	return NULL;
}

static bool assigns(const assignment_vector *assignments, const struct setting *setting)
{
	vector_for_each(assignment, assignments)
		if (assignment->setting == setting)
			return true;
	return false;
}

static struct error *apply_config(struct settings *settings, const assignment_vector *flags)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	_cleanup_vector_ assignment_vector lines = { 0 };

	TRY(io_read_file(AT_FDCWD, settings->config, CONFIG_MAX_BYTES, &text));
	TRY(config_parse(buffer_text(&text), text.size, settings->config, &settings->arena, &lines));
	vector_for_each(line, &lines) {
		/*
		 * A line that a flag overrides is still checked, so that it does not surprise anyone later.
		 */
		struct settings scratch = settings_default();

		if (!line->target)
			TRY(assignment_apply(line, settings->config, &settings->arena,
					     assigns(flags, line->setting) ? &scratch : settings));
	}
	return sections_load(settings, &lines);
}

static struct error *apply_webhook_file(struct settings *settings)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY(io_read_file(AT_FDCWD, settings->webhook_file, CONFIG_MAX_BYTES, &text));
	return error_wrap(config_parse_webhooks(buffer_text(&text), text.size, settings), "%s",
			  settings->webhook_file);
}

struct error *settings_load(struct settings *settings, unsigned groups, bool operands_end_flags,
			    char **arguments)
{
	_cleanup_vector_ assignment_vector flags = { 0 };

	TRY(parse_arguments(arguments, groups, operands_end_flags, &settings->arena, &flags));
	vector_for_each(flag, &flags)
		TRY(error_wrap(setting_apply(flag->setting, flag->value, &settings->arena, settings), "--%s",
			       flag->setting->name));
	if (settings->json && settings->format)
		return error_new(ERROR_INVALID, "give --json or --format, not both");
	if (settings->config && !settings->help)
		TRY(apply_config(settings, &flags));
	if (settings->webhook_file && !settings->help && (groups & (FOR_SERVE | FOR_RUN)))
		TRY(apply_webhook_file(settings));
	settings->observe_only.by_default = settings->target.observe_only;
	settings->allow_values.by_default = settings->target.allow_values;
	return NULL;
}
