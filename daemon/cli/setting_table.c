#include "cli/setting_table.h"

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
#include "store/values.h"
#include "watch/actions.h"

#define MIN_INTERVAL_MS 1000
#define MAX_DURATION_MS (UINT64_C(365) * 24 * 3600 * 1000)
#define MAX_NAME_LENGTH 40
#define MAX_LIST_ITEMS 4096

struct setting_kind {
	/* `value` belongs to `arena`, and may be changed. */
	struct error *(*parse)(char *value, struct arena *arena, void *field);
	/* Leaves `out` empty if the field has no value. May be NULL. */
	void (*format)(const void *field, struct buffer *out);
};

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
		return error_new(ERROR_INVALID, "\"%s\" is not auto, fork, copy or events", value);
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

static const struct setting_kind a_switch = { parse_switch, NULL }, a_text = { parse_text, format_text },
				 a_list = { parse_list, NULL }, a_pid_list = { parse_pids, NULL },
				 a_name_list = { parse_names, NULL }, a_size = { parse_size, format_size },
				 a_size_or_off = { parse_size_or_off, format_size },
				 a_room = { parse_room, format_size },
				 a_duration = { parse_duration, format_duration },
				 an_interval = { parse_interval, format_duration },
				 a_pause = { parse_pause, format_duration },
				 a_share = { parse_share, format_share },
				 a_limit_trigger = { parse_limit_trigger, format_limit_trigger },
				 a_method = { parse_method, format_text },
				 a_recorder_list = { parse_recorders, NULL }, a_url = { parse_url, NULL },
				 a_webhook = { parse_webhook, NULL }, a_format = { parse_format, NULL },
				 an_instance_limit = { parse_instance_limit, NULL };

#define AT(member) offsetof(struct settings, member)
#define DAEMON (FOR_SERVE | FOR_RUN)
#define ACCESS (FOR_LINK | FOR_TOKEN)
#define LISTENING (DAEMON | FOR_OPEN)
#define ON_FILES (FOR_DIFF | FOR_REPORT | FOR_PATHS | FOR_OPEN)
#define EVERY_COMMAND (~0U)

