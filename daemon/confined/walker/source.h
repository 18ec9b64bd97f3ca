#pragma once
/*
 * A way to the heap. Each is one file in walker/sources/, a row in heap_pass.c's table, and in the warden a
 * candidate of the plan and a row of the probe.
 */

#include "walker/heap_pass.h"

struct attempt {
	enum attempt_outcome outcome;
	struct error *error; /* the caller's; NULL only when done */
};

struct walker_source {
	bool charges_target; /* its memory counts against the target's limit */
	/* One try under `pass->plan`. Before ATTEMPT_NEXT_SOURCE it notes in `pass->needs` what is ruled out.
	 */
	struct attempt (*read)(struct heap_pass *pass);
	/* These two follow a try that is done. The first says what has no name, if anything. */
	void (*describe_gaps)(const struct heap_pass *pass, struct buffer *out);
	struct error *(*write)(struct heap_pass *pass, struct snapshot_writer *writer);
};

extern const struct walker_source precopy_source, fork_source, copy_source, events_source;

/* Notes the error's message as `*refusal`. If there was one already, nothing is left to try. */
struct attempt heap_pass_rule_out(struct heap_pass *pass, const char **refusal, struct error *error);
/* What an error of the heap reader's, or none, means for the attempt. */
struct attempt heap_pass_judge_reader(struct heap_pass *pass, struct error *error);
