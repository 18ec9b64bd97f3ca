/* The messages of reading a dump: from the client to a worker of the warden, and between that and the dump
 * reader. */
#pragma once

#include "protocol/capture.h"

extern const struct warden_request read_dump_request;

/* The request's descriptors, which the dump reader gets with its order. The last comes only with
 * `values_bytes`. */
enum dump_fd { DUMP_INPUT, DUMP_OUTPUT, DUMP_SPOOL, DUMP_VALUES };

struct dump_order {
	int64_t modified_at_ms; /* of the file, for a dump that does not tell its own time */
	uint64_t spool_bytes;	/* the most that it may unpack to */
	uint64_t memory_bytes;	/* the most that the walk may take; 0 for no limit */
	uint64_t values_bytes;
};

enum dump_message {
	DUMP_ORDER = 1, /* dump_order */
	/* From the dump reader. */
	DUMP_NEWS,	    /* capture_news; no answer */
	DUMP_RUNTIME,	    /* takes a build, and finds its DAC */
	DUMP_LAYOUT_READER, /* gives its socket */
	DUMP_MAPPED_FILE,   /* takes assembly_path; gives a descriptor for each file that might be it */
	DUMP_DONE,
};

extern const struct record_type dump_order_record;
