/*
 * The HTTP server: the REST API, /metrics and the dashboard. Each connection has a thread of its own, so a
 * request that waits for a capture or a long analysis holds up no other.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "api/token.h"

struct api;
struct error;
struct watch;

/* What SIGHUP replaces. All of it is copied. */
struct api_secrets {
	const char *tokens[TOKEN_KINDS];       /* as token_read() gave them */
	const char *tls_certificate, *tls_key; /* PEM; both NULL for plain HTTP */
};

/* Only `secrets` is copied: all else that this points to must outlive the server. */
struct api_options {
	struct watch *watch;
	struct notifier *notifier; /* may be NULL */
	int listen_fd; /* bound and listening; the server owns it once api_start() has succeeded */
	struct api_secrets secrets;
	const char *const *allowed_hosts; /* names that the Host header may carry, besides localhost */
	size_t allowed_host_count;
	bool link_only;		   /* `heapwatch open`: the link that it prints is the only way in */
	const char *token_command; /* for the sign-in page. May be NULL */
	const char *external_url;  /* where users reach the dashboard, for links; its host is allowed. May be
				      NULL */
	const char *version;
	const char *hostname;
	bool observe_only;
};

struct error *api_start(const struct api_options *options, struct api **ret);
/* Takes new tokens and a new certificate. On failure the old ones stay. TLS cannot be switched on or off. */
struct error *api_reload(struct api *api, const struct api_secrets *secrets);
/* Waits for the requests under way, so call watch_stop() first. Accepts NULL. */
void api_destroy(struct api *api);
