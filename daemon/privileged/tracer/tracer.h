/*
 * The tracer: the only process that stops a target or injects into it. It serves one image or one copy.
 *
 * The supervisor gives it its orders, and the walker (walker/tracer_client.h) says when to act on them.
 * Neither has to live or answer for the target to be safe. A pause ends at the budget. An image is dropped by
 * its guard (guard.h), when either socket closes, or when the supervisor stops renewing its lease. And while
 * the tracer holds anything, a timer stands ready to kill it, which lets the target go.
 */
#pragma once

#include "model/capture.h"
#include "process/helper.h"
#include "process/status.h"
#include "tracer/guard.h"

#define TRACER_LEASE_MS 3000

struct tracer_orders {
	struct process_id target;
	struct process_identity identity; /* checked after every stop */
	uint32_t method;		  /* enum capture_method: the one that it may use */
	uint64_t budget_ns;		  /* for each pause */
	/*
	 * The room for a copy, and how much of it will be used: for a fork, that is of any loader heaps.
	 */
	uint64_t copy_capacity, copy_expected;
	struct guard_orders guard;
	uint32_t shared_path_length; /* how much of its cgroup's path is also ours; 0 if none is */
	bool dies_as_group;	     /* an OOM kill in its cgroup takes every process there */
};

/* Its descriptors are the supervisor's socket and the walker's. */
int tracer_main(void);

/* The whole life of that process, which must exit afterwards. Returns the exit status. */
int tracer_serve(int supervisor, int walker);

/* The supervisor's side. A renewal never blocks, and may be lost on a tracer that is busy or gone. */
struct error *tracer_give_orders(int socket, const struct tracer_orders *orders);
void tracer_renew_lease(int socket);
