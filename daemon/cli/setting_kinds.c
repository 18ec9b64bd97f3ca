#include "cli/setting_kinds.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "api/notices/notifier.h"
#include "base/text.h"
#include "base/units.h"
#include "base/unknown.h"
#include "cli/names.h"
#include "export/document.h"
#include "model/capture.h"
#include "watch/actions.h"

#define MIN_INTERVAL_MS 1000
#define MAX_DURATION_MS (UINT64_C(365) * 24 * 3600 * 1000)
#define MAX_LIST_ITEMS 4096

static bool is_one_of(const char *value, const char *a, const char *b, const char *c, const char *d)
{
	return !strcasecmp(value, a) || !strcasecmp(value, b) || !strcasecmp(value, c) ||
	       !strcasecmp(value, d);
}

static bool is_off(const char *value)
{
	return is_one_of(value, "off", "no", "false", "0");
}

static struct error *parse_switch(char *value, struct arena *arena, void *field)
{
	(void)arena;
	*(bool *)field = is_one_of(value, "on", "yes", "true", "1");
	if (!*(bool *)field && !is_off(value))
		return error_new(ERROR_INVALID, "\"%s\" is neither yes nor no", value);
	return NULL;
}

static struct error *parse_text(char *value, struct arena *arena,
				void *field) /* NOLINT(*-non-const-parameter) */
{
	(void)arena;
	*(const char **)field = value;
	return NULL;
}

static struct error *add_item(struct text_list *list, const char *item, struct arena *arena)
{
	if (!list->items)
		TRY_ALLOC(list->items = arena_new(arena, const char *, MAX_LIST_ITEMS));
	if (list->count == MAX_LIST_ITEMS)
		return error_new(ERROR_LIMIT, "more than %d values", MAX_LIST_ITEMS);
	list->items[list->count++] = item;
	return NULL;
}

static struct error *parse_list(char *value, struct arena *arena, void *field)
{
	struct text_list *list = field;

	for (char *item; (item = strsep(&value, ","));)
		if (*(item = text_trim(item)))
			TRY(add_item(list, item, arena));
	return list->count ? NULL : error_new(ERROR_INVALID, "the list is empty");
}

/* The URL is a secret, so no message repeats it. */
static struct error *parse_webhook(char *value, struct arena *arena, void *field)
{
	const struct text_list *list = field;

	if ((!text_glob("http://?*", value) && !text_glob("https://?*", value)) ||
	    strpbrk(value, " \t\r\n\"<>"))
		return error_new(ERROR_INVALID, "a webhook is one URL that begins with https:// or http://");
	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->items[i], value))
			return NULL;
	return list->count < MAX_WEBHOOKS
		       ? add_item(field, value, arena)
		       : error_new(ERROR_INVALID, "there are more than %d webhooks", MAX_WEBHOOKS);
}

static struct error *parse_instance_limit(char *value, struct arena *arena, void *field)
{
	const char *equals = strrchr(value, '=');

	if (!equals || equals == value)
		return error_new(ERROR_INVALID, "\"%s\" is not like Shop.Order=100", value);
	return units_parse_number(equals + 1, 0, UINT32_MAX, &(uint64_t){ 0 })
		       ?: add_item(field, value, arena);
}

static struct error *parse_format(char *value, struct arena *arena, void *field)
{
	(void)arena;
	*(const struct document_format **)field = document_format_named(value);
	return document_format_named(value)
		       ? NULL
		       : error_new(ERROR_INVALID, "\"%s\" is not text, markdown or html", value);
}

static struct error *parse_names(char *value, struct arena *arena, void *field)
{
	_cleanup_vector_ glob_vector globs = { 0 };

	for (char *name; (name = strsep(&value, ","));)
		if (*(name = text_trim(name)))
			TRY(names_add(name, arena, &globs));
	vector_for_each(glob, &globs)
		TRY(parse_list((char *)*glob, arena, field));
	return globs.count ? NULL : error_new(ERROR_INVALID, "the list is empty");
}

static struct error *parse_pids(char *value, struct arena *arena, void *field)
{
	const struct text_list *list = field;
	uint64_t pid;

	/* As pgrep and pidof print them. */
	for (char *space = value; (space = strpbrk(space, " \n"));)
		*space = ',';
	TRY(parse_list(value, arena, field));
	for (size_t i = 0; i < list->count; i++)
		TRY(units_parse_number(list->items[i], 1, INT32_MAX - 1, &pid));
	return NULL;
}

static struct error *parse_size(char *value, struct arena *arena, void *field)
{
	(void)arena;
	return units_parse_size(value, field);
}

static struct error *parse_size_or_off(char *value, struct arena *arena, void *field)
{
	return parse_size(is_off(value) ? "0" : value, arena, field);
}

static struct error *parse_room(char *value, struct arena *arena, void *field)
{
	TRY(parse_size(value, arena, field));
	if (*(uint64_t *)field < 64 * KIB)
		return error_new(ERROR_INVALID, "\"%s\" is less than 64 KiB: give it a unit, as in 512MiB",
				 value);
	return NULL;
}

