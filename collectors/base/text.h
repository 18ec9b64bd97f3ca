/* Foreign text: making it valid, safe to print, and searchable. */
#pragma once

#include "base/buffer.h"

/* Appends UTF-16LE as UTF-8. Lone surrogates and NULs become U+FFFD. */
void text_from_utf16(struct buffer *out, const void *bytes, size_t size);
/* Stands for a NUL inside a C string. No valid UTF-8 has these bytes. */
#define TEXT_NUL "\xc0\x80"
/* As text_from_utf16, but a NUL becomes TEXT_NUL. */
void text_from_utf16_with_nuls(struct buffer *out, const void *bytes, size_t size);
/* Appends `text` with the one character `nul` for each TEXT_NUL. "" gives a real NUL. */
void text_append_with_nuls(struct buffer *out, const char *text, const char *nul);
/* Appends UTF-8 as UTF-16LE, with no terminator. */
void text_to_utf16(struct buffer *out, const char *text);

bool text_is_utf8(const char *text);
/* Appends `text` with each invalid byte as U+FFFD. Two inputs can give one output: it is no identity. */
void text_append_utf8(struct buffer *out, const char *text);
/* Appends `text` for a log or a terminal: control characters and invalid bytes become \xNN. */
void text_append_printable(struct buffer *out, const char *text);

/* Whether all of `text` matches: `*` is any run of characters, `?` is any one. Ignores case. */
bool text_glob(const char *pattern, const char *text);
/* A user's filter: a glob if it has `*` or `?`, else a substring. Ignores case. */
bool text_filter(const char *filter, const char *text);
/*
 * The same for the name of a type or a method, which people also write without its namespaces: both
 * "List<Order>" and "List*" match "System.Collections.Generic.List<Shop.Order>".
 */
bool text_filter_code_name(const char *filter, const char *name);

/* How many characters valid UTF-8 has. */
size_t text_characters(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Like !strcmp, and NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
/* What follows the last slash. */
const char *text_base_name(const char *path);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
