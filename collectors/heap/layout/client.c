#include "heap/layout/client.h"

#include "base/cleanup.h"
#include "base/io.h"
#include "base/log.h"
#include "base/message.h"

#include <fcntl.h>
#include <poll.h>

enum { ATTEMPTS = 2, MAX_RESTARTS = 32, ANSWER_TIMEOUT_MS = 20000 };
#define MAX_ANSWER_BYTES (512 * MIB)

static const struct layout_request no_request;

void layout_client_init(struct layout_client *client, const struct heap_reader_host *host,
			uint64_t runtime_base)
{
	*client = (struct layout_client){ *host, runtime_base, layered_memory_empty(), .channel = -1 };
}

void layout_client_deinit(struct layout_client *client)
{
	closep(&client->channel);
	layered_memory_close(&client->memory);
}

static struct error *send_question(struct layout_client *client, enum layout_question question,
				   const struct layout_request *request)
{
	/* A reader that takes nothing must not block us, so a request is always one packet. */
	TRY(io_wait(client->channel, POLLOUT, ANSWER_TIMEOUT_MS));
	if (question > LAYOUT_ADD_SAVED)
		return message_send(client->channel, question, &layout_request_record, request);
	struct layout_request attach = { .runtime_base = client->runtime_base };
	size_t missing = client->memory.fds[LAYER_SAVED] < 0;
	return message_send_fds(client->channel, question, &layout_request_record, &attach,
				client->memory.fds + missing, LAYER_COUNT - missing);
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
			return error_new(ERROR_INCONSISTENT,
					 "the runtime's data access library keeps failing");
		struct error *err =
			ask_once(client, question, request ? request : &no_request, arena, answer);
		if (!err || !reader_is_lost(err))
			return err;
		closep(&client->channel);
		/* A crash is worth another try. A hang would only be waited for again. */
		bool hung = err->code == ERROR_TIMEOUT;
		client->restarts += hung ? MAX_RESTARTS / 2 + 1 : 1;
		log_line(hung ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
			 "the layout reader failed on question %d: %s", question, err->message);
		error_destroy(err);
		if (hung || attempt == ATTEMPTS)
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

struct error *layout_client_set_memory(struct layout_client *client, int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return error_os(errno, "keeping the target's memory open");
	layered_memory_close(&client->memory);
	client->memory.fds[LAYER_TARGET] = copy;
	return layout_client_attach(client);
}

struct error *layout_client_attach(struct layout_client *client)
{
	if (TAKE(client->sent, false))
		closep(&client->channel);
	_cleanup_arena_ struct arena arena = { 0 };
	return layout_ask(client, LAYOUT_ATTACH, NULL, &arena, &client->runtime);
}
