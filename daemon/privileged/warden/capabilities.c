#include "warden/capabilities.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/text.h"
#include "base/util.h"
#include "diagnostics/port.h"
#include "process/cgroup.h"
#include "process/maps.h"
#include "warden/capture/probe.h"
#include "warden/dac/find.h"

#define PTRACE_REMEDY                                                                                        \
	"Run heapwatch as that process's user, or as root with CAP_SYS_PTRACE (in a container, `docker "     \
	"run --cap-add SYS_PTRACE`)."

/* What stands in the way of a capability. With no reason, nothing does. */
struct obstacle {
	const char *reason, *remedy;
};

static const struct obstacle none;

static struct obstacle first_of(struct obstacle a, struct obstacle b)
{
	return a.reason ? a : b;
}

/* Consumes `error`. Its general advice gives way to `remedy`, which fits the case. */
static struct obstacle from_error(struct arena *arena, struct error *error, const char *remedy)
{
	_cleanup_buffer_ struct buffer reason = { 0 };

	if (!error)
		return none;
	text_append_utf8(&reason, error->message);
	error_destroy(error);
	if (text_ends_with(buffer_text(&reason), PROCESS_DENIED_ADVICE))
		buffer_truncate(&reason, reason.size - strlen(PROCESS_DENIED_ADVICE));
	return (struct obstacle){ arena_strdup(arena, buffer_text(&reason)) ?: "out of memory", remedy };
}

static const char *access_remedy(const struct process_description *description)
{
	_cleanup_buffer_ struct buffer scope = { 0 };

	error_destroy(io_read_file(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", 16, &scope));
	if (*buffer_text(&scope) == '3')
		return "kernel.yama.ptrace_scope is 3, which forbids this until the host restarts with a "
		       "lower value.";
	if (process_self_has_capability(CAP_SYS_PTRACE))
		return "A security module forbids it. In a container, try `--security-opt "
		       "apparmor=unconfined`.";
	if (*buffer_text(&scope) == '1' && description->uid == geteuid())
		return "Yama forbids it. Run heapwatch as root, or start the program itself under `heapwatch "
		       "run`.";
	return PTRACE_REMEDY;
}

static const char *port_remedy(const struct process_description *description)
{
	if (!description->executable)
		return access_remedy(description);
	if (description->kind == PROCESS_NATIVE_AOT)
		return "Publish it with EventSourceSupport.";
	return "Restart it without DOTNET_EnableDiagnostics=0, and with a writable TMPDIR.";
}

static struct obstacle probe_memory(const struct process *process,
				    const struct process_description *description, struct arena *arena)
{
	_cleanup_close_ int fd = -1;

	return from_error(arena, process_open_entry(process, "mem", O_RDONLY, &fd),
			  access_remedy(description));
}

/* This also makes the warden hold the DAC for as long as the process runs. */
static struct obstacle probe_dac(const struct warden_options *options, const struct process *process,
				 struct arena *arena)
{
	_cleanup_maps_ struct maps maps = { 0 };
	struct dac_library dac = { .fd = -1 };
	struct error *error =
		maps_read(process, MAPS_RANGES, &maps)
			?: dac_find_for_process(options, process, &maps, DAC_SEARCH_QUICK, &dac);

	closep(&dac.fd);
	return from_error(
		arena, error,
		"Give heapwatch that file by --dac-dir or --symbol-server, or use the events method.");
}

static struct obstacle probe_injection(const struct process *process, struct arena *arena)
{
	struct error *error = source_probe(process, CAPTURE_FORK);

	return from_error(
		arena, error,
		error && error->code == ERROR_DENIED
			? "Give heapwatch CAP_SYS_ADMIN and no seccomp filter (`--cap-add SYS_ADMIN "
			  "--security-opt seccomp=unconfined`). Until then it uses copy, which pauses longer."
			: "heapwatch uses copy instead, which pauses longer: raise --max-pause for a large "
			  "heap.");
}

#define CGROUP_REMEDY "Mount the host's /sys/fs/cgroup, and share its cgroup namespace (`--cgroupns host`)."

static struct obstacle probe_cgroup(const struct process *process, struct arena *arena)
{
	struct cgroup cgroup;
	struct error *error = cgroup_locate(process, &cgroup);

	if (!error && cgroup.hidden)
		error = error_new(ERROR_NOT_FOUND,
				  "its memory cgroup is not mounted where heapwatch can see it");
	return from_error(arena, error, CGROUP_REMEDY);
}

static struct capability capability(const char *name, struct obstacle obstacle)
{
	return (struct capability){ name, !obstacle.reason, obstacle.reason, obstacle.remedy };
}

static struct capability page_map(struct obstacle memory)
{
	if (memory.reason || process_self_has_capability(CAP_SYS_ADMIN))
		return capability("page_map", memory);
	return (struct capability){ "page_map", true, "pages that processes share cannot be told apart",
				    "Give heapwatch CAP_SYS_ADMIN (`docker run --cap-add SYS_ADMIN`)." };
}

struct error *capabilities_probe(const struct process *process, const struct warden_options *options,
				 struct arena *arena, struct process_description *description)
{
	struct obstacle memory = probe_memory(process, description, arena), native = none, observing = none;

	if (description->kind == PROCESS_NATIVE)
		native = (struct obstacle){ "it is not a .NET process",
					    "Its regions and its page map are still available." };
	if (name_switch_get(&options->observe_only, description->name, true))
		observing = (struct obstacle){ "--observe-only, or a section of the config file, forbids it",
					       "Start it without that setting." };

	struct obstacle unreadable = native;
	if (description->kind == PROCESS_NATIVE_AOT)
		unreadable = (struct obstacle){ "the heap of a NativeAOT program cannot be read",
						"To see its objects, publish it without PublishAot." };

	struct obstacle copy = first_of(first_of(unreadable, observing), memory);
	if (!copy.reason)
		copy = probe_dac(options, process, arena);
	if (!copy.reason)
		copy = from_error(arena, source_probe(process, CAPTURE_COPY),
				  "Detach any debugger, and resume the process if it is stopped.");
	struct obstacle fork = copy.reason ? copy : probe_injection(process, arena);
	struct obstacle precopy = copy;
	if (!precopy.reason)
		precopy = from_error(arena, source_probe(process, CAPTURE_PRECOPY),
				     "heapwatch uses fork or copy instead, which pause longer.");
	struct obstacle port = native;
	if (!port.reason)
		port = from_error(arena, diagnostics_probe(process), port_remedy(description));
	struct obstacle commands = first_of(first_of(native, observing), port);

	struct obstacle events = first_of(unreadable, commands);
	if (!events.reason)
		events = from_error(arena, source_probe(process, CAPTURE_EVENTS), CGROUP_REMEDY);

	const struct capability list[] = {
		capability("sampling", none),
		capability("container_limit", probe_cgroup(process, arena)),
		capability("regions", memory),
		capability("heap_precopy", precopy),
		capability("heap_fork", fork),
		capability("heap_copy", copy),
		capability("heap_events", events),
		capability("gc_events", port),
		capability("force_gc", commands),
		capability("recordings", commands),
		page_map(memory),
	};
	TRY_ALLOC(description->capabilities = arena_copy(arena, list, ARRAY_SIZE(list), sizeof(*list)));
	description->capability_count = ARRAY_SIZE(list);
	return NULL;
}
