/* A process's cgroups, version 1 or 2, as far as they are mounted where we can see them, and their limits. */
#pragma once

#include "base/cleanup.h"
#include "base/unknown.h"
#include "process/process.h"

struct cgroup {
	int version;	    /* 1, 2, or 0 when the process has no such cgroup that we can see */
	char path[4096];    /* its directory */
	size_t root_length; /* of the mount point, with which `path` begins */
	bool hidden;	    /* it is in a cgroup that we cannot see, so a limit may exist */
	bool borrowed;	    /* `path` leads through a mount of the process itself, which we do not trust */
};

/* Version 1 keeps each controller, such as "pids" or "cpu", in a hierarchy of its own. */
struct error *cgroup_locate_controller(const struct process *process, const char *controller,
				       struct cgroup *ret);
/* Its cgroup for memory. */
struct error *cgroup_locate(const struct process *process, struct cgroup *ret);
/* The same in two steps, for those who repeat it: a container host has thousands of mounts to read. */
struct error *cgroup_read_mounts(struct buffer *ret);
struct error *cgroup_locate_among(const struct process *process, const char *our_mounts, struct cgroup *ret);
/* The same from the text of /proc/PID/cgroup and of our own /proc/self/mountinfo. */
void cgroup_resolve(pid_t pid, const char *controller, const char *memberships, const char *mounts,
		    struct cgroup *ret);
/* How many levels of its memory cgroup the process can see through its own mounts. */
struct error *cgroup_count_levels_seen_by(const struct process *process, size_t *ret);

/* A cgroup or one above it. One that has been removed has no `fd`, and its files read as empty. */
struct cgroup_level {
	const struct cgroup *cgroup;
	size_t count;  /* 1 for the cgroup itself, 2 for its parent */
	size_t length; /* of its part of the cgroup's path */
	int fd;
};

bool cgroup_next_level(struct cgroup_level *level);
void cgroup_level_close(struct cgroup_level *level);
#define for_each_cgroup_level(level, of)                                                                     \
	for (_cleanup_(cgroup_level_close) struct cgroup_level level = { .cgroup = (of), .fd = -1 };         \
	     cgroup_next_level(&(level));)

extern const struct cgroup_files {
	const char *limit, *usage, *events;
	const char *active_file, *inactive_file, *anonymous, *page_cache, *shared; /* keys of memory.stat */
} cgroup_files_by_version[];

#define CGROUP_TEXT_SIZE 8192
/* Version 1 writes "no limit" as a number near 2^63. */
#define CGROUP_NO_LIMIT_FROM (UINT64_C(1) << 62)

/* A descriptor, or -1. cgroup_reread() gives its current text, at the cost of one system call. */
int cgroup_open_file(const struct cgroup_level *level, const char *name);
/* These give `text`, which is empty if the file cannot be read. */
const char *cgroup_reread(int fd, char text[CGROUP_TEXT_SIZE]);
const char *cgroup_read_text(const struct cgroup_level *level, const char *name, char text[CGROUP_TEXT_SIZE]);
/* UNKNOWN for "max", and for a file that cannot be read. */
uint64_t cgroup_read_number(const struct cgroup_level *level, const char *name);

/* The lesser of memory.max, past which the kernel kills, and memory.high, past which it throttles. */
uint64_t cgroup_level_limit(const struct cgroup_level *level);

/* Whatever cannot be read is UNKNOWN. */
void cgroup_read_memory(const struct cgroup *cgroup, struct container_memory *ret);

/* The file that counts OOM kills in this very cgroup, or -1. In version 2 it gives POLLPRI when it changes.
 */
int cgroup_open_events(const struct cgroup *cgroup);
/* UNKNOWN once the cgroup has been removed. */
uint64_t cgroup_read_oom_kills(int events);

/* What the runtime takes for its container's limit: the smallest that it can see, memory.high aside; or
 * UNKNOWN. */
struct error *cgroup_limit_seen_by_runtime(const struct process *process, const struct cgroup *cgroup,
					   const char *runtime_version, uint64_t *ret);

/* Whether the OOM kill of one of its processes takes all the others too: memory.oom.group. */
bool cgroup_kills_as_group(const struct cgroup *cgroup);

/* For the "pids" controller's cgroup: the least room under any level's limit, or UNKNOWN with none. */
uint64_t cgroup_spare_tasks(const struct cgroup *cgroup);

/* Its processes may together run for `quota_us` in each period. Both are UNKNOWN with no limit. */
struct cpu_quota {
	uint64_t quota_us, period_us;
};

/* For the "cpu" controller's cgroup: the tightest of any level. */
struct cpu_quota cgroup_read_cpu_quota(const struct cgroup *cgroup);
/* How many processors that keeps busy, rounded up; UNKNOWN with no limit. */
static inline uint64_t cpu_quota_processors(struct cpu_quota quota)
{
	return is_known(quota.quota_us) ? (quota.quota_us + quota.period_us - 1) / quota.period_us : UNKNOWN;
}

struct host_memory {
	uint64_t total_bytes;
	uint64_t available_bytes;
	uint64_t commit_room_bytes; /* under strict overcommit; otherwise UNKNOWN */
};

struct error *host_memory_read(struct host_memory *ret);

/* How much more a process can be charged before something is killed or throttled. Cheap enough to poll. */
struct headroom {
	uint64_t bytes;	       /* the lesser of the next two */
	uint64_t cgroup_bytes; /* the least of limit less working set, over every level; UNKNOWN with no limit
				*/
	uint64_t host_bytes;   /* MemAvailable */
	uint64_t commit_bytes; /* see struct host_memory; a fork must fit in it, touched or not */
	uint64_t limit_bytes;  /* of the level that gave cgroup_bytes */
};

/* For our own headroom, locate the cgroup of getpid(): a limit that we share is then counted too. */
struct error *cgroup_headroom(const struct cgroup *cgroup, struct headroom *ret);
