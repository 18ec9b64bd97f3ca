/*
 * What a rule works with. Each is one file in rules/, and docs/findings.md states its thresholds.
 * Running out of memory is remembered in the examination, so a rule has no errors to handle.
 */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/owners.h"
#include "base/text.h"
#include "base/units.h"

enum { MAX_FINDINGS = 32, MAX_EVIDENCE = 10, MAX_GROWTHS = 16, MAX_EXPLAINED = 64 };

struct draft {
	struct finding finding;
	struct evidence evidence[MAX_EVIDENCE];
	uint64_t bytes;	       /* at stake, which orders findings of one severity */
	int64_t lull_since_ms; /* its trend's */
	bool names_cause;      /* it says who holds the memory, so it comes before symptoms */
	bool may_pass;	       /* it may be work in flight: see hold_back_passing() */
};

/* A figure's rise over successive snapshots. */
struct trend {
	size_t snapshots, first; /* how many, and the index of the earliest */
	uint64_t gain;
	uint64_t largest_fall; /* from any of the snapshots to a later one, before the rise */
	double seconds;
	bool stepwise;	       /* it rises now and then, as an array that doubles, and did not this time */
	int64_t lull_since_ms; /* it last rose then, and the process has hardly worked since; or 0 */
};

/* One place where the heap keeps growing. */
struct growth {
	const struct path_group *group;	  /* the first on its path whose objects multiply, or else swell */
	const struct path_group *subject; /* that, or what it wraps if it is a collection's own node */
	struct trend trend;		  /* of the bytes reached through `group` */
	uint64_t held_bytes;		  /* those bytes now, with those of the groups that share its key */
	uint64_t held_objects;		  /* likewise, of `group` */
	uint64_t objects;		  /* that `subject` gained */
	uint64_t key;
	bool may_pass; /* as in struct draft */
};

struct examination {
	const struct findings_input *input;
	const struct examined *now;
	const struct examined *previous; /* or NULL */
	struct heap_view view;		 /* for the rules that need the graph */
	struct arena *arena;
	bool failed;
	struct draft drafts[MAX_FINDINGS + 1]; /* the last takes what does not fit */
	size_t draft_count;
	struct growth growths[MAX_GROWTHS]; /* largest first */
	size_t growth_count;
	const struct path_group *explained[MAX_EXPLAINED];
	size_t explained_count;
};

typedef void rule(struct examination *exam);

rule dynamic_assembly_leak, stuck_load_context, finalizer_backlog, pool_retention, event_handler_leak,
	timer_leak, cancellation_leak, growing_type, duplicate_strings, dominant_holder, loh_fragmentation,
	pinning, unmanaged_leak, malloc_retention, gc_retention, page_cache, near_limit, heap_unreadable,
	resource_leak, unexplained_resources, memory_growth, gc_pressure;

/* --- findings.c: writing findings. */

/* Never NULL. */
PRINTF_LIKE(2, 3) const char *phrase(struct examination *exam, const char *format, ...);
struct draft *report(struct examination *exam, const char *kind, enum severity severity, uint64_t bytes,
		     const char *title, const char *remedy);
/* Likewise, for a finding that names who holds the memory. */
struct draft *report_cause(struct examination *exam, const char *kind, enum severity severity, uint64_t bytes,
			   const char *title, const char *remedy);
/* Whether the snapshot before had a warning with this id. */
bool was_warned_of(const struct examination *exam, const char *id);
bool was_reported(const struct examination *exam, const char *kind);

/* An UNKNOWN figure, or a NULL text, adds nothing. */
void show_bytes(struct draft *draft, const char *label, uint64_t bytes, const char *link);
void show_count(struct draft *draft, const char *label, uint64_t count, const char *link);
void show_share(struct draft *draft, const char *label, uint64_t part, uint64_t whole, const char *link);
void show_number(struct draft *draft, const char *label, double number, const char *unit, const char *link);
void show_text(struct draft *draft, const char *label, const char *text, const char *link);
/* The snapshot's enum tuning. */
uint32_t tuning_of(const struct examination *exam);
const char *link_to_type(struct examination *exam, uint32_t type);
const char *link_to_object(struct examination *exam, uint32_t object);

/* --- trend.c */

/*
 * Whether a figure, one for each snapshot and UNKNOWN where it lacks one, keeps rising and has gained this
 * much.
 */
bool trend_find(const struct findings_input *input, const uint64_t *figures, uint64_t least_gain,
		struct trend *ret);
/* Whether a rise of live objects is no more than the figure itself, or the live heap, is known to swing. */
bool trend_is_within_noise(const struct findings_input *input, const struct trend *trend);
/* Adds the gain and its rate. */
void show_trend(struct draft *draft, const struct trend *trend, const char *link);

