#include "dump_reader/dump_reader.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/unknown.h"
#include "dump_reader/reading.h"
#include "heap/dumps/file_kind.h"
#include "heap/dumps/gcdump_reader.h"
#include "model/snapshot_file.h"
#include "process/helper.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <zlib.h>

static struct error *report_unpacking(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)context;
	reading_report(PHASE_PREPARING, done_bytes, total_bytes);
	return NULL;
}

/* Leaves `input` as the unpacked file. */
static struct error *identify(struct reading *reading, int spool, enum file_kind *ret)
{
	struct stat about;
	TRY(file_kind_of(reading->input, ret));
	if (*ret >= FILE_GZIP) {
		struct unpacking job = { reading->input, spool, reading->order.spool_bytes,
					 .progress = report_unpacking };
		TRY(file_unpack(*ret, &job));
		reading->capture.taken_at_ms = job.modified_at_ms ?: reading->capture.taken_at_ms;
		TRY(error_wrap(file_kind_of(reading->input = spool, ret), "once unpacked"));
	}
	if (*ret >= FILE_GZIP)
		return error_new(ERROR_INVALID, "it was compressed twice. Unpack it once first");
	if (fstat(reading->input, &about) < 0)
		return error_os(errno, "reading it");
	reading->size = (uint64_t)about.st_size;
	return NULL;
}

/* The server checks it, as it does any other. */
static struct error *pass_on(const struct reading *reading, int output)
{
	for (off_t done = 0; (uint64_t)done < reading->size;)
		if (sendfile(output, reading->input, &done, reading->size - (uint64_t)done) <= 0)
			return error_os(errno, "copying it");
	return NULL;
}

/* The runtime names each class once for as long as any event session lasts, and the tool then writes a
 * number. */
static struct error *check_names(const struct heap_model *model)
{
	uint64_t nameless = 0;
	for (size_t i = 0; i < model->types.type_count; i++)
		nameless += text_starts_with(model->types.types[i].name, "UNKNOWN 0x")
				    ? model->types.types[i].live.count
				    : 0;
	if (nameless * 100 <= model->graph.object_count)
		return NULL;
	return error_new(ERROR_INVALID,
			 "this .gcdump lacks the names of its classes, as happens when another tool is "
			 "tracing the process. Collect it again without that tool, or take a core dump");
}

static struct error *read_gcdump(struct reading *reading)
{
	/* The format ends at 2 GiB, and a graph takes about twice its bytes. */
	if (reading->size > 4 * GIB ||
	    (reading->order.memory_bytes && 3 * reading->size > reading->order.memory_bytes))
		return error_new(ERROR_LIMIT,
				 "this .gcdump is too large for the memory that heapwatch has to spare");
	_cleanup_(heap_model_deinit) struct heap_model model;
	heap_model_init(&model);
	struct gcdump_facts facts;
	const void *bytes = mmap(NULL, reading->size, PROT_READ, MAP_PRIVATE, reading->input, 0);
	if (bytes == MAP_FAILED)
		return error_os(errno, "reading it");
	reading_report(PHASE_WALKING, 0, 0);
	TRY(gcdump_read(bytes, reading->size, &model, &facts));
	TRY(check_names(&model));

	struct capture *capture = &reading->capture;
	capture->method = CAPTURE_GCDUMP;
	capture->method_reason = "A .gcdump has live objects and their references. It has no addresses, "
				 "generations, garbage, field names, values or threads, and does not name "
				 "its runtime's version.";
	capture->taken_at_ms = facts.taken_at_ms ?: capture->taken_at_ms;

	TRY_ALLOC(capture->process.name = arena_strdup(&reading->arena, facts.name ?: "gcdump"));
	capture->process.id =
		(struct process_id){ facts.pid,
				     facts.heap_mark ^ crc32_z(0, (const Bytef *)capture->process.name,
							       strlen(capture->process.name)) };
	if (facts.sampled)
		reading->heap_part =
			(struct capture_part){ "heap", PART_PARTIAL,
					       "The tool that wrote this .gcdump kept only a sample of the "
					       "objects, so counts and sizes are too low." };
	reading_report(PHASE_WRITING, 0, 0);
	return heap_model_write(&model, reading->writer);
}

static struct error *write_snapshot(struct reading *reading, enum file_kind kind, int output)
{
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	uint64_t started_at_ns = clock_monotonic_ns();
	TRY(snapshot_writer_create(output, &writer));
	reading->writer = writer;
	reading->heap_part = (struct capture_part){ "heap", PART_COMPLETE, NULL };
	TRY(kind == FILE_CORE ? read_core(reading) : read_gcdump(reading));

	struct capture_part parts[] = { { "regions", PART_NOT_APPLICABLE,
					  "A dump does not tell which memory was resident, nor all that the "
					  "process had mapped or open." },
					reading->heap_part };
	struct capture capture = reading->capture;
	capture.parts = parts;
	capture.part_count = ARRAY_SIZE(parts);
	capture.duration_ns = clock_monotonic_ns() - started_at_ns;
	return snapshot_writer_add(writer, &capture_section, &capture) ?: snapshot_writer_finish(writer);
}

static struct error *obey(struct reading *reading)
{
	_cleanup_message_ struct message message = { 0 };
	enum file_kind kind;
	TRY(message_receive(HELPER_FD(0), KIB, -1, &message));
	TRY(message_decode(&message, &dump_order_record, &reading->arena, &reading->order));
	reading->input = message.fds[DUMP_INPUT];
	reading->values_fd = message.fds[DUMP_VALUES];
	record_init_unknown(capture_section.record, &reading->capture);
	reading->capture.taken_at_ms = reading->order.modified_at_ms;
	reading->capture.process.kind = PROCESS_CORECLR;
	reading->capture.process.program_id = 0;

	TRY(identify(reading, message.fds[DUMP_SPOOL], &kind));
	TRY(kind == FILE_SNAPSHOT ? pass_on(reading, message.fds[DUMP_OUTPUT])
				  : write_snapshot(reading, kind, message.fds[DUMP_OUTPUT]));
	return message_send(HELPER_FD(0), DUMP_DONE, NULL, NULL);
}

int dump_reader_main(void)
{
	struct reading reading = { 0 };
	_cleanup_error_ struct error *error = obey(&reading);
	if (error)
		error_destroy(message_send_error(HELPER_FD(0), error));
	arena_deinit(&reading.arena);
	return 0;
}
