/* One request and its reply, as the server's own files see them. Resources use request.h and reply.h. */
#pragma once

#include <microhttpd.h>
#include <netinet/in.h>

#include "api/api.h"
#include "api/problem.h"
#include "api/route.h"
#include "api/uri.h"
#include "base/buffer.h"

#define REQUEST_MAX_URI 4096
#define REQUEST_MAX_BODY 65536

struct request {
	const struct api_options *options;
	struct MHD_Connection *connection;
	struct arena arena;
	char caller[2 * INET6_ADDRSTRLEN + 8];
	char *raw_uri;	    /* as it was sent; NULL if it was too long */
	const char *method; /* NULL until the headers have arrived */
	enum token_kind role;

	const struct route *route;
	struct uri uri;
	struct argument path[URI_MAX_SEGMENTS]; /* the values of the route's {names} */
	size_t path_count;
	char pattern[160]; /* holds those names */
	struct target_info *target;
	struct snapshot *snapshot, *baseline;

	struct buffer raw_body;
	json_t *body;
	int upload_fd; /* where the body goes, if it is a file; else -1 */
	uint64_t body_bytes, max_body_bytes;
	struct error *body_error;

	unsigned status;
	struct MHD_Response *response;
};

/* NULL if the request lacks it. */
const char *request_header(const struct request *request, const char *name);
/* Turns the bytes received into `body`, and refuses members that the route does not take. */
struct error *body_parse(struct request *request);

/* Takes over `response`, which is NULL when memory ran out. `content_type` may be NULL. */
struct error *reply_response(struct request *request, unsigned status, const char *content_type,
			     struct MHD_Response *response);
struct error *reply_json_as(struct request *request, unsigned status, const char *content_type, json_t *body);
void reply_header(struct request *request, const char *name, const char *value);
/* Queues the reply, or 204 if there is none, with the headers that every answer carries. */
enum MHD_Result reply_send(struct request *request);

/* The position of `word` among words that are separated by spaces, or -1. `words` may be NULL. */
int words_find(const char *words, const char *word);
/* "a, b or c", for a message. */
const char *words_list(struct arena *arena, const char *words);

/* For the log. The query is left out, since a filter may quote a value. */
void request_write_path(const struct request *request, struct buffer *out);
