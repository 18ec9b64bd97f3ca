#include "cli/setting_table.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/unknown.h"
#include "cli/setting_kinds.h"
#include "store/values.h"

#define MAX_NAME_LENGTH 40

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
	  "How to capture the heap: auto, precopy, fork, copy or events." },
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
	{ "token-command", "TEXT", &a_text, AT(token_command), LISTENING,
	  "What the sign-in page tells a visitor to run. Anyone can read it. (default: heapwatch token)" },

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
	{ "classes", NULL, &a_switch, AT(classes), FOR_REPORT,
	  "List every class, and do not wait for the findings." },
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