static struct error *parse_duration_within(const char *value, uint64_t min, uint64_t max, uint64_t *field)
{
	TRY(units_parse_duration(value, field));
	if (*field < min || *field > max)
		return error_new(ERROR_INVALID, "\"%s\" is not between %s and %s", value,
				 units_duration((double)min).text, units_duration((double)max).text);
	return NULL;
}

static struct error *parse_duration(char *value, struct arena *arena, void *field)
{
	(void)arena;
	return parse_duration_within(is_off(value) ? "0" : value, 0, MAX_DURATION_MS, field);
}

static struct error *parse_interval(char *value, struct arena *arena, void *field)
{
	TRY(parse_duration(value, arena, field));
	return *(uint64_t *)field ? parse_duration_within(value, MIN_INTERVAL_MS, MAX_DURATION_MS, field)
				  : NULL;
}

static struct error *parse_pause(char *value, struct arena *arena, void *field)
{
	(void)arena;
	return parse_duration_within(value, 1, SNAPSHOT_MAX_PAUSE_MS, field);
}

static struct error *parse_share(char *value, struct arena *arena, void *field)
{
	char *end;
	double percent = strtod(value, &end);

	(void)arena;
	if (!is_off(value) &&
	    (!isdigit((unsigned char)*value) || strcmp(text_trim(end), "%") != 0 || percent > 1e6))
		return error_new(ERROR_INVALID, "\"%s\" is neither a percentage, such as 85%%, nor off",
				 value);
	*(double *)field = percent / 100;
	return NULL;
}

static struct error *parse_limit_trigger(char *value, struct arena *arena, void *field)
{
	struct trigger_settings *triggers = field;
	double share = 0;

	TRY(parse_share(value, arena, &share));
	if (share > 1)
		return error_new(ERROR_INVALID, "\"%s\" is more than the limit itself", value);
	triggers->limit = share > 0;
	if (triggers->limit)
		triggers->limit_share = share;
	return NULL;
}

static struct error *parse_method(char *value, struct arena *arena, void *field)
{
	enum capture_method method;

	(void)arena;
	if (!capture_method_parse(value, &method))
		return error_new(ERROR_INVALID, "\"%s\" is not auto, precopy, fork, copy or events", value);
	*(const char **)field = capture_method_name(method);
	return NULL;
}

/* Gives lower-case names between commas, or NULL for none. The watch knows which recorders exist. */
static struct error *parse_recorders(char *value, struct arena *arena, void *field)
{
	_cleanup_buffer_ struct buffer names = { 0 };

	*(const char **)field = NULL;
	if (is_off(value) || !strcasecmp(value, "none"))
		return NULL;
	for (char *letter = value; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	for (const char *name; (name = strsep(&value, ", \t"));)
		if (*name)
			buffer_printf(&names, "%s%s", names.size ? "," : "", name);
	TRY(buffer_check(&names));
	TRY_ALLOC(*(const char **)field = arena_strdup(arena, buffer_text(&names)));
	return NULL;
}

static struct error *parse_url(char *value, struct arena *arena, void *field)
{
	if ((!text_glob("http://?*", value) && !text_glob("https://?*", value)) ||
	    strpbrk(value, " \t\r\n?#\"<>"))
		return error_new(ERROR_INVALID,
				 "\"%s\" is not a URL such as https://ops.example.com/heapwatch", value);
	for (char *letter = value; *letter != ':'; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	for (char *last = value + strlen(value) - 1; *last == '/'; last--)
		*last = '\0';
	return parse_text(value, arena, field);
}

static void format_text(const void *field, struct buffer *out)
{
	buffer_puts(out, *(const char *const *)field ?: "");
}

static void format_size(const void *field, struct buffer *out)
{
	uint64_t bytes = *(const uint64_t *)field;

	if (is_known(bytes))
		buffer_puts(out, bytes ? units_size(bytes).text : "off");
}

static void format_duration(const void *field, struct buffer *out)
{
	uint64_t ms = *(const uint64_t *)field;

	buffer_puts(out, ms ? units_duration((double)ms).text : "off");
}

static void format_share(const void *field, struct buffer *out)
{
	double share = *(const double *)field;

	if (share > 0)
		buffer_printf(out, "%g%%", share * 100);
	else
		buffer_puts(out, "off");
}

static void format_limit_trigger(const void *field, struct buffer *out)
{
	const struct trigger_settings *triggers = field;

	format_share(triggers->limit ? &triggers->limit_share : &(double){ 0 }, out);
}

const struct setting_kind a_switch = { parse_switch, NULL }, a_text = { parse_text, format_text },
			  a_list = { parse_list, NULL }, a_pid_list = { parse_pids, NULL },
			  a_name_list = { parse_names, NULL }, a_size = { parse_size, format_size },
			  a_size_or_off = { parse_size_or_off, format_size },
			  a_room = { parse_room, format_size },
			  a_duration = { parse_duration, format_duration },
			  an_interval = { parse_interval, format_duration },
			  a_pause = { parse_pause, format_duration }, a_share = { parse_share, format_share },
			  a_limit_trigger = { parse_limit_trigger, format_limit_trigger },
			  a_method = { parse_method, format_text },
			  a_recorder_list = { parse_recorders, NULL }, a_url = { parse_url, NULL },
			  a_webhook = { parse_webhook, NULL }, a_format = { parse_format, NULL },
			  an_instance_limit = { parse_instance_limit, NULL };
