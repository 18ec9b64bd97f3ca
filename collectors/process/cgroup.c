#include "process/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/record.h"
#include "base/unknown.h"
#include "base/util.h"
#include "process/scan.h"

/* Version 1 writes "no limit" as a number near 2^63. */
#define NO_LIMIT_FROM (UINT64_C(1) << 62)
#define TEXT_SIZE 8192

static const struct cgroup_files {
	const char *limit, *usage, *events;
	const char *active_file, *inactive_file, *anonymous, *page_cache, *shared; /* keys of memory.stat */
} files_by_version[] = {
	[1] = { "memory.limit_in_bytes", "memory.usage_in_bytes", "memory.oom_control", "total_active_file ",
		"total_inactive_file ", "total_rss ", "total_cache ", "total_shmem " },
	[2] = { "memory.max", "memory.current", "memory.events", "active_file ", "inactive_file ", "anon ",
		"file ", "shmem " },
};

static bool lists_memory(const char *list, size_t length)
{
	for (const char *item = list, *end = list + length; item < end;) {
		const char *comma = memchr(item, ',', (size_t)(end - item)) ?: end;

		if (comma - item == 6 && !memcmp(item, "memory", 6))
			return true;
		item = comma + 1;
	}
	return false;
}

/* Lines are "id:controllers:path". On a hybrid host the memory controller is in version 1. */
static int find_membership(const char *memberships, char *path, size_t size)
{
	int version = 0;

	for (const char *line = memberships; *line && version != 1; line = scan_next_line(line)) {
		const char *end = strchrnul(line, '\n'), *first = memchr(line, ':', (size_t)(end - line));
		const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;

		if (!second || (size_t)(end - second) > size)
			continue;
		if (second > first + 1 && !lists_memory(first + 1, (size_t)(second - first - 1)))
			continue;
		version = second == first + 1 ? 2 : 1;
		snprintf(path, size, "%.*s", (int)(end - second - 1), second + 1);
	}
	return version;
}

/* The part of `path` below `root`, or NULL. */
static const char *path_below(const char *path, const char *root)
{
	if (strcmp(root, "/") != 0 && !scan_literal(&path, root))
		return NULL;
	if ((*path && *path != '/') || !strcmp(path, "/..") || !strncmp(path, "/../", 4))
		return NULL;
	return strcmp(path, "/") == 0 ? "" : path;
}

static void resolve_under(const char *prefix, const char *memberships, const char *mounts, struct cgroup *ret)
{
	char path[sizeof(ret->path)];
	int version = find_membership(memberships, path, sizeof(path));
	size_t shortest_root = SIZE_MAX;
	struct mount_entry mount;

	*ret = (struct cgroup){ .hidden = version != 0, .borrowed = *prefix != '\0' };
	while (version && scan_mount(&mounts, &mount)) {
		const char *below = path_below(path, mount.root);

		if (!below || strcmp(mount.type, version == 2 ? "cgroup2" : "cgroup") != 0 ||
		    (version == 1 && !lists_memory(mount.options, strlen(mount.options))))
			continue;
		/* The mount nearest to the root shows the most ancestors. */
		size_t root_length = strlen(prefix) + strlen(mount.point);
		if (strlen(mount.root) > shortest_root || root_length + strlen(below) >= sizeof(ret->path))
			continue;
		stpcpy(stpcpy(stpcpy(ret->path, prefix), mount.point), below);
		shortest_root = strlen(mount.root);
		ret->version = version;
		ret->root_length = root_length;
		ret->hidden = false;
	}
}

void cgroup_resolve(const char *memberships, const char *mounts, struct cgroup *ret)
{
	resolve_under("", memberships, mounts, ret);
}

struct error *cgroup_read_mounts(struct buffer *ret)
{
	_cleanup_buffer_ struct buffer all = { 0 };

	TRY(io_read_file(AT_FDCWD, "/proc/self/mountinfo", (size_t)64 << 20, &all));
	buffer_deinit(ret);
	for (const char *line = buffer_text(&all), *next; *line; line = next) {
		next = scan_next_line(line);
		if (memmem(line, (size_t)(next - line), " - cgroup", strlen(" - cgroup")))
			buffer_append(ret, line, (size_t)(next - line));
	}
	return buffer_check(ret);
}

