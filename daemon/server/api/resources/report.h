/* The report of a stored snapshot. */
#pragma once

#include "export/document.h"
#include "store/snapshot.h"

struct report_order {
	struct snapshot *snapshot, *baseline; /* the second may be NULL */
	const struct document_format *format;
	struct store
		*history; /* a daemon's, which has the timeline and will examine further snapshots; or NULL */
	bool lists_every_class;
};

/* It does not wait for analysis that is still to run on the snapshot. */
struct error *report_of_snapshot(const struct report_order *order, struct buffer *out);

struct request;

/* Of the request's snapshot and baseline, once the snapshot has been examined. */
struct error *reply_report(struct request *request, const struct document_format *format);
