/* Examining one stored snapshot: its retained sizes, and then its findings, in the light of earlier ones. */
#pragma once

#include "store/snapshot.h"

/* Does nothing if its results are up to date. Only the examiner calls it, for one snapshot at a time. */
struct error *examination_run(struct store *store, const char *id);

/*
 * Replaces an examined snapshot's findings with those against one other, where any gain is a growth. It is
 * for a store that lasts for one command.
 */
struct error *examination_compare(struct store *store, const char *id, const struct snapshot_entry *baseline);
