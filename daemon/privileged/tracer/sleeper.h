/* Borrowing one sleeping thread of the target for a moment, to make system calls in, while the others run. */
#pragma once

#include "process/status.h"
#include "tracer/inject.h"

struct sleeper_terms {
	const struct injector *injector;
	const struct process_identity *identity;
	uint64_t budget_ns, grace_ns;
};

typedef struct error *sleeper_use(const struct injector *injector, struct tracee *thread, void *context);

/* Calls `use` once. It arms the deadline, and leaves that disarmed unless it fails. */
struct error *sleeper_borrow(const struct sleeper_terms *terms, sleeper_use *use, void *context);
