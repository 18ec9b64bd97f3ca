/*
 * The `unmanaged` recording. The region pass reads the tracker's figures into each snapshot; this starts and
 * stops the tracker, and names the frames of its stacks while the target can still be asked.
 */
#include "allocations/code_map.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/text.h"
#include "model/unmanaged.h"
#include "unmanaged/elf_symbols.h"
#include "unmanaged/library.h"
#include "warden_client/processes.h"
#include "warden_client/tracker.h"
#include "watch/event_stream.h"
#include "watch/recorder.h"

struct unmanaged_recording {
	const struct recording_target *target;
	/*
	 * The names of managed return addresses, kept so that the runtime need not list its code at every
	 * snapshot.
	 */
	struct map managed;
	struct intern names;
};

static struct error *unavailable(const struct process_description *process, const char **remedy)
{
	*remedy = "start the program with `heapwatch run --record unmanaged`";
	TRY(tracker_library_check());
	for (size_t i = 0; i < process->capability_count && !process->from_run; i++) {
		const struct capability *capability = &process->capabilities[i];
		if (!strcmp(capability->name, "recordings") && !capability->available)
			return error_new(ERROR_UNSUPPORTED, "%s",
					 capability->reason ? capability->reason : "it cannot be reached");
	}
	return NULL;
}

static struct error *start(const struct recording_target *target, void **ret)
{
	_cleanup_free_ struct unmanaged_recording *recording = calloc(1, sizeof(*recording));
	TRY_ALLOC(recording);
	recording->target = target;
	_cleanup_error_ struct error *err = warden_start_tracker(target->warden, target->process->id);
	if (err && err->code == ERROR_UNSUPPORTED && target->process->kind == PROCESS_NATIVE)
		return error_new(ERROR_UNSUPPORTED,
				 "a program that is not .NET can be recorded only once, from its start: "
				 "start it again with `heapwatch run --record unmanaged`");
	TRY(TAKE_PTR(err));
	*ret = TAKE_PTR(recording);
	return NULL;
}

static void stop(void *handle)
{
	struct unmanaged_recording *recording = handle;
	_cleanup_error_ struct error *err =
		warden_stop_tracker(recording->target->warden, recording->target->process->id);
	if (err && err->code != ERROR_NOT_FOUND && err->code != ERROR_GONE)
		log_failure(TAKE_PTR(err), "stopping the tracker");
	map_deinit(&recording->managed);
	intern_deinit(&recording->names);
	free(recording);
}

static struct error *note_code(void *code_map, const struct nettrace_event *event, uint64_t lost_events)
{
	(void)lost_events;
	return code_map_event(code_map, event);
}

static struct error *learn_managed_names(struct unmanaged_recording *recording,
					 const struct unmanaged *unmanaged)
{
	_cleanup_(code_map_deinit) struct code_map code = { 0 };
	struct event_stream *stream = NULL;
	struct event_stream_options options = {
		.warden = recording->target->warden,
		.target = recording->target->process->id,
		.kind = SESSION_RUNDOWN,
		.handle = note_code,
		.context = &code,
	};
	TRY(event_stream_open(&options, &stream));
	struct error *err = event_stream_finish(stream);
	event_stream_destroy(stream);
	TRY(err);

	for (size_t i = 0; i < unmanaged->frame_count; i++) {
		const struct unmanaged_frame *frame = &unmanaged->frames[i];
		if (frame->path)
			continue;
		uint32_t found = code_map_find(&code, frame->address - 1), number;
		const char *name =
			found == NO_CODE || !code.codes.items[found].name ? "" : code.codes.items[found].name;
		TRY(intern_add(&recording->names, name, strlen(name), &number));
		TRY_ALLOC(map_put(&recording->managed, frame->address, number));
	}
	return NULL;
}

