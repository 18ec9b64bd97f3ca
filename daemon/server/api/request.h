/* What a handler can ask of its request. All that these functions give lasts until the request ends. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"
#include "store/snapshot.h"
#include "watch/targets.h"

struct api_options;
struct request;

struct arena *request_arena(struct request *request);
struct watch *request_watch(const struct request *request);
struct store *request_store(const struct request *request);
const struct api_options *request_api_options(const struct request *request);
/* The client's address, for the log. */
const char *request_caller(const struct request *request);
/* "admin", "read" or "values". */
const char *request_role(const struct request *request);

/* Refuses any token but the values token, and logs that this request asked for values. */
struct error *request_admit_values(const struct request *request);

/* What {target} names. NULL on a route without it. */
const struct target_info *request_target(const struct request *request);
/* What {snapshot} names, open. The request closes it. NULL on a route without it. */
struct snapshot *request_snapshot(const struct request *request);
/* Likewise for `baseline=`. NULL if that was not given. */
struct snapshot *request_baseline(const struct request *request);

/* The file that route.open_upload gave, with the body in it. The request closes it. */
int request_upload(const struct request *request);

/* Any other {name} of the route's path. */
const char *request_path_value(const struct request *request, const char *name);
/* A {name} that value_id() wrote with this prefix, for a number below `count`. Anything else is not found. */
struct error *request_path_id(const struct request *request, const char *name, const char *prefix,
			      uint64_t count, uint64_t *ret);

/*
 * Query parameters. An empty one counts as absent. When one is absent, these functions leave `*value` alone,
 * so set it to the default first. A bad one is an error that names it and what it takes.
 */
const char *query_text(const struct request *request, const char *name);
struct error *query_number(const struct request *request, const char *name, uint64_t min, uint64_t max,
			   uint64_t *value);
struct error *query_flag(const struct request *request, const char *name, bool *value);
/* `choices` are words separated by spaces, and `*value` is the position of the one given. */
struct error *query_choice(const struct request *request, const char *name, const char *choices, int *value);
/* An id that value_id() wrote with this prefix, for a number below `count`. */
struct error *query_id(const struct request *request, const char *name, const char *prefix, uint64_t count,
		       uint64_t *value);
/* RFC 3339, or a span before now such as "-15m". Gives milliseconds since the epoch. */
struct error *query_time(const struct request *request, const char *name, int64_t *value);

/* Members of the JSON body, in the same manner. Null counts as absent, except to body_member(). */
json_t *body_member(const struct request *request, const char *name);
struct error *body_text(const struct request *request, const char *name, size_t max_bytes,
			const char **value);
struct error *body_number(const struct request *request, const char *name, uint64_t min, uint64_t max,
			  uint64_t *value);
struct error *body_real(const struct request *request, const char *name, double min, double max,
			double *value);
struct error *body_flag(const struct request *request, const char *name, bool *value);
