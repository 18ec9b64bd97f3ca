/* The messages of the .NET diagnostics IPC protocol. A connection carries one command and its reply. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "process/process.h"

/* With this at 1 in its environment, a runtime waits at start-up for ipc_resume_runtime(). */
#define IPC_SUSPEND_VARIABLE "DOTNET_DefaultDiagnosticPortSuspend"
/* By this age a runtime that has no socket will not get one, and does not wait. */
#define IPC_SOCKET_APPEARS_WITHIN_MS 60000

/* A command set in the high byte, and a command of that set in the low one. */
enum ipc_command {
	IPC_STOP_TRACING = 0x0201,
	IPC_COLLECT_TRACING_2 = 0x0203,
	IPC_COLLECT_TRACING_5 = 0x0206,
	IPC_ATTACH_PROFILER = 0x0301,
	IPC_RESUME_RUNTIME = 0x0401,
};

#define IPC_UNKNOWN_COMMAND 0x80131385u

/* A command's payload. Start it zeroed; one that outgrows its space is refused when it is sent. */
struct ipc_payload {
	uint8_t bytes[8192];
	size_t size;
};

void ipc_put(struct ipc_payload *payload, const void *data, size_t size);
/* A little-endian integer of `size` bytes. */
void ipc_put_number(struct ipc_payload *payload, uint64_t value, size_t size);
/* `text` is ASCII. */
void ipc_put_text(struct ipc_payload *payload, const char *text);

struct ipc_reply {
	uint32_t refusal; /* the runtime's HRESULT if it refused, else 0 */
	uint64_t value;	  /* the first bytes of an answer: a session id or an HRESULT */
};

struct error *ipc_send(int fd, enum ipc_command command, const struct ipc_payload *payload);
/* Reads the reply and nothing after it. A refusal is no error here. */
struct error *ipc_receive(int fd, int timeout_ms, struct ipc_reply *ret);

/*
 * Has the runtime load the library at `path` (ASCII, as the target sees it) as a profiler, and pass it
 * `data`. `ret` is the runtime's HRESULT: 0, or why it did not keep the library.
 */
struct error *ipc_attach_profiler(const struct process *target, const uint8_t clsid[16], const char *path,
				  const void *data, size_t data_size, int timeout_ms, uint32_t *ret);

/* Lets a runtime that waits at start-up go on. It does nothing to one that runs. */
struct error *ipc_resume_runtime(const struct process *target);
