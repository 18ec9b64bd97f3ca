/* The walker's end of the socket to the layout reader. It restarts a reader that dies or hangs. */
#pragma once

#include "heap/heap_reader.h"
#include "heap/layered_memory.h"
#include "heap/layout/protocol.h"

struct layout_client {
	struct heap_reader_host host;
	uint64_t runtime_base;
	struct layered_memory memory;
	int channel; /* -1 while no reader runs */
	struct layout_runtime runtime;
	unsigned restarts;
	bool sent; /* a question awaits its answer */
};

void layout_client_init(struct layout_client *client, const struct heap_reader_host *host,
			uint64_t runtime_base);
void layout_client_deinit(struct layout_client *client);

/* Drops what was saved, and attaches. The descriptor is duplicated. */
struct error *layout_client_set_memory(struct layout_client *client, int fd);

static inline struct memory_file layout_client_frozen(const struct layout_client *client)
{
	return memory_file(client->memory.fds[LAYER_TARGET]);
}

/* Starts a reader if none runs, and has it read memory afresh. */
struct error *layout_client_attach(struct layout_client *client);

/*
 * `answer` is of the question's type, and its memory comes from `arena`. `request` may be NULL.
 * ERROR_CORRUPT means that this question kills every reader; others may still be answered.
 */
struct error *layout_ask(struct layout_client *client, enum layout_question question,
			 const struct layout_request *request, struct arena *arena, void *answer);

/* Lets the reader work meanwhile. The next layout_ask must be of this question, with no request. */
void layout_ask_ahead(struct layout_client *client, enum layout_question question);
