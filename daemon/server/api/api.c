/* The life of the server, and of a request as libmicrohttpd hands it over in steps. */
#include "api/api.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/access.h"
#include "api/connections.h"
#include "api/router.h"
#include "api/tls.h"
#include "base/cleanup.h"
#include "base/io.h"

/* Data requests under way at once. /healthz, /metrics and the dashboard's files do not count. */
#define MAX_REQUESTS 128
#define MAX_HEADER_BYTES ((size_t)32768)
#define THREAD_STACK_BYTES ((size_t)2 << 20)

struct api {
	struct api_options options;
	struct access access;
	struct connections *connections;
	struct MHD_Daemon *daemon;
	bool uses_tls;
	atomic_uint requests;
};

static void name_caller(struct request *request)
{
	const struct sockaddr *address =
		MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
	const void *host = &((const struct sockaddr_in *)address)->sin_addr;

	if (address->sa_family == AF_INET6)
		host = &((const struct sockaddr_in6 *)address)->sin6_addr;
	if (!inet_ntop(address->sa_family, host, request->caller, sizeof(request->caller)))
		memcpy(request->caller, "local", sizeof("local"));
}

/* Anyone can send the header, so what a proxy says is only added to the address that connected. */
static void name_proxied_caller(struct request *request)
{
	const char *chain = request_header(request, "X-Forwarded-For") ?: "";
	size_t start = strlen(chain), used = strlen(request->caller);
	struct in6_addr address;

	while (start && !strchr(", ", chain[start - 1]))
		start--;
	if (inet_pton(AF_INET, chain + start, &address) == 1 ||
	    inet_pton(AF_INET6, chain + start, &address) == 1)
		snprintf(request->caller + used, sizeof(request->caller) - used, " for %s", chain + start);
}

/* The only place where the URI is seen before the library decodes it, and loses %00 and %2F. */
static void *on_request_line(void *context, const char *uri, struct MHD_Connection *connection)
{
	struct api *api = context;
	struct request *request = calloc(1, sizeof(*request));

	if (!request)
		return NULL;
	request->options = &api->options;
	request->connection = connection;
	request->max_body_bytes = REQUEST_MAX_BODY;
	request->upload_fd = -1;
	if (uri && strlen(uri) <= REQUEST_MAX_URI)
		request->raw_uri = arena_strdup(&request->arena, uri);
	name_caller(request);
	return request;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
			   enum MHD_RequestTerminationCode code)
{
	struct request *request = *state;

	(void)context, (void)code;
	connection_enter(connection, CONNECTION_WAITING);
	if (!request)
		return;
	closep(&request->upload_fd);
	json_decref(request->body);
	error_destroy(request->body_error);
	buffer_deinit(&request->raw_body);
	arena_deinit(&request->arena);
	free(request);
	*state = NULL;
}

static bool refuse_large_body(struct request *request)
{
	return problem_refuse(request, PROBLEM_TOO_LARGE, "the body may have at most %" PRIu64 " bytes",
			      request->max_body_bytes);
}

/* Does all that can be done before the body, so that a stranger's body is never read. */
static bool examine_headers(struct api *api, struct request *request)
{
	if (!access_admit_site(request) || !router_match(request) ||
	    !access_admit_token(&api->access, request))
		return false;

	if (request->route->open_upload) {
		struct error *error =
			request->route->open_upload(request, &request->upload_fd, &request->max_body_bytes);
		if (error)
			return problem_reply(request, error);
		connection_enter(request->connection, CONNECTION_TRANSFERRING);
	}
	const char *length = request_header(request, "Content-Length");
	if (length && strtoull(length, NULL, 10) > request->max_body_bytes)
		return refuse_large_body(request);
	return true;
}

/* No answer can be sent until the body ends, so what is over the limit is read and dropped. */
static void receive(struct request *request, const char *bytes, size_t count)
{
	request->body_bytes += count;
	if (request->body_error || request->body_bytes > request->max_body_bytes)
		return;
	if (request->upload_fd >= 0)
		request->body_error = store_note_failure(request_store(request),
							 io_write_all(request->upload_fd, bytes, count));
	else
		buffer_append(&request->raw_body, bytes, count);
}

