#include "api/router.h"

#include <stdio.h>
#include <string.h>

#include "api/dashboard.h"
#include "base/cleanup.h"
#include "base/log.h"

#define SNAPSHOT_PATH "/api/v1/snapshots/{snapshot}"
#define FIXED_SNAPSHOT_PATH "/api/v1/targets/{target}/snapshots/{snapshot}"

/* The pattern is cut up, and the names of the request's path values point into it. */
static bool match_pattern(struct request *request, char *pattern)
{
	const struct uri *uri = &request->uri;
	size_t count = 0;

	request->path_count = 0;
	for (pattern++; pattern; count++) {
		char *part = strsep(&pattern, "/");
		if (count == uri->segment_count)
			return false;
		if (*part == '{') {
			part[strlen(part) - 1] = '\0';
			request->path[request->path_count++] =
				(struct argument){ part + 1, uri->segments[count] };
		} else if (strcmp(part, uri->segments[count]) != 0) {
			return false;
		}
	}
	return count == uri->segment_count;
}

static bool match_path(struct request *request, const char *path)
{
	char *pattern = request->pattern;

	snprintf(pattern, sizeof(request->pattern), "%s", path);
	if (match_pattern(request, pattern))
		return true;
	if (strncmp(path, SNAPSHOT_PATH, strlen(SNAPSHOT_PATH)) != 0)
		return false;
	snprintf(pattern, sizeof(request->pattern), FIXED_SNAPSHOT_PATH "%s", path + strlen(SNAPSHOT_PATH));
	return match_pattern(request, pattern);
}

static bool refuse_method(struct request *request, const char *allowed)
{
	problem_refuse(request, PROBLEM_METHOD, "this route takes %s, not %.16s", allowed, request->method);
	reply_header(request, "Allow", allowed);
	return false;
}

bool router_match(struct request *request)
{
	if (!request->raw_uri)
		return problem_refuse(request, PROBLEM_URI_TOO_LONG, "the URL may have at most %d bytes",
				      REQUEST_MAX_URI);
	struct error *error = uri_parse(request->raw_uri, &request->uri);
	if (error)
		return problem_reply(request, error);

	const char *method = strcmp(request->method, "HEAD") != 0 ? request->method : "GET";
	char allowed[64] = "";
	registry_for_each(route, routes) {
		if (!match_path(request, route->path))
			continue;
		if (!strcmp(route->method, method)) {
			request->route = route;
			return true;
		}
		size_t used = strlen(allowed);
		snprintf(allowed + used, sizeof(allowed) - used, "%s%s", used ? ", " : "", route->method);
	}
	if (*allowed)
		return refuse_method(request, allowed);

	request->path_count = 0;
	if (!dashboard_has(&request->uri))
		return problem_refuse(request, PROBLEM_NOT_FOUND,
				      "there is no such route; /openapi.yaml lists them all");
	request->route = &dashboard_route;
	return !strcmp(method, "GET") || refuse_method(request, "GET");
}

static struct error *check_parameters(struct request *request)
{
	const char *known = request->route->parameters;

	/* A link to the dashboard may have picked up parameters on its way. */
	if (request->route == &dashboard_route)
		return NULL;
	for (size_t i = 0; i < request->uri.argument_count; i++) {
		const char *name = request->uri.arguments[i].name;
		if (words_find(known, name) < 0)
			return error_new(ERROR_INVALID, "unknown parameter \"%s\"; this route takes %s", name,
					 words_list(&request->arena, known));
	}
	return NULL;
}

static struct error *resolve_target(struct request *request, const char *reference)
{
	request->target = arena_new(&request->arena, struct target_info, 1);
	if (!request->target)
		return error_no_memory();
	return watch_target_get(request->options->watch, reference, request->target);
}

static struct error *resolve_snapshot(struct request *request, const char *reference)
{
	struct store *store = request_store(request);
	struct snapshot_entry entry;

	if (!request->target)
		return snapshot_open(store, reference, &request->snapshot);
	TRY(store_snapshot_resolve(store, request->target->entry.id, reference, &entry));
	if (strcmp(entry.target, request->target->entry.id) != 0)
		return error_new(ERROR_NOT_FOUND, "snapshot %s belongs to another target, %s", entry.id,
				 entry.target);
	return snapshot_open(store, entry.id, &request->snapshot);
}

