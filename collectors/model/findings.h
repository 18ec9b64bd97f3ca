/* The diagnoses of a snapshot. They are worked out after its capture, and kept with it. */
#pragma once

#include "model/section.h"

/* These numbers are stored. */
enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL, SEVERITY_COUNT };

/* "info", "warning", "critical" */
extern const char *const severity_names[SEVERITY_COUNT];

/* The label of the evidence that gives the holder's path from a root. */
#define PATH_LABEL "Path"

struct evidence {
	const char *label;
	/* "text", or the unit of `number`: "bytes", "count", "percent", "seconds" or "bytes_per_second" */
	const char *unit;
	double number;
	const char *text;
	const char
		*link; /* the route beneath the snapshot that shows it, such as "types/t5/paths"; or NULL */
};

struct finding {
	const char *kind;
	uint32_t severity; /* enum severity */
	const char *title, *remedy;
	struct evidence *evidence;
	size_t evidence_count;
	/* The same in each snapshot of a target for as long as the cause lasts. Use finding_id(). */
	const char *id;
	int64_t since_ms; /* when the first of the snapshots in a row that have it was taken; 0 if unknown */
	int64_t seen_ms; /* if it was carried over a snapshot that could not tell, when it was last seen; else
			    0 */
};

/* Findings that were stored without an id go by their kind. */
static inline const char *finding_id(const struct finding *finding)
{
	return finding->id ?: finding->kind;
}

struct findings {
	struct finding *findings; /* the most important first */
	size_t finding_count;
	const char **notes; /* why some rules could not be applied */
	size_t note_count;
	uint32_t snapshots_wanted; /* how many more the rules about growth need */
	int64_t lull_since_ms; /* if a growth rests while the process is idle, the snapshot in which it last
				  rose; else 0 */
};

extern const struct section_type findings_section;

/* The objects at the end of one path from a root, so that later snapshots can tell where the heap grew. */
struct holding {
	uint64_t key; /* a hash of the names along the path */
	uint64_t count;
	uint64_t reached_bytes; /* theirs, and those of all objects whose path leads through them */
};

struct holdings {
	struct holding *holdings; /* by key */
	size_t holding_count;
	uint64_t floor_bytes; /* any path that is not listed reaches fewer */
	uint32_t key_version; /* keys of different versions do not compare */
};

extern const struct section_type holdings_section;