struct error *cgroup_locate_among(const struct process *process, const char *our_mounts, struct cgroup *ret)
{
	_cleanup_buffer_ struct buffer memberships = { 0 };
	_cleanup_error_ struct error *error = process_read_entry(process, "cgroup", &memberships);

	*ret = (struct cgroup){ 0 };
	if (error) /* ENOENT of a live process: a kernel without cgroups */
		return error->errnum == ENOENT ? NULL : TAKE_PTR(error);
	cgroup_resolve(buffer_text(&memberships), our_mounts, ret);
	if (!ret->hidden)
		return NULL;

	/* From one container, another's cgroup can be seen only where that one has mounted it. */
	_cleanup_buffer_ struct buffer mounts = { 0 };
	char prefix[48];
	snprintf(prefix, sizeof(prefix), "/proc/%d/root", process->pid);
	TRY(process_read_entry(process, "mountinfo", &mounts));
	resolve_under(prefix, buffer_text(&memberships), buffer_text(&mounts), ret);
	return NULL;
}

struct error *cgroup_locate(const struct process *process, struct cgroup *ret)
{
	_cleanup_buffer_ struct buffer mounts = { 0 };

	TRY(cgroup_read_mounts(&mounts));
	return cgroup_locate_among(process, buffer_text(&mounts), ret);
}

