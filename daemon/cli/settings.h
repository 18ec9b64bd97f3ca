/*
 * Everything that a flag or the config file can set. A flag overrides the file, and a [target GLOB] section
 * overrides both for the names that it matches. setting_table.c holds the table.
 */
#pragma once

#include "api/token.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/util.h"
#include "protocol/name_switch.h"
#include "watch/watch.h"

/* Which commands take a setting as a flag. */
enum setting_group {
	FOR_SERVE = 1 << 0,
	FOR_RUN = 1 << 1,
	FOR_SNAPSHOT = 1 << 2,
	FOR_PS = 1 << 3,
	FOR_DIFF = 1 << 4,
	FOR_LINK = 1 << 5,
	FOR_TOKEN = 1 << 6,
	FOR_REPORT = 1 << 7,
	FOR_PATHS = 1 << 8,
	FOR_OPEN = 1 << 9,
};

struct text_list {
	const char **items;
	size_t count;
};

struct settings {
	struct arena arena;
	bool help, verbose;
	const char *config;

	struct text_list pids, names, excludes;
	struct target_settings target;
	const struct assignment *section_lines; /* see cli/sections.h */
	size_t section_line_count;
	struct name_switch observe_only, allow_values; /* from `target` and the sections */

	const char *state_dir, *user;
	uint64_t max_disk_bytes, max_cache_bytes, max_values_bytes;

	struct text_list dac_dirs;
	const char *symbol_server;

	struct text_list webhooks;
	const char *webhook_file;

	const char *listen, *external_url, *token_command;
	struct text_list allowed_hosts;
	const char *token_files[TOKEN_KINDS];
	const char *tls_certificate_file, *tls_key_file;
	bool insecure_http;

	bool exit_with_program, exact_allocations;
	uint64_t stop_timeout_ms;

	const char *output;
	bool json, force_gc, classes;
	const struct document_format *format; /* NULL if not given */
	struct text_list max_instances;	      /* each CLASS=N */
	uint64_t fail_on_growth_bytes;	      /* UNKNOWN if not given */
	bool read_token, metrics_token, values_token;
	bool watches_nothing; /* no flag sets it */
};

struct settings settings_default(void);
void settings_deinit(struct settings *settings);

/* Applies the flags in `arguments` and the file that --config names, and leaves only the operands there. */
struct error *settings_load(struct settings *settings, unsigned groups, bool operands_end_flags,
			    char **arguments);
