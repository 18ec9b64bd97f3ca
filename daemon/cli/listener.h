/* The listening socket, which is bound before privilege is given up. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define URL_SIZE 96

struct listener {
	int fd;
	char url[URL_SIZE];	  /* of the address that is bound */
	char local_url[URL_SIZE]; /* the same, but loopback for a wildcard: what a browser can open */
};

/* `address` is HOST:PORT, [IPV6]:PORT, :PORT for every interface, or PORT for loopback. */
struct error *listener_open(const char *address, bool tls, bool insecure_http, struct listener *ret);
