#include "walker/walker_process.h"

#include "base/clock.h"
#include "base/unknown.h"
#include "heap/walk/gc_settings.h"
#include "model/snapshot_file.h"
#include "process/helper.h"
#include "regions/regions.h"
#include "walker/heap_pass.h"

#define SUPERVISOR_FD HELPER_FD(0)
#define OUTPUT_FD HELPER_FD(1)

static struct error *write_snapshot(struct heap_pass *heap, struct regions_scan *regions)
{
	heap_pass_report(heap, PHASE_WRITING, 0);
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	TRY(snapshot_writer_create(OUTPUT_FD, &writer));
	if (regions)
		TRY(regions_scan_write(
			regions, heap->reader ? heap_reader_runtime_memory(heap->reader) : NULL, writer));
	TRY(heap_pass_write(heap, writer));

	struct capture_part parts[] = { { "regions", regions ? PART_COMPLETE : PART_MISSING,
					  heap->orders->regions_refusal },
					heap->part };
	uint64_t now = clock_monotonic_ns();
	uint64_t taken_at_ns = known_or(heap->frozen_at_ns, heap->orders->started_at_ns);
	struct capture capture = {
		.process = heap->orders->process,
		.taken_at_ms = clock_wall_ms() - (int64_t)((now - taken_at_ns) / 1000000),
		.frozen_at_ns = heap->frozen_at_ns,
		.method = heap->outcome == ATTEMPT_DONE ? heap->plan.method : CAPTURE_NONE,
		.method_reason = heap->outcome == ATTEMPT_DONE ? heap->plan.reason : NULL,
		.pause_ns = heap->pauses.longest_ns,
		.total_pause_ns = heap->pauses.total_ns,
		.pause_count = heap->pauses.count,
		.observed_only = heap->orders->argument.observe_only,
		.estimated_pause_ns = heap->plan.estimated_pause_ns,
		.duration_ns = now - heap->orders->started_at_ns,
		.tuning = (heap->reader ? heap_reader_tuning(heap->reader) : 0)
				  ?: gc_settings_derive(&heap->host, NULL).tuning,
		.had_values = heap->orders->argument.values_bytes && heap->outcome == ATTEMPT_DONE,
		.parts = parts,
		.part_count = ARRAY_SIZE(parts),
	};
	TRY(snapshot_writer_add(writer, &capture_section, &capture));
	return snapshot_writer_finish(writer);
}

static struct error *walk(void)
{
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_message_ struct message message = { 0 };
	struct walker_orders orders;
	TRY(message_receive(SUPERVISOR_FD, WALKER_MESSAGE_LIMIT, -1, &message));
	TRY(message_decode(&message, &walker_orders_record, &arena, &orders));

	/* Before any clone, which would make the target's private pages look shared. */
	_cleanup_regions_source_ struct regions_source *source = NULL;
	_cleanup_regions_scan_ struct regions_scan *regions = NULL;
	if (!orders.regions_refusal) {
		TRY(regions_source_receive(SUPERVISOR_FD, &source));
		TRY(regions_scan_create(source, &regions));
	}

	_cleanup_(heap_pass_deinit) struct heap_pass heap = {
		.orders = &orders,
		.source = source,
		.supervisor = SUPERVISOR_FD,
		.live_maps_fd = message.fds[0],
		.values_fd = message.fds[1],
		.arena = &arena,
	};
	TRY(heap_pass_run(&heap));
	TRY(write_snapshot(&heap, regions));
	struct capture_outcome outcome = { heap.outcome };
	return message_send(SUPERVISOR_FD, WALKER_DONE, &capture_outcome_record, &outcome);
}

int walker_main(void)
{
	_cleanup_error_ struct error *error = walk();
	if (error)
		error_destroy(message_send_error(SUPERVISOR_FD, error));
	return 0;
}
