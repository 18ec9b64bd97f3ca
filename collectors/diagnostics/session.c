#include "diagnostics/session.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "diagnostics/ipc.h"
#include "diagnostics/port.h"
#include "diagnostics/runtime_events.h"
#include "process/cgroup.h"

#define KEYWORD_GC 0x1
#define KEYWORD_LOADER 0x8
#define KEYWORD_JIT 0x10
#define KEYWORD_IL_MAP 0x20000
#define KEYWORD_TYPE 0x80000
#define KEYWORD_HEAP_DUMP 0x100000
#define KEYWORD_OBJECTS_HIGH 0x200000
#define KEYWORD_MOVEMENT 0x400000
#define KEYWORD_COLLECT 0x800000
#define KEYWORD_TYPE_NAMES 0x1000000
#define KEYWORD_OBJECTS_LOW 0x2000000 /* together with the high one: every object */
#define KEYWORD_SAMPLING 0x80000000000

#define KEYWORDS_MOVEMENT (KEYWORD_GC | KEYWORD_MOVEMENT)
#define KEYWORDS_CODE (KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_IL_MAP)
#define KEYWORDS_TYPES (KEYWORD_TYPE | KEYWORD_TYPE_NAMES)

#define LEVEL_INFORMATION 4
#define LEVEL_VERBOSE 5
#define FORMAT_NETTRACE 1

#define START_TIMEOUT_MS 15000
#define COLLECT_TIMEOUT_MS 600000

static const struct kind {
	uint64_t keywords;
	uint32_t level;
	uint32_t buffer_mb;
	bool rundown;
	bool ends_by_itself;
} kinds[SESSION_KIND_COUNT] = {
	[SESSION_GC] = { KEYWORD_GC, LEVEL_INFORMATION, 8 },
	[SESSION_MOVEMENT] = { KEYWORDS_MOVEMENT, LEVEL_INFORMATION, 256 },
	/* The verbose GC events include the allocation tick. */
	[SESSION_ALLOCATIONS] = { KEYWORDS_MOVEMENT | KEYWORDS_CODE, LEVEL_VERBOSE, 128 },
	[SESSION_EXACT] = { KEYWORDS_MOVEMENT | KEYWORDS_CODE | KEYWORDS_TYPES | KEYWORD_OBJECTS_HIGH |
				    KEYWORD_OBJECTS_LOW,
			    LEVEL_VERBOSE, 2048 },
	[SESSION_COLLECT] = { KEYWORD_GC | KEYWORD_COLLECT, LEVEL_INFORMATION, 1, .ends_by_itself = true },
	[SESSION_RUNDOWN] = { KEYWORD_LOADER, LEVEL_INFORMATION, 256, .rundown = true,
			      .ends_by_itself = true },
	[SESSION_HEAP_DUMP] = { KEYWORDS_MOVEMENT | KEYWORDS_TYPES | KEYWORD_HEAP_DUMP | KEYWORD_COLLECT,
				LEVEL_VERBOSE, 1024, .ends_by_itself = true },
	[SESSION_NUDGE] = { KEYWORD_GC, LEVEL_INFORMATION, 1, .ends_by_itself = true },
};

/* What SESSION_ALLOCATIONS keeps where events can be chosen one by one. */
static const uint32_t sampled_events[] = {
	EVENT_GC_START,
	EVENT_GC_END,
	EVENT_GC_RESTART_BEGIN,
	EVENT_GC_BULK_SURVIVING_RANGES,
	EVENT_GC_BULK_MOVED_RANGES,
	EVENT_GC_GENERATION_RANGE,
	EVENT_METHOD_LOAD,
	EVENT_METHOD_UNLOAD,
	EVENT_MODULE_LOAD,
	EVENT_METHOD_IL_MAP,
	EVENT_ALLOCATION_SAMPLED,
};

bool session_ends_by_itself(enum session_kind kind)
{
	return kinds[kind].ends_by_itself;
}

/* The buffer is the target's memory, so it never gets more than a quarter of the room that is left. */
static uint32_t default_buffer_mb(const struct process *target, const struct kind *kind)
{
	struct cgroup cgroup;
	struct headroom headroom = { 0 };
	_cleanup_error_ struct error *error = cgroup_locate(target, &cgroup);
	if (error || (error = cgroup_headroom(&cgroup, &headroom)))
		return kind->buffer_mb;
	uint64_t room_mb = (headroom.bytes >> 22) ?: 1;
	return room_mb < kind->buffer_mb ? room_mb : kind->buffer_mb;
}

