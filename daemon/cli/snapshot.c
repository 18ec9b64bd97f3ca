
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/scratch.h"
#include "cli/start_warden.h"
#include "model/capture.h"
#include "watch/actions.h"
#include "watch/examiner.h"
#include "watch/targets.h"

static struct error *take(struct watch *watch, const char *pid, bool force_gc, struct snapshot **ret)
{
	_cleanup_job_ struct job *job = NULL;
	struct target_info target;
	char id[ID_SIZE];

	TRY(watch_target_get(watch, pid, &target));
	TRY(watch_take_snapshot(watch, target.entry.id, &(struct snapshot_request){ .force_gc = force_gc },
				&job));
	TRY(scratch_await(job, id));
	log_failure(watch_await_examination(watch, id), "examining the snapshot");
	return snapshot_open(watch_store(watch), id, ret);
}

/* A script must not take the rest for the whole. With --observe-only, no heap was asked for. */
static struct error *check_complete(struct snapshot *snapshot, bool observe_only, int *status)
{
	const struct capture *capture;

	TRY(snapshot_section(snapshot, &capture_section, &capture));
	for (size_t i = 0; i < capture->part_count; i++) {
		const struct capture_part *part = &capture->parts[i];
		bool lacking = part->state == PART_PARTIAL || part->state == PART_MISSING;

		if (!lacking || (observe_only && text_equal(part->name, "heap")))
			continue;
		*status = EXIT_INCOMPLETE;
		return error_new(ERROR_UNSUPPORTED, "the %s part is %s: %s", part->name,
				 capture_part_state_name(part->state), part->reason ?: "no reason is known");
	}
	return NULL;
}

static struct error *watch_one(const struct settings *settings, pid_t *pid, struct store *store,
			       struct warden *warden, struct watch **ret)
{
	struct watch_options options = {
		.store = store, .warden = warden, .pids = pid, .pid_count = 1, .defaults = settings->target
	};

	options.without_gc_events = true;
	options.defaults.interval_ms = 0;
	options.defaults.triggers = (struct trigger_settings){ 0 };
	return watch_create(&options, ret);
}

static struct error *take_snapshot(const struct settings *settings, char **operands, int *status)
{
	struct warden_options options = { .observe_only = settings->observe_only,
					  .dac = dac_places_of(settings) };
	_cleanup_close_ int directory_fd = -1;
	_cleanup_close_ int output_fd = -1;
	_cleanup_(warden_destroyp) struct warden *warden = NULL;
	_cleanup_(store_closep) struct store *store = NULL;
	_cleanup_(watch_destroyp) struct watch *watch = NULL;
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	uint64_t number;

	TRY(command_blame_usage(error_wrap(units_parse_number(operands[0], 1, INT32_MAX - 1, &number), "PID"),
				status));
	pid_t pid = (pid_t)number;
	if (!settings->verbose)
		log_set_level(LOG_LEVEL_ERROR);
	TRY(confine_find_user(settings->user, &options.server_user));
	TRY(scratch_begin(settings->output, &directory_fd, &output_fd));
	TRY(warden_start(&options, &warden));
	TRY(scratch_open_store(&directory_fd, options.server_user, &store));
	TRY(watch_one(settings, &pid, store, warden, &watch));
	TRY(take(watch, operands[0], settings->force_gc, &snapshot));
	if (settings->output)
		TRY(error_wrap(scratch_save(snapshot, output_fd), "writing %s", settings->output));
	TRY(scratch_print(snapshot, NULL, settings));
	return check_complete(snapshot, settings->target.observe_only, status);
}

static const struct command snapshot_command = {
	.name = "snapshot",
	.rank = 2,
	.operands = "PID",
	.min_operands = 1,
	.max_operands = 1,
	.groups = FOR_SNAPSHOT,
	.summary = "take one snapshot and print a report, with no daemon",
	.description =
		"Takes one snapshot of a process, and prints its findings, the account of its memory and its "
		"largest classes. It needs no daemon. If the heap cannot be read, the report says why and "
		"gives the rest, and the exit status is 4.",
	.examples = "  sudo heapwatch snapshot 4121\n"
		    "  sudo heapwatch snapshot 4121 --max-pause 2s --output before.heapwatch\n"
		    "  sudo heapwatch snapshot 4121 --json | jq .live_bytes\n",
	.run = take_snapshot,
};
REGISTER(commands, snapshot_command);
