/* The memory controller, version 1 or 2, as far as it is mounted where we can see it. */
#pragma once

#include "process/process.h"

struct cgroup {
	int version;	    /* 1, 2, or 0 when the process has no memory cgroup that we can see */
	char path[4096];    /* its directory */
	size_t root_length; /* of the mount point, with which `path` begins */
	bool hidden;	    /* it is in a memory cgroup that we cannot see, so a limit may exist */
	bool borrowed;	    /* `path` leads through a mount of the process itself, which we do not trust */
};

struct error *cgroup_locate(const struct process *process, struct cgroup *ret);
/* The same in two steps, for those who repeat it: a container host has thousands of mounts to read. */
struct error *cgroup_read_mounts(struct buffer *ret);
struct error *cgroup_locate_among(const struct process *process, const char *our_mounts, struct cgroup *ret);
/* The same from the text of /proc/PID/cgroup and of our own /proc/self/mountinfo. */
void cgroup_resolve(const char *memberships, const char *mounts, struct cgroup *ret);

/* Whatever cannot be read is UNKNOWN. */
void cgroup_read_memory(const struct cgroup *cgroup, struct container_memory *ret);

struct host_memory {
	uint64_t total_bytes;
	uint64_t available_bytes;
	uint64_t commit_room_bytes; /* under strict overcommit; otherwise UNKNOWN */
};

struct error *host_memory_read(struct host_memory *ret);

/* How much more a process can be charged before something is killed. Cheap enough to poll. */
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