static void name_managed_frames(struct unmanaged_recording *recording, const struct unmanaged *unmanaged,
				const char **names)
{
	bool asked = false;
	for (size_t i = 0; i < unmanaged->frame_count; i++) {
		const struct unmanaged_frame *frame = &unmanaged->frames[i];
		if (frame->path)
			continue;
		if (!map_find(&recording->managed, frame->address) && !TAKE(asked, true))
			log_failure(learn_managed_names(recording, unmanaged),
				    "naming the managed callers of native code");
		const uint64_t *number = map_find(&recording->managed, frame->address);
		if (number)
			names[i] = recording->names.keys.items[*number].bytes;
	}
}

struct native_frame {
	const char *path;
	uint64_t address;
	size_t index;
};

static int compare_frames(const void *left, const void *right)
{
	const struct native_frame *a = left, *b = right;
	int order = strcmp(a->path, b->path);
	return order ? order : COMPARE(a->address, b->address);
}

/* The frames are all in one library, in order of address. */
static struct error *name_library_frames(const struct recording_target *target,
					 const struct native_frame *frames, size_t count, struct arena *arena,
					 const char **names)
{
	_cleanup_close_ int fd = -1;
	uint64_t *addresses = arena_new(arena, uint64_t, count);
	const char **found = arena_new(arena, const char *, count);
	TRY_ALLOC(addresses && found);
	for (size_t i = 0; i < count; i++)
		addresses[i] = subtract_or_zero(frames[i].address, 1); /* within the call */
	TRY(warden_open_file(target->warden, target->process->id, frames->path, &fd));
	TRY(elf_symbols_find(fd, addresses, count, arena, found));
	for (size_t i = 0; i < count; i++)
		if (found[i])
			names[frames[i].index] = found[i];
	return NULL;
}

static struct error *name_native_frames(const struct recording_target *target,
					const struct unmanaged *unmanaged, struct arena *arena,
					const char **names)
{
	_cleanup_vector_ VECTOR(struct native_frame) frames = { 0 };
	for (size_t i = 0; i < unmanaged->frame_count; i++) {
		const struct unmanaged_frame *frame = &unmanaged->frames[i];
		if (frame->path)
			TRY_ALLOC(vector_push(&frames,
					      (struct native_frame){ frame->path, frame->address, i }));
	}
	vector_sort(&frames, compare_frames);
	for (size_t first = 0, end = 0; first < frames.count; first = end) {
		while (end < frames.count && !strcmp(frames.items[end].path, frames.items[first].path))
			end++;
		/* A library that was unloaded or replaced keeps its addresses, and has no names. */
		_cleanup_error_ struct error *err =
			name_library_frames(target, &frames.items[first], end - first, arena, names);
		if (err)
			log_debug("no symbols for %s: %s", frames.items[first].path, err->message);
	}
	return NULL;
}

static struct error *after_capture(void *handle, struct snapshot *snapshot)
{
	struct unmanaged_recording *recording = handle;
	const struct unmanaged *unmanaged = NULL;
	if (snapshot)
		TRY(snapshot_optional_section(snapshot, &unmanaged_section, &unmanaged));
	if (!unmanaged)
		return NULL;

	_cleanup_arena_ struct arena arena = { 0 };
	struct unmanaged_symbols symbols = { arena_new(&arena, const char *, unmanaged->frame_count),
					     unmanaged->frame_count };
	TRY_ALLOC(symbols.names);
	for (size_t i = 0; i < symbols.count; i++)
		symbols.names[i] = "";
	TRY(name_native_frames(recording->target, unmanaged, &arena, symbols.names));
	name_managed_frames(recording, unmanaged, symbols.names);
	return snapshot_add_section(snapshot, &unmanaged_symbols_section, &symbols);
}

const struct recorder unmanaged_recorder = {
	.name = "unmanaged",
	.cost = "Loads a small library into the process, which stays there until the process ends. While it "
		"records, "
		"each native allocation takes some tens of nanoseconds longer, and its tables take up to 68 "
		"MiB.",
	.unavailable = unavailable,
	.start = start,
	.stop = stop,
	.after_capture = after_capture,
};
