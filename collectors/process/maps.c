#include "process/maps.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/text.h"
#include "base/util.h"
#include "process/scan.h"

/* A million mappings, which is what distributions now allow, at the size of an smaps entry. */
#define MAPS_MAX_BYTES ((size_t)1 << 30)

static const struct {
	const char *key;
	size_t offset;
} usage_fields[] = {
	{ "Rss:", offsetof(struct mapping, resident_bytes) },
	{ "Pss:", offsetof(struct mapping, proportional_bytes) },
	{ "Anonymous:", offsetof(struct mapping, anonymous_bytes) },
	{ "Swap:", offsetof(struct mapping, swap_bytes) },
	{ "Shared_Clean:", offsetof(struct mapping, shared_clean_bytes) },
	{ "Shared_Dirty:", offsetof(struct mapping, shared_dirty_bytes) },
	{ "Private_Clean:", offsetof(struct mapping, private_clean_bytes) },
	{ "Private_Dirty:", offsetof(struct mapping, private_dirty_bytes) },
	{ "LazyFree:", offsetof(struct mapping, lazily_freed_bytes) },
	{ "Shared_Hugetlb:", offsetof(struct mapping, hugetlb_bytes) },
	{ "Private_Hugetlb:", offsetof(struct mapping, hugetlb_bytes) },
};

static const struct {
	const char *letters;
	unsigned flag;
} vm_flags[] = {
	{ " dc", MAPPING_DONT_FORK }, { " wf", MAPPING_WIPE_ON_FORK }, { " io", MAPPING_IO },
	{ " pf", MAPPING_PFN },	      { " ht", MAPPING_HUGETLB },      { " dd", MAPPING_DONT_DUMP },
};

/* The one character that the kernel escapes in a path. */
static void restore_newlines(char *path)
{
	while ((path = strstr(path, "\\012"))) {
		*path++ = '\n';
		memmove(path, path + 3, strlen(path + 3) + 1);
	}
}

/* "start-end perms offset major:minor inode   path" */
static bool parse_range(char *line, struct mapping *ret)
{
	const char *at = line;
	uint64_t major, minor;

	*ret = (struct mapping){ 0 };
	if (!scan_hex(&at, &ret->start) || !scan_literal(&at, "-") || !scan_hex(&at, &ret->end) ||
	    !scan_literal(&at, " ") || strnlen(at, 4) < 4 || ret->end <= ret->start)
		return false;
	ret->readable = at[0] == 'r';
	ret->writable = at[1] == 'w';
	ret->executable = at[2] == 'x';
	ret->shared = at[3] == 's';
	at += 4;
	if (!scan_hex(&at, &ret->offset) || !scan_hex(&at, &major) || !scan_literal(&at, ":") ||
	    !scan_hex(&at, &minor) || !scan_decimal(&at, &ret->inode))
		return false;
	ret->device = makedev((unsigned)major, (unsigned)minor);

	char *path = line + (at - line) + strspn(at, " ");
	ret->deleted = scan_cut_deleted(path);
	restore_newlines(path);
	ret->path = path;
	return true;
}

static bool parse_detail(const char *line, struct mapping *mapping)
{
	if (scan_literal(&line, "VmFlags:")) {
		for (size_t i = 0; i < ARRAY_SIZE(vm_flags); i++)
			if (strstr(line, vm_flags[i].letters))
				mapping->flags |= vm_flags[i].flag;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(usage_fields); i++) {
		uint64_t *field = (uint64_t *)((char *)mapping + usage_fields[i].offset), bytes;

		if (*line == *usage_fields[i].key && scan_literal(&line, usage_fields[i].key))
			return scan_decimal(&line, &bytes) && !__builtin_mul_overflow(bytes, 1024, &bytes) &&
			       !__builtin_add_overflow(*field, bytes, field);
	}
	return true;
}

/* The kernel lists a range again if it changed between two reads. The later entry is the truer one. */
static void drop_overlapped(struct maps *maps, const struct mapping *next)
{
	while (maps->count && maps->items[maps->count - 1].start >= next->start)
		maps->count--;
	if (maps->count && maps->items[maps->count - 1].end > next->start)
		maps->items[maps->count - 1].end = next->start;
}

static bool starts_detail(char first)
{
	return first >= 'A' && first <= 'Z';
}

static size_t count_ranges(const char *text)
{
	size_t count = 0;

	for (const char *line = text; *line; line = scan_next_line(line))
		count += !starts_detail(*line);
	return count;
}

struct error *maps_parse(const char *text, size_t size, struct maps *ret)
{
	_cleanup_maps_ struct maps maps = { 0 };

	if (size && memchr(text, '\0', size))
		return error_new(ERROR_CORRUPT, "the list of mappings holds a NUL");
	if (!(maps.text = strndup(size ? text : "", size)) ||
	    !(maps.items = calloc(count_ranges(maps.text) + 1, sizeof(*maps.items))))
		return error_no_memory();

	size_t number = 1;
	for (char *rest = maps.text; rest && *rest; number++) {
		char *line = strsep(&rest, "\n");
		struct mapping mapping;

		if (starts_detail(*line)) {
			if (maps.count && parse_detail(line, &maps.items[maps.count - 1]))
				continue;
		} else if (parse_range(line, &mapping)) {
			drop_overlapped(&maps, &mapping);
			maps.items[maps.count++] = mapping;
			continue;
		}
		return error_new(ERROR_CORRUPT, "line %zu of the list of mappings is malformed", number);
	}
	*ret = maps;
	maps = (struct maps){ 0 };
	return NULL;
}

struct error *maps_read_fd(int fd, struct maps *ret)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY(io_read_all(fd, MAPS_MAX_BYTES, &text));
	return maps_parse(buffer_text(&text), text.size, ret);
}

struct error *maps_read(const struct process *process, enum maps_detail detail, struct maps *ret)
{
	_cleanup_close_ int fd = -1;
	_cleanup_maps_ struct maps maps = { 0 };

	TRY(process_open_entry(process, detail == MAPS_USAGE ? "smaps" : "maps", O_RDONLY, &fd));
	struct error *error = maps_read_fd(fd, &maps);
	/* The list just stops when the process ends, and would pass for whole. */
	if (!process_is_alive(process) || (!error && !maps.count)) {
		error_destroy(error);
		return process_gone_error(process->pid);
	}
	TRY(error);
	*ret = maps;
	maps = (struct maps){ 0 };
	return NULL;
}

void maps_deinit(struct maps *maps)
{
	free(maps->items);
	free(maps->text);
	*maps = (struct maps){ 0 };
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	for (size_t low = 0, high = maps->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (address < maps->items[middle].start)
			high = middle;
		else if (address >= maps->items[middle].end)
			low = middle + 1;
		else
			return &maps->items[middle];
	}
	return NULL;
}

const struct mapping *maps_find_file(const struct maps *maps, const char *file_name)
{
	for (size_t i = 0; i < maps->count; i++) {
		const struct mapping *mapping = &maps->items[i];

		if (!mapping->offset && !mapping->shared && !strcmp(mapping_file_name(mapping), file_name))
			return mapping;
	}
	return NULL;
}

const char *mapping_file_name(const struct mapping *mapping)
{
	return text_base_name(mapping->path);
}
