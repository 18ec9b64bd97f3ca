#include "diagnostics/ipc.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "diagnostics/port.h"

#define MAGIC "DOTNET_IPC_V1"
#define REPLY_SET 0xff
#define RESUME_TIMEOUT_MS 10000

struct header {
	char magic[sizeof(MAGIC)];
	uint16_t size; /* the header's own included */
	uint8_t set;
	uint8_t command; /* in a reply, 0 or 0xff for a refusal */
	uint16_t reserved;
};

void ipc_put(struct ipc_payload *payload, const void *data, size_t size)
{
	if (payload->size > sizeof(payload->bytes) || size > sizeof(payload->bytes) - payload->size) {
		payload->size = SIZE_MAX;
		return;
	}
	if (size)
		memcpy(payload->bytes + payload->size, data, size);
	payload->size += size;
}

void ipc_put_number(struct ipc_payload *payload, uint64_t value, size_t size)
{
	ipc_put(payload, &value, size);
}

void ipc_put_text(struct ipc_payload *payload, const char *text)
{
	size_t units = *text ? strlen(text) + 1 : 0;
	ipc_put_number(payload, units, 4);
	for (size_t i = 0; i < units; i++)
		ipc_put_number(payload, (uint8_t)text[i], 2);
}

struct error *ipc_send(int fd, enum ipc_command command, const struct ipc_payload *payload)
{
	if (payload->size > sizeof(payload->bytes))
		return error_new(ERROR_INVALID, "a diagnostics command is longer than %zu bytes",
				 sizeof(payload->bytes));
	struct header header = { MAGIC, sizeof(header) + payload->size, command >> 8, command & 0xff, 0 };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)payload->bytes, payload->size } };
	/* One write, which a fresh socket always has room for: half a command would block the port. */
	ssize_t sent = sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL);
	if (sent != header.size)
		return error_os(sent < 0 ? errno : EIO, "writing to the diagnostics socket");
	return NULL;
}

static struct error *receive(int fd, double deadline_ms, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		double left_ms = deadline_ms - clock_monotonic_ms();
		if (left_ms <= 0)
			return error_new(ERROR_TIMEOUT,
					 "the runtime does not answer on its diagnostics socket: the process "
					 "may be stopped, or another tool may be holding the socket");
		poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)left_ms + 1);
		ssize_t got = recv(fd, (char *)data + done, size - done, MSG_DONTWAIT);
		if (got > 0)
			done += got;
		else if (got == 0 || errno == ECONNRESET)
			return error_new(ERROR_GONE,
					 "the runtime closed its diagnostics socket without an answer");
		else if (errno != EAGAIN && errno != EINTR)
			return error_os(errno, "reading the diagnostics socket");
	}
	return NULL;
}

struct error *ipc_receive(int fd, int timeout_ms, struct ipc_reply *ret)
{
	double deadline_ms = clock_monotonic_ms() + timeout_ms;
	struct header header;
	TRY(receive(fd, deadline_ms, &header, sizeof(header)));
	uint64_t value = 0;
	if (memcmp(header.magic, MAGIC, sizeof(MAGIC)) != 0 || header.set != REPLY_SET ||
	    header.size < sizeof(header) || header.size > sizeof(header) + sizeof(value))
		return error_new(ERROR_CORRUPT, "the diagnostics socket gave a malformed answer");
	TRY(receive(fd, deadline_ms, &value, header.size - sizeof(header)));
	const uint32_t unspecified_failure = 0x80004005;
	if (header.command == 0)
		*ret = (struct ipc_reply){ .value = value };
	else
		*ret = (struct ipc_reply){ .refusal = (uint32_t)value ?: unspecified_failure };
	return NULL;
}

/* Runs a command whose answer is an HRESULT. */
static struct error *call(const struct process *target, enum ipc_command command,
			  const struct ipc_payload *payload, int timeout_ms, uint32_t *ret)
{
	_cleanup_close_ int fd = -1;
	TRY(diagnostics_connect(target, &fd));
	TRY(ipc_send(fd, command, payload));
	struct ipc_reply reply = { 0 };
	TRY(ipc_receive(fd, timeout_ms, &reply));
	*ret = reply.refusal ?: (uint32_t)reply.value;
	return NULL;
}

struct error *ipc_attach_profiler(const struct process *target, const uint8_t clsid[16], const char *path,
				  const void *data, size_t data_size, int timeout_ms, uint32_t *ret)
{
	struct ipc_payload payload = { 0 };
	ipc_put_number(&payload, timeout_ms, 4);
	ipc_put(&payload, clsid, 16);
	ipc_put_text(&payload, path);
	ipc_put_number(&payload, data_size, 4);
	ipc_put(&payload, data, data_size);
	return call(target, IPC_ATTACH_PROFILER, &payload, timeout_ms, ret);
}

struct error *ipc_resume_runtime(const struct process *target)
{
	uint32_t result = 0;
	TRY(call(target, IPC_RESUME_RUNTIME, &(struct ipc_payload){ 0 }, RESUME_TIMEOUT_MS, &result));
	return result ? error_new(ERROR_GONE, "the runtime refused to resume (0x%08x)", result) : NULL;
}
