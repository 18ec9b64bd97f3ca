/* Reading the kernel's text files. Each function that takes `at` moves it on only if it succeeds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool scan_literal(const char **at, const char *literal);
/* These skip blanks first, and refuse a sign and an overflow. */
bool scan_decimal(const char **at, uint64_t *ret);
bool scan_hex(const char **at, uint64_t *ret);

/* The start of the next line, or the end of the text. */
const char *scan_next_line(const char *at);

/* What follows `key` on the first line that begins with it, or NULL. */
const char *scan_field(const char *text, const char *key);
/* That field as a number times `unit`, or UNKNOWN. */
uint64_t scan_number_field(const char *text, const char *key, uint64_t unit);

/* Takes the kernel's " (deleted)" off a path, and says whether it was there. */
bool scan_cut_deleted(char *path);

/* A line of mountinfo, with its escapes undone. */
struct mount_entry {
	char root[4096]; /* within its file system */
	char point[4096];
	char type[32];
	char options[256]; /* the file system's own; cut short if need be */
};

/* Gives the next well-formed line, or false at the end. */
bool scan_mount(const char **at, struct mount_entry *ret);
