/* How a snapshot was taken, of what, and what it lacks. Every snapshot has this section. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/process.h"

struct section_type;

/* These values are stored. */
enum capture_method {
	CAPTURE_AUTO, /* in a request only */
	CAPTURE_FORK,
	CAPTURE_COPY,
	CAPTURE_EVENTS,
	CAPTURE_NONE, /* the heap was not read */
	CAPTURE_CORE, /* these two were read from a file */
	CAPTURE_GCDUMP,
	CAPTURE_PRECOPY,
	CAPTURE_METHOD_COUNT
};

enum capture_part_state {
	PART_COMPLETE,
	PART_PARTIAL,
	PART_MISSING,
	PART_NOT_APPLICABLE, /* such as the heap of a process that is not .NET */
};

/* Settings that make a process keep less memory. These numbers are stored. */
enum tuning {
	TUNED_CONSERVE_MEMORY = 1,
	TUNED_GEN0_SIZE = 2,
	TUNED_DYNAMIC_ADAPTATION = 4,
	TUNED_MALLOC_ARENAS = 8,
	TUNED_MALLOC_TRIM = 16,
};

struct capture_part {
	const char *name;   /* "regions" or "heap" */
	uint32_t state;	    /* enum capture_part_state */
	const char *reason; /* what is lacking and what to do about it; NULL when complete */
};

struct capture {
	struct process_description process;
	int64_t taken_at_ms; /* since the Unix epoch */
	/* Our CLOCK_MONOTONIC while every thread stood still for the heap that was read, or UNKNOWN. */
	uint64_t frozen_at_ns;
	uint32_t method;	   /* enum capture_method */
	const char *method_reason; /* why not a cheaper one, when the choice was ours; else NULL */
	uint64_t pause_ns;	   /* the longest stop; 0 if the target was never stopped */
	uint64_t total_pause_ns;   /* with the short stops that found a GC under way */
	uint32_t pause_count;
	bool observed_only;	     /* the settings forbade reading the heap */
	uint64_t estimated_pause_ns; /* or UNKNOWN */
	uint64_t duration_ns;
	bool had_values; /* they were kept, in memory and for a while */
	uint32_t tuning; /* those of enum tuning that are known to be on */
	struct capture_part *parts;
	size_t part_count;
};

extern const struct section_type capture_section;

/* "auto", "fork", "copy", "events", "none", "core", "gcdump" or "precopy". */
const char *capture_method_name(enum capture_method method);
/* Whether a request may name it. */
bool capture_method_can_be_asked(enum capture_method method);
/* Accepts the names of those, in any case. */
bool capture_method_parse(const char *name, enum capture_method *ret);

/* "complete", "partial", "missing" or "not_applicable". */
const char *capture_part_state_name(enum capture_part_state state);

/* NULL if there is no such part. */
const struct capture_part *capture_find_part(const struct capture *capture, const char *name);
/* No part is partial or missing. */
bool capture_is_complete(const struct capture *capture);
