#include "api/access.h"
#include "base/cleanup.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define HOST_SIZE 256

void access_init(struct access *access)
{
	*access = (struct access){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void access_deinit(struct access *access)
{
	explicit_bzero(access->tokens, sizeof(access->tokens));
	pthread_mutex_destroy(&access->lock);
}

struct error *access_check_tokens(const char *const tokens[TOKEN_KINDS])
{
	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		for (int other = 0; other < kind; other++)
			if (tokens[kind] && tokens[other] && token_equal(tokens[kind], tokens[other]))
				return error_new(ERROR_INVALID,
						 "the %s and %s tokens are the same; give each role its own",
						 token_kind_name(other), token_kind_name(kind));
	return NULL;
}

void access_set_tokens(struct access *access, const char *const tokens[TOKEN_KINDS])
{
	pthread_mutex_lock(&access->lock);
	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		snprintf(access->tokens[kind], TOKEN_SIZE, "%s", tokens[kind] ?: "");
	pthread_mutex_unlock(&access->lock);
}

/*
 * Copies the host of "host", "host:port" or "[v6]:port", which a slash may end. False if it is none of these.
 */
static bool split_host(const char *authority, char host[HOST_SIZE])
{
	bool bracketed = *authority == '[';
	const char *start = authority + bracketed;
	size_t length = strcspn(start, bracketed ? "]" : ":/");
	const char *rest = start + length;

	if (!length || length >= HOST_SIZE || (bracketed && *rest++ != ']'))
		return false;
	if (*rest == ':')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (start[length - 1] == '.')
		length--;
	memcpy(host, start, length);
	host[length] = '\0';
	return !*rest || *rest == '/';
}

static const char *after_scheme(const char *url)
{
	const char *separator = strstr(url, "://");
	return separator ? separator + 3 : url;
}

static bool url_has_host(const char *url, const char *host)
{
	char own[HOST_SIZE];
	return url && split_host(after_scheme(url), own) && !strcasecmp(own, host);
}

static bool is_configured_host(const struct api_options *options, const char *host)
{
	for (size_t i = 0; i < options->allowed_host_count; i++)
		if (url_has_host(options->allowed_hosts[i], host))
			return true;
	return url_has_host(options->external_url, host);
}

/* A name that someone else controls could be rebound to this address. These cannot. */
static bool is_literal_host(const char *host)
{
	struct in6_addr address;
	return !strcasecmp(host, "localhost") || inet_pton(AF_INET, host, &address) == 1 ||
	       inet_pton(AF_INET6, host, &address) == 1;
}

/* Behind a proxy that rewrites Host, only the configured names can tell our own pages from another site's. */
static bool is_own_origin(const struct api_options *options, const char *origin, const char *authority)
{
	char host[HOST_SIZE];
	if (!strstr(origin, "://") || !split_host(after_scheme(origin), host))
		return false;
	return !strcasecmp(after_scheme(origin), authority) ||
	       (!is_literal_host(host) && is_configured_host(options, host));
}

/* The external URL's own origin counts even when its host is an address. */
static bool is_external_origin(const char *external_url, const char *origin)
{
	size_t length = strlen(origin);
	return external_url && strstr(origin, "://") && !strncasecmp(external_url, origin, length) &&
	       (!external_url[length] || external_url[length] == '/');
}

struct header_count {
	const char *name;
	unsigned count;
};

static enum MHD_Result count_header(void *context, enum MHD_ValueKind kind, const char *name,
				    const char *value)
{
	struct header_count *counted = context;
	(void)kind, (void)value;
	counted->count += !strcasecmp(name, counted->name);
	return MHD_YES;
}

static unsigned header_count(const struct request *request, const char *name)
{
	struct header_count counted = { .name = name };
	MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_header, &counted);
	return counted.count;
}

bool access_admit_site(struct request *request)
{
	const struct api_options *options = request->options;
	const char *authority = request_header(request, "Host");
	const char *origin = request_header(request, "Origin");
	char host[HOST_SIZE];

	if (header_count(request, "Content-Length") + header_count(request, "Transfer-Encoding") > 1)
		return problem_refuse(request, PROBLEM_INVALID,
				      "send one Content-Length or one Transfer-Encoding, not several");
	if (header_count(request, "Host") != 1 || !split_host(authority, host) || strchr(authority, '/'))
		return problem_refuse(request, PROBLEM_INVALID, "send one Host header, as name or name:port");
	if (!is_literal_host(host) && !is_configured_host(options, host))
		return problem_refuse(request, PROBLEM_HOST,
				      "heapwatch is not known as \"%s\"; use its address, or start it with "
				      "--allowed-host and that name",
				      host);
	if (origin && !is_own_origin(options, origin, authority) &&
	    !is_external_origin(options->external_url, origin))
		return problem_refuse(
			request, PROBLEM_ORIGIN,
			"pages of \"%.200s\" may not call heapwatch; if that is a proxy in front of "
			"it, start heapwatch with --external-url and the proxy's URL",
			origin);
	return true;
}

static bool find_role(struct access *access, const char *token, enum token_kind *ret)
{
	bool found = false;

	pthread_mutex_lock(&access->lock);
	for (int kind = 0; kind < TOKEN_KINDS; kind++) {
		if (access->tokens[kind][0] && token_equal(access->tokens[kind], token)) {
			*ret = kind;
			found = true;
		}
	}
	pthread_mutex_unlock(&access->lock);
	return found;
}

static bool read_bearer(const char *header, char token[TOKEN_SIZE])
{
	static const char scheme[] = "Bearer ";

	if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
		return false;
	header += strlen(scheme);
	header += strspn(header, " ");
	size_t length = strlen(header);
	while (length && strchr(" \t\r", header[length - 1]))
		length--;
	/* One that is too long is no token of ours, and must not match by its beginning. */
	snprintf(token, TOKEN_SIZE, "%.*s", length < TOKEN_SIZE ? (int)length : 0, header);
	return true;
}

bool access_admit_token(struct access *access, struct request *request)
{
	const struct route *route = request->route;
	char token[TOKEN_SIZE];

	if (route->access == ACCESS_PUBLIC)
		return true;
	const char *source = request_api_options(request)->link_only
				     ? "it ends the link that `heapwatch open` printed"
				     : "`heapwatch token` prints it";
	if (!read_bearer(request_header(request, "Authorization"), token))
		return problem_refuse(request, PROBLEM_UNAUTHORIZED,
				      "send a token, in the header \"Authorization: Bearer TOKEN\"; %s",
				      source);
	if (!find_role(access, token, &request->role))
		return problem_refuse(request, PROBLEM_UNAUTHORIZED,
				      "this token is wrong. Send the right one; %s", source);
	_cleanup_error_ struct error *refusal =
		route->access == ACCESS_VALUES ? request_admit_values(request) : NULL;
	if (request->role == TOKEN_METRICS && route->access != ACCESS_METRICS)
		return problem_refuse(
			request, PROBLEM_ROLE,
			"the metrics token opens only /metrics; use the read or the admin token");
	if (request->role == TOKEN_READ && strcmp(route->method, "GET") != 0)
		return problem_refuse(request, PROBLEM_ROLE,
				      "the read token may only GET; use the admin token");
	return !refusal || problem_reply(request, TAKE_PTR(refusal));
}
