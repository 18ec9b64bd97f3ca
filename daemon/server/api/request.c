/* A request's context, its path and its query. */
#include <inttypes.h>
#include <string.h>

#include "api/exchange.h"
#include "api/timestamp.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

struct arena *request_arena(struct request *request)
{
	return &request->arena;
}

struct watch *request_watch(const struct request *request)
{
	return request->options->watch;
}

struct store *request_store(const struct request *request)
{
	return watch_store(request->options->watch);
}

const struct api_options *request_api_options(const struct request *request)
{
	return request->options;
}

const char *request_caller(const struct request *request)
{
	return request->caller;
}

const char *request_role(const struct request *request)
{
	return token_kind_name(request->role);
}

void request_write_path(const struct request *request, struct buffer *out)
{
	for (size_t i = 0; i < request->uri.segment_count; i++)
		buffer_printf(out, "/%s", request->uri.segments[i]);
}

struct error *request_admit_values(const struct request *request)
{
	bool admitted = request->role == TOKEN_VALUES;
	_cleanup_buffer_ struct buffer path = { 0 };

	request_write_path(request, &path);
	log_line(LOG_LEVEL_WARNING, "values %s %s: %s %s", admitted ? "asked for by" : "refused to",
		 request->caller, request->method, buffer_text(&path));
	return admitted ? NULL
			: error_new(ERROR_DENIED,
				    "only the values token may ask for values. Start heapwatch with "
				    "--allow-values; `heapwatch token --values` then prints it");
}

const struct target_info *request_target(const struct request *request)
{
	return request->target;
}

struct snapshot *request_snapshot(const struct request *request)
{
	return request->snapshot;
}

struct snapshot *request_baseline(const struct request *request)
{
	return request->baseline;
}

int request_upload(const struct request *request)
{
	return request->upload_fd;
}

const char *request_header(const struct request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_path_value(const struct request *request, const char *name)
{
	return argument_find(request->path, request->path_count, name);
}

int words_find(const char *words, const char *word)
{
	for (int position = 0; words && *words; position++) {
		size_t length = strcspn(words, " ");
		if (length == strlen(word) && !strncmp(words, word, length))
			return position;
		words += length + strspn(words + length, " ");
	}
	return -1;
}

const char *words_list(struct arena *arena, const char *words)
{
	if (!words)
		return "none";

	char *list = arena_new(arena, char, 2 * strlen(words) + sizeof(" or "));
	if (!list)
		return words;
	const char *last_space = strrchr(words, ' ');
	char *out = list;
	for (const char *in = words; *in; in++) {
		if (*in == ' ')
			out = stpcpy(out, in == last_space ? " or " : ", ");
		else
			*out++ = *in;
	}
	*out = '\0';
	return list;
}

static bool parse_number(const char *text, uint64_t *ret)
{
	_cleanup_error_ struct error *error = units_parse_number(text, 0, UINT64_MAX, ret);
	return !error;
}

static struct error *parse_id(const char *text, const char *name, const char *prefix, uint64_t count,
			      uint64_t *ret)
{
	size_t length = strlen(prefix);
	uint64_t number;

	if (strncmp(text, prefix, length) != 0 || !parse_number(text + length, &number) || number >= count)
		return error_new(ERROR_NOT_FOUND,
				 "this snapshot has no %s \"%s\"; take the id from one of its own lists",
				 name, text);
	*ret = number;
	return NULL;
}

struct error *request_path_id(const struct request *request, const char *name, const char *prefix,
			      uint64_t count, uint64_t *ret)
{
	return parse_id(request_path_value(request, name), name, prefix, count, ret);
}

const char *query_text(const struct request *request, const char *name)
{
	const char *text = argument_find(request->uri.arguments, request->uri.argument_count, name);
	return text && *text ? text : NULL;
}

struct error *query_id(const struct request *request, const char *name, const char *prefix, uint64_t count,
		       uint64_t *value)
{
	const char *text = query_text(request, name);
	return text ? parse_id(text, name, prefix, count, value) : NULL;
}

struct error *query_number(const struct request *request, const char *name, uint64_t min, uint64_t max,
			   uint64_t *value)
{
	const char *text = query_text(request, name);
	uint64_t number;

	if (!text)
		return NULL;
	if (!parse_number(text, &number) || number < min || number > max)
		return error_new(ERROR_INVALID,
				 "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
				 name, min, max, text);
	*value = number;
	return NULL;
}

struct error *query_flag(const struct request *request, const char *name, bool *value)
{
	const char *text = query_text(request, name);
	if (!text)
		return NULL;

	int position = words_find("false true 0 1", text);
	if (position < 0)
		return error_new(ERROR_INVALID, "%s must be true or false, not \"%s\"", name, text);
	*value = position % 2;
	return NULL;
}

struct error *query_choice(const struct request *request, const char *name, const char *choices, int *value)
{
	const char *text = query_text(request, name);
	if (!text)
		return NULL;

	int position = words_find(choices, text);
	if (position >= 0) {
		*value = position;
		return NULL;
	}
	_cleanup_arena_ struct arena arena = { 0 };
	return error_new(ERROR_INVALID, "%s must be %s, not \"%s\"", name, words_list(&arena, choices), text);
}

struct error *query_time(const struct request *request, const char *name, int64_t *value)
{
	const char *text = query_text(request, name);
	uint64_t span_ms;

	if (!text || timestamp_parse(text, value))
		return NULL;

	int64_t now = clock_wall_ms();
	struct error *error = *text == '-' ? units_parse_duration(text + 1, &span_ms) : NULL;
	if (*text == '-' && !error) {
		*value = span_ms < (uint64_t)now ? now - (int64_t)span_ms : 1;
		return NULL;
	}
	error_destroy(error);
	return error_new(ERROR_INVALID,
			 "%s must be a time such as 2031-05-01T12:00:00Z or a span such as -15m, not \"%s\"",
			 name, text);
}
