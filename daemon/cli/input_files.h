/* The files that a command is given: our own, core dumps and .gcdump files. */
#pragma once

#include "cli/scratch.h"
#include "warden_client/client.h"

#define MAX_INPUT_FILES 256

struct input_files {
	struct input_file {
		const char *path;
		int fd;
		struct snapshot_entry entry; /* once it is imported */
	} files[MAX_INPUT_FILES];
	size_t count;

	/* These are of input_files_load() alone. */
	int output_fd;
	struct warden *warden;
	struct store *store;
	struct watch *watch;
};

#define INPUT_FILES_INIT ((struct input_files){ .output_fd = -1 })
void input_files_deinit(struct input_files *inputs);
#define _cleanup_input_files_ _cleanup_(input_files_deinit)

/* Opens the first `count` paths, or all of them, while this process still has its rights. */
struct error *input_files_open(struct input_files *inputs, char **paths, size_t count);

struct error *input_files_import(struct input_files *inputs, struct watch *watch, bool with_values);

/* In the order of their own times. No other needs the latest, so that may be left to the background. */
void input_files_examine(const struct input_files *inputs, struct watch *watch, bool awaits_latest);

/* All three, into a store that lasts for this command: see scratch_begin(). */
struct error *input_files_load(struct input_files *inputs, const struct settings *settings, char **paths,
			       size_t count);