static int open_level(const struct cgroup *cgroup, size_t length)
{
	char path[sizeof(cgroup->path)];
	struct statfs filesystem;

	snprintf(path, sizeof(path), "%.*s", (int)length, cgroup->path);
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || !cgroup->borrowed)
		return fd;
	if (fstatfs(fd, &filesystem) == 0 &&
	    (filesystem.f_type == CGROUP_SUPER_MAGIC || filesystem.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* Gives `text`, which is empty if the file cannot be read. */
static const char *read_text(int directory, const char *name, bool untrusted, char text[TEXT_SIZE])
{
	/* Whoever controls a mount could have put a device or a FIFO over the file. */
	struct open_how how = { .flags = O_RDONLY | O_CLOEXEC,
				.resolve = RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS };
	_cleanup_close_ int fd = untrusted ? (int)syscall(SYS_openat2, directory, name, &how, sizeof(how))
					   : openat(directory, name, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, TEXT_SIZE - 1);

	text[size > 0 ? size : 0] = '\0';
	return text;
}

static uint64_t read_number(int directory, const char *name, bool untrusted)
{
	char text[TEXT_SIZE];
	const char *at = read_text(directory, name, untrusted, text);
	uint64_t value;

	return scan_decimal(&at, &value) && value < NO_LIMIT_FROM ? value : UNKNOWN;
}

static void read_usage(const struct cgroup *cgroup, int level, const char *stat, struct container_memory *ret)
{
	const struct cgroup_files *files = &files_by_version[cgroup->version];
	uint64_t usage = read_number(level, files->usage, cgroup->borrowed);
	uint64_t inactive = scan_number_field(stat, files->inactive_file, 1);

	ret->usage_bytes = usage;
	ret->working_set_bytes =
		usage == UNKNOWN || inactive == UNKNOWN ? UNKNOWN : subtract_or_zero(usage, inactive);
	ret->anonymous_bytes = scan_number_field(stat, files->anonymous, 1);
	ret->page_cache_bytes = scan_number_field(stat, files->page_cache, 1);
	ret->shared_bytes = scan_number_field(stat, files->shared, 1);
	ret->kernel_bytes = cgroup->version == 1
				    ? read_number(level, "memory.kmem.usage_in_bytes", cgroup->borrowed)
				    : known_sum(scan_number_field(stat, "kernel ", 1),
						known_or(scan_number_field(stat, "sock ", 1), 0));
	ret->reclaimable_bytes = known_sum(inactive, scan_number_field(stat, files->active_file, 1));
	ret->swap_bytes = cgroup->version == 1 ? scan_number_field(stat, "total_swap ", 1)
					       : read_number(level, "memory.swap.current", cgroup->borrowed);
	/* Before Linux 5.18, version 2 has no total for the kernel. */
	if (ret->kernel_bytes == UNKNOWN && usage != UNKNOWN && ret->anonymous_bytes != UNKNOWN &&
	    ret->page_cache_bytes != UNKNOWN)
		ret->kernel_bytes = subtract_or_zero(usage, ret->anonymous_bytes + ret->page_cache_bytes);
}

/* UNKNOWN, which is the greatest number, with no limit. A limit whose usage is unknown leaves no room. */
static uint64_t room_in(const struct container_memory *memory)
{
	return memory->limit_bytes == UNKNOWN
		       ? UNKNOWN
		       : subtract_or_zero(memory->limit_bytes, memory->working_set_bytes);
}

/* Replaces `best` if this level has less room, or is the first that has figures. */
static void consider_level(const struct cgroup *cgroup, size_t length, struct container_memory *best)
{
	const struct cgroup_files *files = &files_by_version[cgroup->version];
	_cleanup_close_ int level = open_level(cgroup, length);
	struct container_memory memory = *best;
	char text[TEXT_SIZE];

	if (level < 0)
		return;
	bool first = best->usage_bytes == UNKNOWN;
	bool top_of_version_1 = cgroup->version == 1 && length == cgroup->root_length;
	memory.limit_bytes = read_number(level, files->limit, cgroup->borrowed);
	if (first)
		best->oom_kills = memory.oom_kills = scan_number_field(
			read_text(level, files->events, cgroup->borrowed, text), "oom_kill ", 1);
	/*
	 * Reading memory.stat makes the kernel add up every cgroup below, so leave it where it cannot matter.
	 */
	if (!first && memory.limit_bytes == UNKNOWN)
		return;
	read_text(level, "memory.stat", cgroup->borrowed, text);
	if (top_of_version_1) {
		/* This counts the ancestors that a container cannot see. */
		uint64_t above = scan_number_field(text, "hierarchical_memory_limit ", 1);

		if (above < NO_LIMIT_FROM && above < memory.limit_bytes)
			memory.limit_bytes = above;
	}
	read_usage(cgroup, level, text, &memory);
	if (first || room_in(&memory) < room_in(best))
		*best = memory;
}

void cgroup_read_memory(const struct cgroup *cgroup, struct container_memory *ret)
{
	record_init_unknown(&container_memory_type, ret);
	if (!cgroup->version)
		return;
	for (size_t length = strlen(cgroup->path);;) {
		consider_level(cgroup, length, ret);
		if (length <= cgroup->root_length)
			return;
		while (--length > cgroup->root_length && cgroup->path[length] != '/')
			;
	}
}

struct error *host_memory_read(struct host_memory *ret)
{
	char text[TEXT_SIZE];

	read_text(AT_FDCWD, "/proc/meminfo", false, text);
	*ret = (struct host_memory){
		.total_bytes = scan_number_field(text, "MemTotal:", 1024),
		.available_bytes = scan_number_field(text, "MemAvailable:", 1024),
		.commit_room_bytes = UNKNOWN,
	};
	if (ret->total_bytes == UNKNOWN || ret->available_bytes == UNKNOWN)
		return error_new(ERROR_OTHER, "/proc/meminfo does not say how much memory the host has left");
	if (read_number(AT_FDCWD, "/proc/sys/vm/overcommit_memory", false) == 2)
		ret->commit_room_bytes = subtract_or_zero(scan_number_field(text, "CommitLimit:", 1024),
							  scan_number_field(text, "Committed_AS:", 1024));
	return NULL;
}

struct error *cgroup_headroom(const struct cgroup *cgroup, struct headroom *ret)
{
	struct container_memory container;
	struct host_memory host;

	TRY(host_memory_read(&host));
	cgroup_read_memory(cgroup, &container);
	uint64_t room = room_in(&container);
	*ret = (struct headroom){
		.bytes = room < host.available_bytes ? room : host.available_bytes,
		.cgroup_bytes = room,
		.host_bytes = host.available_bytes,
		.commit_bytes = host.commit_room_bytes,
		.limit_bytes = container.limit_bytes,
	};
	return NULL;
}
