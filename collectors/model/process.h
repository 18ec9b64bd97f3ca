/*
 * What is known of a process without looking into its memory. Strings are valid UTF-8, and NULL when unknown.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct record_type;

/* One run of a process within one boot. A reused pid has another start time. */
struct process_id {
	uint32_t pid;
	uint64_t start_ticks; /* clock ticks after boot; as an argument, 0 for whoever has the pid now */
};

struct process_ids {
	struct process_id *ids;
	size_t count;
};

enum process_kind {
	PROCESS_NATIVE,	     /* not .NET, or its runtime has not loaded yet */
	PROCESS_CORECLR,     /* maps libcoreclr.so: framework-dependent or self-contained */
	PROCESS_SINGLE_FILE, /* the runtime is linked into the executable */
	PROCESS_NATIVE_AOT,
	PROCESS_KIND_COUNT,
};

struct container_identity {
	const char *id; /* 64 hex digits; NULL outside a container */
	const char *name;
	const char *pod;
	const char *pod_uid;
	const char *namespace;
};

/*
 * The names are sampling, container_limit, regions, heap_precopy, heap_fork, heap_copy, heap_events,
 * gc_events, force_gc, recordings, page_map.
 */
struct capability {
	const char *name;
	bool available;
	const char *reason; /* why not; may also qualify one that is available */
	const char *remedy;
};

struct process_description {
	struct process_id id;
	const char *boot_id;
	int64_t started_at_ms; /* since the Unix epoch */
	uint64_t age_ms;       /* unaffected by a clock that jumps */
	uint64_t cpu_ns;       /* the processor time that all its threads have used so far, or UNKNOWN */
	uint64_t program_id;   /* changes when the process calls exec */
	uint32_t parent_pid;
	uint32_t inner_pid; /* in its own pid namespace */
	uint32_t uid;
	const char *user;
	const char *name; /* the entry assembly, else the executable; never NULL */
	const char *executable;
	uint32_t kind;		     /* enum process_kind */
	const char *runtime_version; /* such as "10.0.1" */
	bool ignored;		     /* HEAPWATCH_IGNORE=1 is in its environment */
	bool from_run;		     /* it is the program of `heapwatch run`, or descends from it */
	uint64_t resident_bytes;
	struct container_identity container;
	struct capability *capabilities;
	size_t capability_count;
};

/*
 * The memory cgroup with the least room left, among the process's own and those above it. When none has a
 * limit, the figures are those of its own and the limit is UNKNOWN. Any figure may be UNKNOWN.
 */
struct container_memory {
	uint64_t limit_bytes;
	uint64_t usage_bytes;
	uint64_t working_set_bytes; /* usage less inactive file cache */
	uint64_t anonymous_bytes;
	uint64_t page_cache_bytes; /* shared memory included */
	uint64_t shared_bytes;	   /* tmpfs and shared memory, which cannot be reclaimed without swap */
	uint64_t kernel_bytes;
	uint64_t reclaimable_bytes; /* file cache, active or not */
	uint64_t swap_bytes;
	uint64_t oom_kills; /* in the process's own cgroup, since that was created */
};

/* The figures that cost microseconds and stop nothing. Any may be UNKNOWN. */
struct process_sample {
	uint64_t program_id;
	uint64_t resident_bytes;
	uint64_t anonymous_bytes;
	uint64_t swap_bytes;
	struct container_memory container;
};

enum process_end_reason {
	PROCESS_END_UNKNOWN,
	PROCESS_END_EXITED,   /* `code` is its exit status */
	PROCESS_END_SIGNALED, /* `code` is the signal */
	PROCESS_END_OOM_KILLED,
};

struct process_end {
	bool ended;
	uint32_t reason; /* enum process_end_reason */
	uint32_t code;
};

/* From a status as waitpid gives it. */
struct process_end process_end_from_status(int status);

extern const struct record_type process_id_type;
extern const struct record_type process_ids_type;
extern const struct record_type container_identity_type;
extern const struct record_type capability_type;
extern const struct record_type process_description_type;
extern const struct record_type container_memory_type;
extern const struct record_type process_sample_type;
extern const struct record_type process_end_type;
