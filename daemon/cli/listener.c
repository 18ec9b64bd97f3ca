#include "cli/listener.h"

#include <netdb.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)

static struct error *resolve(const char *address, struct addrinfo **ret)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	bool bracketed = colon && *address == '[' && colon[-1] == ']';
	_cleanup_free_ char *host =
		colon ? strndup(address + bracketed, (size_t)(colon - address) - (bracketed ? 2 : 0))
		      : strdup("localhost");
	uint64_t number;

	TRY_ALLOC(host);
	_cleanup_error_ struct error *bad_port = units_parse_number(port, 0, UINT16_MAX, &number);
	if (bad_port || strchr(host, '/') || (!bracketed && strchr(host, ':')))
		return error_new(ERROR_INVALID,
				 "--listen: \"%s\" is not HOST:PORT, such as 127.0.0.1:7878 or [::1]:7878",
				 address);

	int failure = getaddrinfo(!*host			   ? "0.0.0.0"
				  : !strcasecmp(host, "localhost") ? "127.0.0.1"
								   : host,
				  port, &hints, ret);
	return failure ? error_new(ERROR_INVALID, "--listen: cannot resolve \"%s\": %s", host,
				   gai_strerror(failure))
		       : NULL;
}

/* Both in numbers, and an IPv6 host in brackets. */
struct endpoint {
	char host[68], port[8];
};

static struct endpoint endpoint_of(const struct sockaddr *address, socklen_t size)
{
	struct endpoint endpoint = { 0 };
	char host[64] = "";

	getnameinfo(address, size, host, sizeof(host), endpoint.port, sizeof(endpoint.port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(endpoint.host, sizeof(endpoint.host), strchr(host, ':') ? "[%s]" : "%s", host);
	return endpoint;
}

static struct error *bind_error(int number, const char *address)
{
	if (number == EADDRINUSE)
		return error_new(ERROR_CONFLICT,
				 "cannot listen on %s: the port is in use. Stop what has it, or choose "
				 "another with --listen",
				 address);
	return error_os(number, "cannot listen on %s", address);
}

struct error *listener_open(const char *address, bool tls, bool insecure_http, struct listener *ret)
{
	_cleanup_(freeaddrinfop) struct addrinfo *found = NULL;
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);

	TRY(resolve(address, &found));
	struct endpoint endpoint = endpoint_of(found->ai_addr, found->ai_addrlen);
	if (!text_starts_with(endpoint.host, "127.") && strcmp(endpoint.host, "[::1]") != 0 && !tls &&
	    !insecure_http)
		return error_new(
			ERROR_INVALID,
			"--listen %s would send tokens over the network in the clear: add --tls-cert and "
			"--tls-key, or --insecure-http",
			address);

	_cleanup_close_ int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, (struct sockaddr *)&bound, &size) < 0)
		return bind_error(errno, address);

	endpoint = endpoint_of((struct sockaddr *)&bound, size);
	const char *scheme = tls ? "https" : "http";
	const char *local = !strcmp(endpoint.host, "0.0.0.0") ? "127.0.0.1"
			    : !strcmp(endpoint.host, "[::]")  ? "[::1]"
							      : endpoint.host;
	snprintf(ret->url, URL_SIZE, "%s://%s:%s", scheme, endpoint.host, endpoint.port);
	snprintf(ret->local_url, URL_SIZE, "%s://%s:%s", scheme, local, endpoint.port);
	ret->fd = TAKE_FD(fd);
	return NULL;
}
