#include "base/message.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/io.h"

#include <poll.h>
#include <sys/socket.h>

#define KIND_ERROR UINT32_MAX
#define ERROR_BYTES (16 * KIB) /* an error is accepted whatever the receiver's limit */

struct packet_header {
	uint32_t kind;
	uint32_t more; /* whether another packet of this message follows */
};

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int))];
};

static const struct field error_fields[] = {
	FIELD_ENUM(struct error, code, ERROR_CODE_COUNT),
	FIELD(struct error, errnum),
	FIELD(struct error, message),
};
static const struct record_type error_record = RECORD_TYPE(struct error, error_fields);

void message_deinit(struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		closep(&message->fds[i]);
	buffer_deinit(&message->body);
	*message = (struct message){ 0 };
}

struct error *message_socket_pair(int ret[2])
{
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ret))
		return error_os(errno, "creating a socket pair");
	return NULL;
}

static struct error *transfer_error(int errnum)
{
	if (errnum == EPIPE || errnum == ECONNRESET)
		return error_new(ERROR_GONE, "the other heapwatch process has ended");
	return error_os(errnum, "passing a message");
}

static struct error *send_packet(int socket, struct packet_header header, const char *bytes, size_t size,
				 const int *fds, size_t fd_count)
{
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)bytes, size } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	union rights rights = { .space = { 0 } };
	if (fd_count) {
		rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.space + CMSG_LEN(0), fds, fd_count * sizeof(int));
		packet.msg_control = &rights;
		packet.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0 ? transfer_error(errno) : NULL;
}

struct error *message_send_fds(int socket, uint32_t kind, const struct record_type *type, const void *value,
			       const int *fds, size_t fd_count)
{
	if (fd_count > MESSAGE_MAX_FDS)
		return error_new(ERROR_LIMIT, "a message cannot carry %zu descriptors", fd_count);
	_cleanup_buffer_ struct buffer body = { 0 };
	if (type)
		record_encode(type, value, &body);
	TRY(buffer_check(&body));
	size_t sent = 0;
	do {
		size_t size = MIN(body.size - sent, (size_t)MESSAGE_PACKET_BYTES);
		struct packet_header header = { kind, sent + size < body.size };
		TRY(send_packet(socket, header, buffer_text(&body) + sent, size, fds, sent ? 0 : fd_count));
		sent += size;
	} while (sent < body.size);
	return NULL;
}

struct error *message_send(int socket, uint32_t kind, const struct record_type *type, const void *value)
{
	return message_send_fds(socket, kind, type, value, NULL, 0);
}

struct error *message_send_error(int socket, const struct error *err)
{
	return message_send(socket, KIND_ERROR, &error_record, err);
}

static void keep_descriptors(struct msghdr *packet, struct message *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = CMSG_LEN(0); at + sizeof(int) <= part->cmsg_len; at += sizeof(int)) {
			int fd;
			memcpy(&fd, (char *)part + at, sizeof(fd));
			if (message->fd_count < MESSAGE_MAX_FDS)
				message->fds[message->fd_count++] = fd;
			else
				close(fd);
		}
	}
}

static struct error *receive_packet(int socket, struct message *message, struct packet_header *ret)
{
	struct iovec parts[] = { { ret, sizeof(*ret) },
				 { buffer_reserve(&message->body, MESSAGE_PACKET_BYTES),
				   MESSAGE_PACKET_BYTES } };
	TRY_ALLOC(parts[1].iov_base);
	union rights rights;
	struct msghdr packet = { .msg_iov = parts,
				 .msg_iovlen = ARRAY_SIZE(parts),
				 .msg_control = &rights,
				 .msg_controllen = sizeof(rights) };
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));
	/* A peer that left our message unread is reported once, ahead of what it had sent. */
	if (size < 0 && errno == ECONNRESET)
		size = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));
	if (size < 0)
		return transfer_error(errno);
	keep_descriptors(&packet, message);
	if (!size)
		return transfer_error(EPIPE);
	if (packet.msg_flags & MSG_CTRUNC)
		return error_new(ERROR_LIMIT, "a message's descriptors were lost: too many are open");
	size_t body_size = (size_t)size - sizeof(*ret);
	if ((size_t)size < sizeof(*ret) || packet.msg_flags & MSG_TRUNC || (ret->more && !body_size))
		return error_new(ERROR_CORRUPT, "a message is malformed");
	buffer_commit(&message->body, body_size);
	return NULL;
}

static struct error *peer_error(const struct message *message)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct error sent;
	TRY(message_decode(message, &error_record, &arena, &sent));
	return error_copy(&sent);
}

struct error *message_receive(int socket, size_t limit, int timeout_ms, struct message *message)
{
	message_deinit(message);
	double deadline = clock_monotonic_ms() + timeout_ms;
	struct packet_header header = { .more = true };
	for (int left = timeout_ms; header.more; left = (int)MAX(deadline - clock_monotonic_ms(), 0)) {
		if (timeout_ms >= 0)
			TRY(io_wait(socket, POLLIN, left));
		TRY(receive_packet(socket, message, &header));
		if (message->body.size > (header.kind == KIND_ERROR ? ERROR_BYTES : limit))
			return error_new(ERROR_LIMIT, "a message is larger than the limit of %zu bytes",
					 limit);
	}
	message->kind = header.kind;
	return header.kind == KIND_ERROR ? peer_error(message) : NULL;
}

struct error *message_decode(const struct message *message, const struct record_type *type,
			     struct arena *arena, void *value)
{
	struct cursor in = cursor_over(message->body.data, message->body.size, "a message");
	return record_decode(type, &in, arena, value);
}

struct error *message_expect(int socket, uint32_t kind, size_t limit, int timeout_ms,
			     const struct record_type *type, struct arena *arena, void *value)
{
	_cleanup_message_ struct message message = { 0 };
	TRY(message_receive(socket, limit, timeout_ms, &message));
	if (message.kind != kind)
		return error_new(ERROR_CORRUPT, "got a message of kind %u instead of %u", message.kind, kind);
	return type ? message_decode(&message, type, arena, value) : NULL;
}