const struct setting setting_table[] = {
	{ "pid", "PID", &a_pid_list, AT(pids), DAEMON, "Watch this process, .NET or not. Repeatable." },
	{ "name", "GLOB", &a_name_list, AT(names), DAEMON,
	  "Watch .NET processes whose entry assembly matches. Repeatable." },
	{ "exclude", "GLOB", &a_name_list, AT(excludes), DAEMON,
	  "Leave alone those whose name matches. Repeatable." },

	{ "interval", "TIME|off", &an_interval, AT(target.interval_ms), DAEMON,
	  "Time between scheduled snapshots." },
	{ "method", "METHOD", &a_method, AT(target.method), DAEMON | FOR_SNAPSHOT,
	  "How to capture the heap: auto, fork, copy or events." },
	{ "max-pause", "TIME", &a_pause, AT(target.max_pause_ms), DAEMON | FOR_SNAPSHOT,
	  "The longest that a snapshot may pause its target." },
	{ "observe-only", NULL, &a_switch, AT(target.observe_only), DAEMON | FOR_SNAPSHOT,
	  "Never stop a process: no heap capture, Force GC or recording." },
	{ "allow-values", NULL, &a_switch, AT(target.allow_values), LISTENING,
	  "Let a fourth token, the values token, read what objects contain." },
	{ "record", "KINDS", &a_recorder_list, AT(target.record), DAEMON,
	  "Recordings to keep running: identity, allocations, unmanaged, between commas." },
	{ "trigger-limit", "PERCENT|off", &a_limit_trigger, AT(target.triggers), DAEMON,
	  "Take a snapshot at this share of the memory limit, and one at half of the limit." },
	{ "trigger-size", "SIZE|off", &a_size_or_off, AT(target.triggers.size_bytes), DAEMON,
	  "Take a snapshot when resident memory passes this." },
	{ "trigger-growth", "PERCENT|off", &a_share, AT(target.triggers.growth_share), DAEMON,
	  "Take a snapshot when resident memory has grown by this since the last." },
	{ "trigger-cooldown", "TIME", &a_duration, AT(target.triggers.cooldown_ms), DAEMON,
	  "The least time between triggered snapshots." },
	{ "trigger-max-pause", "TIME", &a_pause, AT(target.trigger_max_pause_ms), DAEMON,
	  "The longest pause for a snapshot near the limit." },

	{ "dac-dir", "DIR", &a_list, AT(dac_dirs), DAEMON | FOR_SNAPSHOT | FOR_PS | ON_FILES,
	  "Also search beneath here for a runtime's libmscordaccore.so. Repeatable." },
	{ "symbol-server", "URL", &a_url, AT(symbol_server), DAEMON | FOR_SNAPSHOT | FOR_PS | ON_FILES,
	  "Fetch a libmscordaccore.so that is not found from this server. (default: none)" },

	{ "listen", "ADDRESS", &a_text, AT(listen), LISTENING,
	  "HOST:PORT to serve on. Port 0 takes a free one." },
	{ "tls-cert", "FILE", &a_text, AT(tls_certificate_file), LISTENING,
	  "Serve HTTPS with this PEM certificate chain." },
	{ "tls-key", "FILE", &a_text, AT(tls_key_file), LISTENING, "The certificate's PEM private key." },
	{ "insecure-http", NULL, &a_switch, AT(insecure_http), LISTENING,
	  "Allow plain HTTP on an address other than loopback." },
	{ "allowed-host", "NAME", &a_list, AT(allowed_hosts), LISTENING,
	  "Accept this name in the Host header, besides localhost and IP addresses. Repeatable." },
	{ "external-url", "URL", &a_url, AT(external_url), LISTENING | FOR_LINK,
	  "Where users reach the dashboard, for links." },
	{ "admin-token-file", "FILE", &a_text, AT(token_files[TOKEN_ADMIN]), DAEMON,
	  "Take the token that may do anything from here, and not from the state directory." },
	{ "read-token-file", "FILE", &a_text, AT(token_files[TOKEN_READ]), DAEMON,
	  "Likewise the token that may only read." },
	{ "metrics-token-file", "FILE", &a_text, AT(token_files[TOKEN_METRICS]), DAEMON,
	  "Likewise the token that opens only /metrics." },
	{ "values-token-file", "FILE", &a_text, AT(token_files[TOKEN_VALUES]), DAEMON,
	  "Likewise the token that may also read values." },

	{ "webhook", "URL", &a_webhook, AT(webhooks), DAEMON,
	  "Post a notice here when a warning begins, becomes critical or ends, and after an OOM kill. "
	  "Repeatable." },
	{ "webhook-file", "FILE", &a_text, AT(webhook_file), DAEMON,
	  "Read such URLs from this file, one on each line." },

	{ "state-dir", "DIR", &a_text, AT(state_dir), DAEMON | ACCESS,
	  "Where tokens, timelines and snapshots are kept. (default: /var/lib/heapwatch as root, else "
	  "$XDG_STATE_HOME/heapwatch)" },
	{ "max-disk", "SIZE", &a_room, AT(max_disk_bytes), DAEMON,
	  "The most that the state directory may hold." },
	{ "max-cache", "SIZE", &a_room, AT(max_cache_bytes), LISTENING,
	  "Memory for snapshots that are being looked at." },
	{ "max-values", "SIZE", &a_room, AT(max_values_bytes), LISTENING,
	  "Memory for one snapshot's values. Past it, a sample is kept." },
	{ "user", "USER", &a_text, AT(user), DAEMON | FOR_SNAPSHOT | ON_FILES,
	  "Under root, who does all that needs no privilege. (default: heapwatch, else nobody)" },

	{ "exit-with-program", NULL, &a_switch, AT(exit_with_program), FOR_RUN,
	  "End when the program does, with its exit status." },
	{ "stop-timeout", "TIME", &a_duration, AT(stop_timeout_ms), FOR_RUN,
	  "How long the program has to end after SIGINT or SIGTERM, before it is killed." },
	{ "exact-allocations", NULL, &a_switch, AT(exact_allocations), FOR_RUN,
	  "Record every allocation from start-up, with its call stack. Allocating becomes about 100 times "
	  "slower: for tests, not production." },

	{ "output", "FILE", &a_text, AT(output), FOR_SNAPSHOT | FOR_REPORT,
	  "Also save the snapshot, for diff or for import into a daemon." },
	{ "force-gc", NULL, &a_switch, AT(force_gc), FOR_SNAPSHOT,
	  "Run a blocking collection first. Live counts are the same without one." },
	{ "fail-on-growth", "SIZE", &a_size, AT(fail_on_growth_bytes), FOR_DIFF,
	  "Exit with status 3 if live objects grew by more than this." },
	{ "max-instances", "CLASS=N", &an_instance_limit, AT(max_instances), FOR_REPORT,
	  "Exit with status 3 if the class has more live objects than this. Repeatable." },
	{ "format", "FORMAT", &a_format, AT(format), FOR_SNAPSHOT | FOR_DIFF | FOR_REPORT,
	  "Print the report as text, markdown or html." },
	{ "json", NULL, &a_switch, AT(json), FOR_SNAPSHOT | FOR_PS | FOR_DIFF | FOR_REPORT, "Print JSON." },
	{ "read", NULL, &a_switch, AT(read_token), ACCESS, "Use the token that may only read." },
	{ "metrics", NULL, &a_switch, AT(metrics_token), FOR_TOKEN,
	  "Use the token that opens only /metrics." },
	{ "values", NULL, &a_switch, AT(values_token), ACCESS, "Use the token that may also read values." },

	{ "config", "FILE", &a_text, AT(config), DAEMON | ACCESS,
	  "Read settings from this file. Flags override it." },
	{ "verbose", NULL, &a_switch, AT(verbose), DAEMON | FOR_SNAPSHOT | ON_FILES, "Log details too." },
	{ "help", NULL, &a_switch, AT(help), EVERY_COMMAND, "Print this help." },
	{ 0 },
};

