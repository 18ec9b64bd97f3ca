/* A snapshot as one file, out of the store and into it, with its results and its name. */
#pragma once

#include "model/snapshot_splice.h"
#include "store/snapshot.h"

/* The file outlives the handle, and the snapshot too. */
struct error *snapshot_export(struct snapshot *snapshot, struct snapshot_splice **ret);

/*
 * Seals a draft that holds an exported file, checks every section, and commits it under an imported target:
 * one for each process that imported snapshots came from, in which they are numbered by their own times.
 * `name` may be NULL, for the name that the file has. It may take seconds, unless we have just converted the
 * file from a dump: like a capture, that is checked as it is read.
 *
 * If that snapshot has been imported before, nothing is added: `draft` becomes a handle of the earlier
 * import, which takes the name, and `*ret_is_new` is false.
 */
struct error *snapshot_import(struct snapshot *draft, const char *name, bool was_converted, bool *ret_is_new);

/* A file with no name in the state directory, for an upload or a dump that is being unpacked. Gives its room
 * too. */
struct error *store_create_spool(struct store *store, int *ret_fd, uint64_t *ret_max_bytes);