static void serve(struct api *api, struct request *request)
{
	unsigned weight = request->route->access <= ACCESS_VALUES;

	if (request->body_bytes > request->max_body_bytes) {
		refuse_large_body(request);
		return;
	}
	if (atomic_fetch_add(&api->requests, weight) >= MAX_REQUESTS && weight)
		problem_refuse(request, PROBLEM_BUSY, "%d requests are under way; try again in a moment",
			       MAX_REQUESTS);
	else
		router_dispatch(request);
	atomic_fetch_sub(&api->requests, weight);
}

static enum MHD_Result on_request_step(void *context, struct MHD_Connection *connection, const char *url,
				       const char *method, const char *version, const char *bytes,
				       size_t *count, void **state)
{
	struct request *request = *state;

	(void)url, (void)version;
	if (!request)
		return MHD_NO;
	if (!request->method) {
		request->method = method;
		name_proxied_caller(request);
		return examine_headers(context, request) ? MHD_YES : reply_send(request);
	}
	if (*count) {
		receive(request, bytes, *count);
		*count = 0;
		return MHD_YES;
	}
	connection_enter(connection, CONNECTION_WORKING);
	serve(context, request);
	connection_enter(connection, CONNECTION_TRANSFERRING);
	return reply_send(request);
}

struct error *api_reload(struct api *api, const struct api_secrets *secrets)
{
	TRY(access_check_tokens(secrets->tokens));
	if (api->uses_tls)
		TRY(tls_use(secrets->tls_certificate, secrets->tls_key));
	access_set_tokens(&api->access, secrets->tokens);
	return NULL;
}

static struct error *start_daemon(struct api *api)
{
	struct MHD_OptionItem tls_options[] = {
		{ MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)tls_retrieve },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES },
		{ MHD_OPTION_END, 0, NULL },
	};
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, api->options.listen_fd, NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX_OPEN, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, CONNECTION_IDLE_SECONDS, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEADER_BYTES, NULL },
		{ MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES, NULL },
		{ MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, api },
		{ MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_end, api },
		{ MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)connections_notify, api->connections },
		{ MHD_OPTION_END, 0, NULL },
	};
	unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;

	api->daemon = MHD_start_daemon(flags | (api->uses_tls ? MHD_USE_TLS : 0), 0, NULL, NULL,
				       on_request_step, api, MHD_OPTION_ARRAY, options,
				       api->uses_tls ? MHD_OPTION_ARRAY : MHD_OPTION_END, tls_options,
				       MHD_OPTION_END);
	if (!api->daemon)
		return error_new(ERROR_OTHER, "libmicrohttpd could not start the HTTP server");
	return NULL;
}

static struct error *start(struct api *api, const struct api_secrets *secrets)
{
	/* Otherwise Jansson seeds its tables from /dev/urandom at first use, which the server cannot open. */
	size_t seed = 0;
	gnutls_rnd(GNUTLS_RND_NONCE, &seed, sizeof(seed));
	json_object_seed(seed);

	TRY(api_reload(api, secrets));
	TRY(connections_create(&api->connections));
	return start_daemon(api);
}

struct error *api_start(const struct api_options *options, struct api **ret)
{
	struct api *api = calloc(1, sizeof(*api));
	if (!api)
		return error_no_memory();
	api->options = *options;
	api->options.secrets = (struct api_secrets){ 0 };
	api->uses_tls = options->secrets.tls_certificate || options->secrets.tls_key;
	access_init(&api->access);

	struct error *error = start(api, &options->secrets);
	if (error) {
		api_destroy(api);
		return error;
	}
	*ret = api;
	return NULL;
}

void api_destroy(struct api *api)
{
	if (!api)
		return;
	if (api->daemon)
		MHD_stop_daemon(api->daemon);
	connections_destroy(api->connections);
	if (api->uses_tls)
		tls_forget();
	access_deinit(&api->access);
	free(api);
}