struct settings settings_default(void)
{
	return (struct settings){
		.target = target_settings_default,
		.listen = "127.0.0.1:7878",
		.max_disk_bytes = STORE_DEFAULT_MAX_DISK,
		.max_cache_bytes = STORE_DEFAULT_MAX_CACHE,
		.max_values_bytes = VALUES_DEFAULT_MAX_BYTES,
		.stop_timeout_ms = 10000,
		.fail_on_growth_bytes = UNKNOWN,
	};
}

static char plain_letter(char letter)
{
	return (char)(letter == '_' || letter == ' ' ? '-' : tolower((unsigned char)letter));
}

/* How many letters must be added, dropped or changed to make `typed` into `name`. */
static size_t distance(const char *typed, const char *name)
{
	size_t length = strlen(name), row[MAX_NAME_LENGTH + 1] = { 0 };

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t changed = diagonal + (plain_letter(*typed) != name[j - 1]);

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static const struct setting *nearest(const char *name, unsigned groups, size_t max_distance)
{
	const struct setting *best = NULL;

	for (const struct setting *setting = setting_table; setting->name; setting++) {
		size_t found = distance(name, setting->name);

		if ((setting->groups & groups) && found <= max_distance) {
			best = setting;
			max_distance = found;
		}
	}
	return best;
}

const struct setting *setting_find(const char *name)
{
	return nearest(name, EVERY_COMMAND, 0);
}

const struct setting *setting_suggest(const char *name, unsigned groups)
{
	return nearest(name, groups, strlen(name) > 4 ? 2 : 1);
}

bool setting_is_list(const struct setting *setting)
{
	return setting->kind == &a_list || setting->kind == &a_webhook || setting->kind == &a_pid_list ||
	       setting_is_name_list(setting);
}

bool setting_is_name_list(const struct setting *setting)
{
	return setting->kind == &a_name_list;
}

bool setting_is_per_target(const struct setting *setting)
{
	return setting->offset >= AT(target) && setting->offset < AT(target) + sizeof(struct target_settings);
}

bool setting_is_configurable(const struct setting *setting)
{
	return (setting->groups & DAEMON) && setting->offset != AT(config) && setting->offset != AT(help);
}

struct error *setting_apply(const struct setting *setting, const char *value, struct arena *arena,
			    struct settings *settings)
{
	char *copy = arena_strdup(arena, value);

	TRY_ALLOC(copy);
	if (!*text_trim(copy))
		return error_new(ERROR_INVALID, "the value is missing");
	return setting->kind->parse(text_trim(copy), arena, (char *)settings + setting->offset);
}

void setting_describe_default(const struct setting *setting, const struct settings *defaults,
			      struct buffer *out)
{
	_cleanup_buffer_ struct buffer value = { 0 };

	if (setting->kind->format)
		setting->kind->format((const char *)defaults + setting->offset, &value);
	if (value.size)
		buffer_printf(out, " (default: %s)", buffer_text(&value));
}
