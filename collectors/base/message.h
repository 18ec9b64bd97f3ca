/*
 * Messages between our processes, over a blocking SOCK_SEQPACKET pair: a kind that the two ends
 * agree on, a record and some descriptors. A large record travels in several packets, so only one
 * thread at a time may send on a socket unless its records stay under MESSAGE_PACKET_BYTES. The
 * receiver trusts nothing. A closed peer is ERROR_GONE. The only system calls are sendmsg, recvmsg
 * and, for a timeout, poll.
 */
#pragma once

#include "base/record.h"

enum { MESSAGE_MAX_FDS = 16, MESSAGE_PACKET_BYTES = 32 << 10 };

/* Start with the zero value. */
struct message {
	uint32_t kind;
	struct buffer body;
	int fds[MESSAGE_MAX_FDS]; /* closed with the message, unless taken with TAKE_FD */
	size_t fd_count;
};

void message_deinit(struct message *message);
#define _cleanup_message_ __attribute__((cleanup(message_deinit)))

/* Both ends are close-on-exec. */
struct error *message_socket_pair(int ret[2]);

/* `type` is NULL for a message with no record. The descriptors stay the caller's. */
struct error *message_send_fds(int socket, uint32_t kind, const struct record_type *type, const void *value,
			       const int *fds, size_t fd_count);
struct error *message_send(int socket, uint32_t kind, const struct record_type *type, const void *value);
/* Makes the peer's message_receive return a copy of `err`, which stays the caller's. */
struct error *message_send_error(int socket, const struct error *err);

/* Replaces `message` with the next one, of at most `limit` bytes. A negative timeout is none. */
struct error *message_receive(int socket, size_t limit, int timeout_ms, struct message *message);
struct error *message_decode(const struct message *message, const struct record_type *type,
			     struct arena *arena, void *value);

/* Receives and decodes a message that must be of this kind. `type` may be NULL. */
struct error *message_expect(int socket, uint32_t kind, size_t limit, int timeout_ms,
			     const struct record_type *type, struct arena *arena, void *value);
