#include "heap/layout/client.h"

#include "base/cleanup.h"
#include "base/io.h"
#include "base/log.h"
#include "base/message.h"

#include <fcntl.h>
#include <poll.h>

enum { ATTEMPTS = 2, MAX_RESTARTS = 32, ANSWER_TIMEOUT_MS = 30000 };
#define MAX_ANSWER_BYTES (512 * MIB)

static const struct layout_request no_request;

void layout_client_deinit(struct layout_client *client)
{
	closep(&client->channel);
	closep(&client->memory_fd);
}

static struct error *send_question(struct layout_client *client, enum layout_question question,
				   const struct layout_request *request)
{
	/* A reader that takes nothing must not block us, so a request is always one packet. */
	TRY(io_wait(client->channel, POLLOUT, ANSWER_TIMEOUT_MS));
	struct layout_request attach = { .runtime_base = client->runtime_base };
	bool attaching = question == LAYOUT_ATTACH;
	return message_send_fds(client->channel, question, &layout_request_record,
				attaching ? &attach : request, &client->memory_fd, attaching);
}

static struct error *exchange(struct layout_client *client, enum layout_question question,
			      const struct layout_request *request, struct arena *arena, void *answer)
{
	if (!TAKE(client->sent, false))
		TRY(send_question(client, question, request));
	return message_expect(client->channel, question, MAX_ANSWER_BYTES, ANSWER_TIMEOUT_MS,
			      layout_answer_records[question], arena, answer);
}

static struct error *ask_once(struct layout_client *client, enum layout_question question,
			      const struct layout_request *request, struct arena *arena, void *answer)
{
	if (client->channel < 0) {
		TRY(client->host.start_layout_reader(client->host.context, &client->channel));
		if (question != LAYOUT_ATTACH)
			TRY(exchange(client, LAYOUT_ATTACH, NULL, arena, &client->runtime));
	}
	return exchange(client, question, request, arena, answer);
}

/* These three mean that the reader is dead, stuck or talking nonsense. It sends none of them itself. */
static bool reader_is_lost(const struct error *err)
{
	return err->code == ERROR_GONE || err->code == ERROR_TIMEOUT || err->code == ERROR_CORRUPT;
}

struct error *layout_ask(struct layout_client *client, enum layout_question question,
			 const struct layout_request *request, struct arena *arena, void *answer)
{
	for (int attempt = 1;; attempt++) {
		if (client->restarts > MAX_RESTARTS)
			return error_new(ERROR_UNSUPPORTED,
					 "the runtime's data access library keeps failing");
		struct error *err =
			ask_once(client, question, request ? request : &no_request, arena, answer);
		if (!err || !reader_is_lost(err))
			return err;
		closep(&client->channel);
		client->restarts += err->code == ERROR_TIMEOUT ? MAX_RESTARTS / 2 + 1 : 1;
		log_debug("the layout reader failed on question %d: %s", question, err->message);
		error_destroy(err);
		if (attempt == ATTEMPTS)
			return error_new(ERROR_CORRUPT, "the runtime's data access library crashed or hung");
	}
}

void layout_ask_ahead(struct layout_client *client, enum layout_question question)
{
	if (client->channel < 0)
		return;
	/* If this fails, so will layout_ask, which then starts another reader. */
	_cleanup_error_ struct error *err = send_question(client, question, &no_request);
	client->sent = !err;
}

struct error *layout_client_attach(struct layout_client *client, int memory_fd)
{
	int copy = fcntl(memory_fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return error_os(errno, "keeping the target's memory open");
	closep(&client->memory_fd);
	client->memory_fd = copy;
	if (TAKE(client->sent, false))
		closep(&client->channel);
	_cleanup_arena_ struct arena arena = { 0 };
	return layout_ask(client, LAYOUT_ATTACH, NULL, &arena, &client->runtime);
}
