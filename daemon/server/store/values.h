/* The values of snapshots. They are only ever in memory, and go after a quarter of an hour. */
#pragma once

#include "base/cleanup.h"
#include "model/values.h"
#include "store/snapshot.h"

#define VALUES_LIFETIME_MS (15 * 60 * 1000)
#define VALUES_DEFAULT_MAX_BYTES (UINT64_C(256) << 20)
/* So many snapshots may have values at once. */
enum { VALUES_MAX_SETS = 4 };

struct kept_values {
	struct values values;
	uint64_t bytes;
	int64_t expires_at;
};

/* An empty file in memory, for a capture to fill. ERROR_CONFLICT if the store has no room for another set. */
struct error *store_values_create_file(struct store *store, int *ret);

/* Takes what was written to that file as the values of a committed snapshot. Borrows `fd`. */
struct error *store_values_keep(struct store *store, const char *snapshot, int fd);

/* ERROR_GONE if it had values, and ERROR_CONFLICT if it never had. They stay valid until they are released.
 */
struct error *snapshot_values(struct snapshot *snapshot, struct kept_values **ret);
void kept_values_release(struct kept_values *values);
DEFINE_CLEANUP(struct kept_values *, kept_values_release)
#define _cleanup_values_ _cleanup_(kept_values_releasep)

/* A snapshot that has none is no error. */
void store_values_delete(struct store *store, const char *snapshot);
