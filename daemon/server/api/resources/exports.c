/* A snapshot in the formats of other tools, and our own file, out and in. */
#include <string.h>

#include "api/resources/report.h"
#include "api/resources/summary.h"
#include "api/route.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "export/gcdump.h"
#include "export/pprof.h"
#include "store/transfer.h"
#include "watch/heap_analysis.h"
#include "watch/import_job.h"

#define CONTENT_TYPE_BINARY "application/octet-stream"

static struct error *export_file(struct request *request)
{
	_cleanup_snapshot_ struct snapshot *examined = NULL;
	struct snapshot_splice *file;

	TRY(summary_open_examined(request, &examined));
	TRY(snapshot_export(examined, &file));
	TRY(reply_snapshot_file(request, file));
	reply_as_download(request, ".heapwatch");
	return NULL;
}

static struct error *export_gcdump(struct request *request)
{
	/* Each is built in memory, at about 20 bytes an object. */
	static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
	_cleanup_buffer_ struct buffer file = { 0 };
	const struct capture *capture;
	struct typed_graph heap;

	LOCK_SCOPE(&one_at_a_time);
	TRY(snapshot_section(request_snapshot(request), &capture_section, &capture));
	TRY(heap_analysis_graph(request_snapshot(request), &heap));
	TRY(gcdump_write(capture, heap.types, heap.graph, &file));
	TRY(reply_buffer(request, CONTENT_TYPE_BINARY, &file));
	reply_as_download(request, ".gcdump");
	return NULL;
}

static struct error *write_allocations(struct request *request, const struct allocations *allocations,
				       struct buffer *out)
{
	const struct allocations *earlier = NULL;

	if (!allocations)
		return error_new(ERROR_CONFLICT,
				 "this snapshot has no allocation profile; start the `allocations` "
				 "recording and take another, or use profile=dominators");
	if (request_baseline(request))
		TRY(snapshot_optional_section(request_baseline(request), &allocations_section, &earlier));
	return pprof_write_allocations(allocations, earlier,
				       snapshot_entry(request_snapshot(request))->taken_at, out);
}

static struct error *write_dominators(struct request *request, struct buffer *out)
{
	const struct retention *retention;

	if (request_baseline(request))
		return error_new(ERROR_INVALID,
				 "the dominator profile takes no baseline; export both snapshots and "
				 "compare them with pprof -diff_base");
	TRY(heap_analysis_retention(request_snapshot(request), true, &retention));
	return pprof_write_dominators(retention, snapshot_entry(request_snapshot(request))->taken_at, out);
}

static struct error *export_pprof(struct request *request)
{
	_cleanup_buffer_ struct buffer file = { 0 };
	const struct allocations *allocations;

	TRY(snapshot_optional_section(request_snapshot(request), &allocations_section, &allocations));
	int of_dominators = !allocations;
	TRY(query_choice(request, "profile", "allocations dominators", &of_dominators));
	TRY(of_dominators ? write_dominators(request, &file)
			  : write_allocations(request, allocations, &file));
	TRY(reply_buffer(request, CONTENT_TYPE_BINARY, &file));
	reply_as_download(request, of_dominators ? "-dominators.pb.gz" : "-allocations.pb.gz");
	return NULL;
}

static struct error *export_report(struct request *request, const struct document_format *format)
{
	TRY(reply_report(request, format));
	reply_as_download(request, format->extension);
	return NULL;
}

static struct error *export_snapshot(struct request *request)
{
	enum { FORMAT_HEAPWATCH, FORMAT_GCDUMP, FORMAT_PPROF, FORMAT_HTML, FORMAT_MARKDOWN };
	int format = FORMAT_HEAPWATCH;

	TRY(query_choice(request, "format", "heapwatch gcdump pprof html markdown", &format));
	if (format == FORMAT_PPROF)
		return export_pprof(request);
	if (query_text(request, "profile"))
		return error_new(ERROR_INVALID, "profile goes only with format=pprof");
	if (format >= FORMAT_HTML)
		return export_report(request, format == FORMAT_HTML ? &html_format : &markdown_format);
	if (request_baseline(request))
		return error_new(ERROR_INVALID, "baseline goes only with format=pprof, html or markdown");
	return format == FORMAT_GCDUMP ? export_gcdump(request) : export_file(request);
}

static const struct route export_route = {
	.method = "GET",
	.path = SNAPSHOTS_PATH "/{snapshot}/export",
	.parameters = "format profile baseline",
	.handle = export_snapshot,
};
ROUTE(export_route);

const struct job_result import_result = { "import", SNAPSHOTS_PATH "/", summary_of_job, import_was_known };

/* What can be refused is refused before a large body is sent. */
static struct error *begin_import(struct request *request, int *fd, uint64_t *max_bytes)
{
	bool values = false;
	TRY(query_flag(request, "values", &values));
	TRY(values ? request_admit_values(request) : NULL);
	return store_create_spool(request_store(request), fd, max_bytes);
}

static struct error *import_snapshot(struct request *request)
{
	struct import_request order = { request_upload(request), clock_wall_ms(),
					.name = query_text(request, "name") };
	struct job *job;

	TRY(snapshot_check_name(order.name));
	TRY(query_flag(request, "values", &order.values));
	TRY(query_time(request, "taken_at", &order.modified_at));
	TRY(watch_import(request_watch(request), &order, &job));
	return reply_job(request, job);
}

static const struct route import_route = {
	.method = "POST",
	.path = SNAPSHOTS_PATH,
	.parameters = "name taken_at values",
	.open_upload = begin_import,
	.handle = import_snapshot,
};
ROUTE(import_route);
