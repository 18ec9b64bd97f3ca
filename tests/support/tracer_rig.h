/* A tracer of a test's own, set on tests/targets/native/witness.c. */
#pragma once

#include "base/util.h"
#include "support/target.h"
#include "tracer/tracer.h"
#include "walker/tracer_client.h"

#define RIG_BUDGET_NS (UINT64_C(20) * 1000 * 1000 * 1000)

struct rig {
	struct test_target target;
	uint64_t counters; /* their address in the witness */
	struct tracer_orders orders;

	pid_t tracer_pid;
	int supervisor;
	struct pause_tally pauses;
	struct tracer_client tracer;
};

/* `policy` is one of sandboxed.c's, and `argument` one of the witness's. Either may be NULL. */
void rig_start_target(struct rig *rig, const char *policy, const char *argument);

/* Forks a tracer that has the rig's orders. */
void rig_start_tracer(struct rig *rig);
/* Closes its sockets and gives its wait status. */
int rig_end_tracer(struct rig *rig);

/* Take an image or a copy, and fail the test if it shows no single instant. They leave the tracer running. */
struct error *rig_fork(struct rig *rig);
struct error *rig_copy(struct rig *rig);
struct error *rig_precopy(struct rig *rig);
/* Changes the orders from a fork to another method. */
void rig_order(struct rig *rig, enum capture_method method);
/* Skips the test, by name, on a kernel before 6.7. */
void rig_require_precopy(void);

/* One figure of the witness's status. */
uint64_t rig_status(struct rig *rig, const char *name);
/* Its children in this state, or in any for 0, as /proc shows them. */
size_t rig_count_children(const struct rig *rig, char state);
/* Every thread runs untraced and undamaged, and it has seen no child. */
void rig_assert_unharmed(struct rig *rig);

/* cmocka's setup and teardown. */
int rig_create(void **state);
int rig_destroy(void **state);
