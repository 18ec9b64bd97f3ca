/*
 * Reads the managed heap of one frozen instant into the snapshot model.
 *
 * It runs in a confined process, opens no file and stops nothing: a source (heap/source.h) supplies memory
 * and threads. The runtime's layout comes from the layout reader, a confined process whose answers are
 * checked like any other input. If that process dies or hangs, it is restarted and asked again.
 *
 *   create  prepare                        on any source, even a running process
 *   arm, [stop the process], gc_state      until no GC runs; only where we stop it ourselves
 *   attach                                 if the instant lies in another source, such as an image
 *   read_layout  walk  finish  write       the source is not read after walk
 *
 * After ERROR_INCONSISTENT from any step, the same reader may start again from attach.
 */
#pragma once

#include "heap/source.h"

struct assemblies;
struct buffer;
struct heap_reader;
struct runtime_memory;
struct snapshot_writer;

struct heap_reader_host {
	void *context;
	/* Ends the previous layout reader, starts one and gives its socket, which we then own. */
	struct error *(*start_layout_reader)(void *context, int *ret_channel);
	/* Optional. Called about every 16 MB of the walk; an error ends the walk. */
	struct error *(*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
	/*
	 * What the GC's hard limit and LOH threshold derive from, besides the program's own settings:
	 * the contents of /proc/PID/environ, which must outlive the reader, and the memory that the
	 * target may use. Without an environment the hard limit is unknown.
	 */
	const char *environment;
	size_t environment_size;
	uint64_t container_limit_bytes; /* UNKNOWN or 0 if there is none */
	uint64_t host_total_bytes;
	/* Unless the first is 0, the walk also writes that much of the objects' values: see model/values.h.
	 */
	uint64_t values_bytes;
	int values_fd;
	uint32_t runtime_major; /* some defaults depend on it */
};

struct heap_estimate {
	uint64_t heap_bytes;	   /* what the walk reads, and `copy` copies */
	uint64_t committed_bytes;  /* of those regions */
	uint64_t young_bytes;	   /* of heap_bytes, those in gen 0 and gen 1 */
	uint64_t layout_ns;	   /* what read_layout is likely to add to a `copy` pause */
	bool has_many_collectible; /* too many for heap_reader_keep_names() */
};

struct heap_gc_state {
	bool blocking_gc;   /* the heap cannot be read now: resume and try again */
	bool background_gc; /* harmless to the walk; matters to the `identity` recording */
};

/* Attaches to `source`. ERROR_UNSUPPORTED means that there is no usable DAC. */
struct error *heap_reader_create(const struct heap_reader_host *host, struct heap_source *source,
				 struct heap_reader **ret);
void heap_reader_destroy(struct heap_reader *reader);

/* For a source that does not change: afterwards heap_reader_ranges() gives its ranges. */
struct error *heap_reader_read_segments(struct heap_reader *reader);

/* Surveys the running target. Afterwards heap_reader_ranges() gives approximate ranges. */
struct error *heap_reader_prepare(struct heap_reader *reader, struct heap_estimate *ret);

/*
 * Looks at the running target and, unless a blocking GC runs, readies heap_reader_gc_state().
 * Takes a few milliseconds. Call it just before every stop.
 */
struct error *heap_reader_arm(struct heap_reader *reader, struct heap_gc_state *ret);

/* Inside the pause, once for each arm: one round trip. Cannot see a server GC's mark phase. */
struct error *heap_reader_gc_state(struct heap_reader *reader, struct heap_gc_state *ret);

/*
 * Inside the pause, for a source that will leave the assemblies' images in the running process. A collectible
 * one may be unloaded, and another put in its place, so their names are read now. Do not attach afterwards:
 * share the new layers.
 */
struct error *heap_reader_keep_names(struct heap_reader *reader);
struct error *heap_reader_share_layers(struct heap_reader *reader);
/*
 * After the walk of such a source: ERROR_INCONSISTENT if its collectible assemblies were not expected. The
 * next try will expect them. If there are too many to have been read in the pause, that becomes one of the
 * gaps.
 */
struct error *heap_reader_check_kept_names(struct heap_reader *reader);

/* Reads this source afresh from now on. It is borrowed until the next attach, or the end of the walk. */
struct error *heap_reader_attach(struct heap_reader *reader, struct heap_source *source);

/*
 * Reads all that must be seen at the frozen instant besides heap bytes: regions, allocation contexts,
 * handles, the finalizer queue and stacks.
 */
struct error *heap_reader_read_layout(struct heap_reader *reader);

/* The heap bytes that the walk reads, sorted and disjoint. Valid until the next read_layout. */
void heap_reader_ranges(const struct heap_reader *reader, const struct heap_range **ret, size_t *ret_count);

/*
 * Walks every object, and gathers names, fields and assemblies. The source may have gained a layer since
 * read_layout. Afterwards it is not read, and the layout reader's socket is closed.
 *
 * Unless `max_bytes` is 0, it fails with ERROR_LIMIT as soon as the graph, with what finish adds, would take
 * more memory than that.
 */
struct error *heap_reader_walk(struct heap_reader *reader, uint64_t max_bytes);

/* Marks and totals. ERROR_INCONSISTENT if a live object refers to something that is no object. */
struct error *heap_reader_finish(struct heap_reader *reader);

/* After finish: lists, in an empty buffer, what the runtime's library could not name. */
void heap_reader_list_gaps(const struct heap_reader *reader, struct buffer *out);

/* Adds the heap, types, assemblies and graph sections. */
struct error *heap_reader_write(struct heap_reader *reader, struct snapshot_writer *writer);

/*
 * What the runtime says of its own memory (model/runtime_memory.h): as of prepare, and as of the
 * frozen instant once the walk has run. NULL before prepare. The reader owns it.
 */
const struct runtime_memory *heap_reader_runtime_memory(const struct heap_reader *reader);

/* After the walk: which of enum tuning are on. */
uint32_t heap_reader_tuning(const struct heap_reader *reader);

/* After the walk. The reader owns them. */
const struct assemblies *heap_reader_assemblies(const struct heap_reader *reader);