static void put_provider(struct ipc_payload *payload, uint64_t keywords, uint32_t level)
{
	ipc_put_number(payload, 1, 4);
	ipc_put_number(payload, keywords, 8);
	ipc_put_number(payload, level, 4);
	ipc_put_text(payload, "Microsoft-Windows-DotNETRuntime");
	ipc_put_text(payload, "");
}

static struct error *send_plain(int fd, const struct kind *kind, uint32_t buffer_mb)
{
	struct ipc_payload payload = { 0 };
	ipc_put_number(&payload, buffer_mb, 4);
	ipc_put_number(&payload, FORMAT_NETTRACE, 4);
	ipc_put_number(&payload, kind->rundown, 1);
	put_provider(&payload, kind->keywords, kind->level);
	return ipc_send(fd, IPC_COLLECT_TRACING_2, &payload);
}

/* The command and the AllocationSampled event both came with .NET 10, so one is the probe for the other. */
static struct error *send_sampled(int fd, const struct kind *kind, uint32_t buffer_mb)
{
	struct ipc_payload payload = { 0 };
	ipc_put_number(&payload, 0, 4); /* a streaming session */
	ipc_put_number(&payload, buffer_mb, 4);
	ipc_put_number(&payload, FORMAT_NETTRACE, 4);
	ipc_put_number(&payload, 0, 8);	   /* no rundown */
	ipc_put_number(&payload, true, 1); /* stacks */
	put_provider(&payload, kind->keywords | KEYWORD_SAMPLING, kind->level);
	ipc_put_number(&payload, true, 1); /* the ids are those to keep */
	ipc_put_number(&payload, ARRAY_SIZE(sampled_events), 4);
	ipc_put(&payload, sampled_events, sizeof(sampled_events));
	return ipc_send(fd, IPC_COLLECT_TRACING_5, &payload);
}

static struct error *send_stop(int fd, uint64_t id)
{
	struct ipc_payload payload = { 0 };
	ipc_put_number(&payload, id, 8);
	return ipc_send(fd, IPC_STOP_TRACING, &payload);
}

static struct error *attempt(const struct process *target, const struct kind *kind, uint32_t buffer_mb,
			     struct error *(*send)(int, const struct kind *, uint32_t), uint32_t *refusal,
			     struct session *ret)
{
	_cleanup_close_ int stream = -1;
	_cleanup_close_ int stop = -1;
	TRY(diagnostics_connect(target, &stream));
	/*
	 * While a session that forces a GC is open, every other session that starts forces one more. Holding
	 * the next place in the runtime's queue keeps all other clients out until this one has been stopped.
	 */
	if (kind->ends_by_itself)
		TRY(diagnostics_connect(target, &stop));
	TRY(send(stream, kind, buffer_mb));
	struct ipc_reply reply = { 0 };
	TRY(ipc_receive(stream, kind->keywords & KEYWORD_COLLECT ? COLLECT_TIMEOUT_MS : START_TIMEOUT_MS,
			&reply));
	*refusal = reply.refusal;
	if (reply.refusal)
		return NULL;
	if (kind->ends_by_itself)
		TRY(send_stop(stop, reply.value));
	if (shutdown(stream, SHUT_WR) < 0)
		return error_os(errno, "shutting an event stream for writing");
	*ret = (struct session){ TAKE_FD(stream), reply.value };
	return NULL;
}

struct error *session_start(const struct process *target, enum session_kind kind, uint32_t buffer_mb,
			    struct session *ret)
{
	if ((unsigned)kind >= SESSION_KIND_COUNT || buffer_mb > SESSION_MAX_BUFFER_MB)
		return error_new(ERROR_INVALID, "there is no event session of kind %u with %u MB", kind,
				 buffer_mb);
	buffer_mb = buffer_mb ?: default_buffer_mb(target, &kinds[kind]);
	uint32_t refusal = IPC_UNKNOWN_COMMAND;
	if (kind == SESSION_ALLOCATIONS)
		TRY(attempt(target, &kinds[kind], buffer_mb, send_sampled, &refusal, ret));
	if (refusal == IPC_UNKNOWN_COMMAND)
		TRY(attempt(target, &kinds[kind], buffer_mb, send_plain, &refusal, ret));
	if (refusal)
		return error_new(
			ERROR_BUSY,
			"the runtime of process %d refused an event session (0x%08x): it allows 64 at once",
			target->pid, refusal);
	return NULL;
}

struct error *session_stop(const struct process *target, uint64_t id)
{
	_cleanup_close_ int fd = -1;
	TRY(diagnostics_connect(target, &fd));
	return send_stop(fd, id);
}
