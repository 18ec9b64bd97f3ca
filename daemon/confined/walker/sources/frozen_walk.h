#pragma once
/* What the sources share that stop the target between two GCs, and then walk its memory of that instant. */

#include "walker/source.h"

struct frozen_steps {
	/* Optional. Called before each stop, which is put off until it says that it is ready. */
	struct error *(*get_ready)(struct frozen_steps *steps, struct heap_pass *pass, bool *ret_ready);
	/* Ends the pause, and walks. `copy_fd` is the tracer's buffer, or -1. */
	struct error *(*walk)(struct heap_pass *pass, int copy_fd);
	/* Where to note that this source, unlike the others that stop the target, cannot work. */
	const char **refusal;
};

struct attempt frozen_walk(struct heap_pass *pass, struct frozen_steps *steps);
/* From the memory that is attached, whose /proc/PID/maps this is. */
struct error *frozen_read_layout(struct heap_pass *pass, int maps_fd);
/* Likewise, once `pass->memory` has its threads and mappings, which it then forgets. */
struct error *frozen_read_described_layout(struct heap_pass *pass);

/* After walking a copy: fails if that was dropped meanwhile, else with the walk's `error`, and checks the
 * names. */
struct error *frozen_confirm_copy(struct heap_pass *pass, struct error *error);

void frozen_describe_gaps(const struct heap_pass *pass, struct buffer *out);
struct error *frozen_write(struct heap_pass *pass, struct snapshot_writer *writer);