/* --- continuity.c: findings from one snapshot to the next. */

/* Where the objects could not be examined, or not be compared with earlier ones, repeats what was last found
 * in them. */
void carry_findings(struct examination *exam);
/* Sets each finding's beginning. */
void date_findings(struct examination *exam);
/* Makes a warning that may pass an `info`, until it has lasted through the recent snapshots. Needs the dates.
 */
void hold_back_passing(struct examination *exam);

/* --- holdings.c */

/* A group of fewer objects is a service, and no collection's content. */
enum { HOLDINGS_KEY_VERSION = 2, LEAST_NEW_OBJECTS = 10 };

/* One for each path group. Several groups may have the same. */
struct error *holdings_make_keys(const struct graph *graph, const struct types *types,
				 const struct paths *paths, struct arena *arena, uint64_t **ret);
/* The same in every run. */
uint32_t holdings_hash_text(const char *text);
/* Zeros if it is not listed. */
struct holding holding_in(const struct holdings *holdings, uint64_t key);

/* --- idioms.c */

struct ownership {
	const char *owner; /* follows "held by" */
	const char *remedy;
	bool is_idiom;
	bool is_bounded; /* it is still filling, and will stop at a size that does no harm */
};

/* Who holds a growth and what to do, as a .NET developer would read its path. */
struct ownership ownership_of(struct examination *exam, const struct growth *growth);

/* --- allocating_line.c */

struct allocating_line {
	const char *name; /* "Cache.cs:41", or the function where no line is known; NULL if nothing was
			     recorded */
	const char *link;
};

/* The line that allocated most of the recorded objects in and beneath a group. */
struct allocating_line line_of_group(struct examination *exam, const struct path_group *group);
/* Likewise, of all that was allocated in objects of this size or more. */
struct allocating_line line_of_most_allocation(struct examination *exam, uint64_t least_object_bytes);

/* --- growth.c */

void growths_find(struct examination *exam);
/* How many more snapshots it takes to tell a growth. */
size_t snapshots_wanted(const struct findings_input *input);
/* Goes through the growths that no rule has explained yet. */
#define for_each_open_growth(item, exam)                                                                     \
	for (const struct growth *(item) = (exam)->growths; (item) < (exam)->growths + (exam)->growth_count; \
	     (item)++)                                                                                       \
		if (!is_explained(exam, (item)->group))
/* Reports a growth with its usual evidence, and marks it explained. */
struct draft *report_growth(struct examination *exam, const char *kind, const struct growth *growth,
			    const char *title, const char *remedy);

/* --- holders.c: reading paths. These need the graph. */

const char *group_type_name(const struct examination *exam, const struct path_group *group);
/* For people: see type_label(). */
const char *group_label(const struct examination *exam, const struct path_group *group);
/* The first step on a group's path, itself included, whose type's name matches a glob; or NULL. */
const struct path_group *step_of_type(const struct examination *exam, const struct path_group *group,
				      const char *pattern);
/* The child that reaches most, or NULL. */
const struct path_group *largest_child(const struct examination *exam, const struct path_group *group);
/*
 * The group beneath that reaches most and is of the application's own type; else the largest child, or NULL.
 */
const struct path_group *own_descendant(const struct examination *exam, const struct path_group *group);

/* "Shop.Bus.ReadLoop" for the box of that async method's state machine; NULL for any other type. */
const char *async_method_of(struct examination *exam, const struct path_group *group);

/* "static Shop.Cache.orders", "a strong handle"... for the root that refers to a group. */
const char *root_phrase(struct examination *exam, const struct path_group *top);
/* If that root is a stack, the innermost of the application's methods on it; else NULL. */
const char *method_with_local(struct examination *exam, const struct path_group *top);

/* The field or root that a programmer would look at to learn why a group is alive. */
struct holder {
	const char *name;	       /* "static Shop.Cache.orders", "Shop.Session.history"... */
	const struct path_group *held; /* the step that it refers to */
	bool own;		       /* it is the application's */
};
struct holder holder_of(struct examination *exam, const struct path_group *group);
/* The same for the very field that refers to the group, whoever's it is. */
const char *referrer_of(struct examination *exam, const struct path_group *group);

/* One cause gives one finding: later rules leave alone what lies above or beneath an explained group. */
void mark_explained(struct examination *exam, const struct path_group *group);
bool is_explained(const struct examination *exam, const struct path_group *group);
bool lies_beneath(const struct examination *exam, const struct path_group *group,
		  const struct path_group *above);