/*
 * As a baseline, "previous" is the one before the snapshot at hand, which need not be the latest. With
 * `wants_heap`, a snapshot with no heap is taken only if no other will do.
 */
static struct error *find_earlier(struct store *store, const struct snapshot_entry *current, bool first,
				  bool wants_heap, struct snapshot_entry *ret)
{
	_cleanup_free_ struct snapshot_entry *entries = NULL;
	size_t count;

	TRY(store_snapshots(store, current->target, &entries, &count));
	while (!first && count && entries[count - 1].number >= current->number)
		count--;
	if (!count)
		return error_new(ERROR_NOT_FOUND,
				 "the target has no snapshot before %s to be the baseline; take another and "
				 "compare that",
				 current->id);
	for (size_t i = 0; i < count; i++) {
		*ret = entries[first ? i : count - 1 - i];
		if (ret->has_heap || !wants_heap)
			return NULL;
	}
	*ret = entries[first ? 0 : count - 1];
	return NULL;
}

static struct error *resolve_baseline(struct request *request, const char *reference)
{
	const struct snapshot_entry *current = snapshot_entry(request->snapshot);
	bool first = !strcmp(reference, "first");
	bool wants_heap = current->has_heap && !request->route->compares_no_heap;
	struct store *store = request_store(request);
	struct snapshot_entry entry;

	if (first || !strcmp(reference, "previous"))
		TRY(find_earlier(store, current, first, wants_heap, &entry));
	else
		TRY(store_snapshot_resolve(store, current->target, reference, &entry));
	return snapshot_open(store, entry.id, &request->baseline);
}

/* An ambiguous name's problem lists what it could mean. */
static void reply_target_problem(struct request *request, struct error *error, const char *name)
{
	_cleanup_free_ struct target_info *targets = NULL;
	size_t count = 0;
	json_t *problem = problem_from_error(error);
	unsigned status = (unsigned)json_integer_value(json_object_get(problem, "status"));

	error_destroy(error);
	if (status == MHD_HTTP_CONFLICT) {
		json_t *matches = json_array();
		error_destroy(watch_targets(request->options->watch, true, &targets, &count));
		for (size_t i = 0; i < count; i++) {
			const struct target_entry *entry = &targets[i].entry;
			if (!strcmp(entry->name, name))
				json_array_append_new(matches,
						      json_pack("{s:s, s:i, s:o}", "id", entry->id, "pid",
								entry->pid, "name", value_text(entry->name)));
		}
		json_object_set_new(problem, "matches", matches);
	}
	problem_send(request, problem);
}

static struct error *run(struct request *request)
{
	const char *target = request_path_value(request, "target");
	const char *snapshot = request_path_value(request, "snapshot");
	const char *baseline = query_text(request, "baseline");

	TRY(check_parameters(request));
	TRY(body_parse(request));

	struct error *error = target ? resolve_target(request, target) : NULL;
	if (error) {
		reply_target_problem(request, error, target);
		return NULL;
	}
	if (snapshot)
		TRY(resolve_snapshot(request, snapshot));
	if (snapshot && baseline)
		TRY(resolve_baseline(request, baseline));
	return request->route->handle(request);
}

/* Whatever changes something, or touches a target, is logged with who asked. */
static void log_change(const struct request *request)
{
	_cleanup_buffer_ struct buffer path = { 0 };

	request_write_path(request, &path);
	log_info("%s %s from %s: %u", request->method, buffer_text(&path), request->caller,
		 request->status ?: MHD_HTTP_NO_CONTENT);
}

void router_dispatch(struct request *request)
{
	struct error *error = run(request);
	if (error)
		problem_reply(request, error);
	if (strcmp(request->route->method, "GET") != 0)
		log_change(request);

	/* Closed before the answer is sent, so that a slow reader pins nothing in the cache. */
	snapshot_close(request->baseline);
	snapshot_close(request->snapshot);
	request->snapshot = request->baseline = NULL;
}
