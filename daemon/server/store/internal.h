/* What the files of store/ share. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/unknown.h"
#include "base/util.h"
#include "base/vector.h"
#include "store/catalogue.h"
#include "store/database.h"
#include "store/fixed_text.h"
#include "store/locks.h"
#include "store/timeline.h"

struct sample_row {
	char target[ID_SIZE];
	struct timeline_sample sample;
};

struct gc_row {
	char target[ID_SIZE];
	struct timeline_gc gc;
};

struct id_row {
	char id[ID_SIZE];
};

struct store {
	char *display_name, *catalogue_path;
	int directory_fd, lock_fd, snapshots_fd;
	uint64_t max_disk_bytes, max_cache_bytes;
	struct cache *cache;

	struct store_locks locks;
	bool warned_over_limit; /* under LOCK_DISK_LIMIT */

	/* Guards what follows, and is never held for long. */
	pthread_mutex_t mutex;
	struct database *database;
	VECTOR(struct sample_row) pending_samples;
	VECTOR(struct gc_row) pending_gcs;
	VECTOR(struct value_set *) value_sets;
	double flushed_ms;
	struct error *write_error;
};

/* What a snapshot takes on disk beyond its size: a block for its label, and the rest of two last blocks. */
#define SNAPSHOT_OVERHEAD_BYTES 12288

#define ID_DIGITS "0123456789abcdefghjkmnpqrstvwxyz"

/* schema.c */
extern const struct row_type id_row;
extern const struct row_type target_table, snapshot_table, sample_table, gc_table;
/* A target's columns, then `next_run`. */
extern const struct row_type linked_target_row;
/* Checks a catalogue, which may be empty, and brings it to today's format. */
struct error *schema_prepare(struct database *database);

/* store.c: a transaction whose outcome shows in store_health(). The caller holds `mutex`. */
struct error *store_write(struct store *store, bool durable,
			  struct error *(*work)(struct database *database, const void *context),
			  const void *context);
/* A durable transaction of one statement. It takes `mutex`. */
struct error *store_change(struct store *store, const struct query *query);
/* database_rows(), taking `mutex`. */
struct error *store_select(struct store *store, const struct query *query, const struct row_type *type,
			   void *ret, size_t *count);
/* The catalogue's size on disk. */
uint64_t store_catalogue_bytes(struct store *store);

/* catalogue.c */
/* The number is spent, whether or not a snapshot comes to bear it. */
struct error *catalogue_take_number(struct store *store, const char *target, uint64_t *ret);
/* ERROR_NOT_FOUND if its target has been deleted. */
struct error *catalogue_put_snapshot(struct store *store, const struct snapshot_entry *entry);
/* Numbers the snapshots of each imported target by their own times, if they arrived in another order. */
struct error *catalogue_order_imports(struct store *store);

/* removal.c */
/* The caller holds the snapshot's lock. */
struct error *removal_of_snapshot(struct store *store, const char *id);
/* Removes an ended target for want of room, unless one of its snapshots has been named meanwhile. */
struct error *removal_of_unnamed_target(struct store *store, const char *id);

/* timeline.c: writes what is buffered. The caller holds `mutex`. */
struct error *timeline_flush(struct store *store);

/* disk_limit.c: makes room, sparing the snapshot `newest`, which may be NULL. */
void disk_limit_apply(struct store *store, const char *newest);

/* recovery.c: makes the catalogue agree with the files. The caller holds LOCK_ALL, or is alone. */
struct error *recovery_run(struct store *store, bool at_start);

/* values.c: drops those that have expired by this monotonic time. */
void values_expire(struct store *store, double now_ms);
