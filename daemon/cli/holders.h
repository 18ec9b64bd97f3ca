/* Who holds a class, for `paths` and for the gate of `report`. */
#pragma once

#include "analysis/class_lookup.h"
#include "base/buffer.h"
#include "store/snapshot.h"

#define HOLDERS_OF_A_GATE 3

struct settings;

struct error *holders_find_class(struct snapshot *snapshot, const char *typed, struct arena *arena,
				 struct found_class *ret);

/* Appends its totals, and the `limit` paths that hold most of its objects. */
struct error *holders_write(struct snapshot *snapshot, const struct found_class *class, size_t limit,
			    struct buffer *out);

/* To standard error, unless the report is plain text: any other must stay whole. */
struct error *holders_print_after_report(const struct buffer *text, const struct settings *settings);
