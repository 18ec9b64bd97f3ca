/*
 * Routes. Each registers itself from its resource's file:
 *
 *	static const struct route modules_route = {
 *		.method = "GET", .path = "/api/v1/snapshots/{snapshot}/modules",
 *		.parameters = "baseline " LIST_PARAMETERS, .handle = list_modules,
 *	};
 *	ROUTE(modules_route);
 *
 * Before the handler runs, the token has been checked, unknown parameters and body fields have been refused,
 * and {target}, {snapshot} and `baseline=` have been resolved. A path below /api/v1/snapshots/{snapshot} is
 * also served under /api/v1/targets/{target}/snapshots/latest, previous and first.
 */
#pragma once

#include "api/reply.h"
#include "api/request.h"
#include "api/value.h"
#include "base/registry.h"

enum route_access {
	ACCESS_DATA,	/* the admin token, or the read token for GET */
	ACCESS_VALUES,	/* the values token alone */
	ACCESS_METRICS, /* any token */
	ACCESS_PUBLIC,
};

struct route {
	const char *method; /* GET serves HEAD too */
	const char *path;
	const char *parameters; /* the query parameters that it takes, separated by spaces */
	const char *fields;	/* likewise the members of its JSON body */
	enum route_access access;
	bool compares_no_heap; /* so baseline=first and previous need not pass over snapshots without one */
	/*
	 * Calls one of the reply functions, or returns an error, which becomes a problem document. It may
	 * block for as long as it needs. With neither, the answer is 204.
	 */
	struct error *(*handle)(struct request *request);
	/* For a body that is a file: gives the descriptor to write it to, and the limit on its size. */
	struct error *(*open_upload)(struct request *request, int *fd, uint64_t *max_bytes);
};

REGISTRY(routes, struct route);
#define ROUTE(name) REGISTER(routes, name)
