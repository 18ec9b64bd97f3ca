/* The walker's end of the socket to the layout reader. It restarts a reader that dies or hangs. */
#pragma once

#include "heap/heap_reader.h"
#include "heap/layout/protocol.h"

struct layout_client {
	struct heap_reader_host host;
	uint64_t runtime_base;
	int memory_fd;
	int channel; /* -1 while no reader runs */
	struct layout_runtime runtime;
	unsigned restarts;
	bool sent; /* a question awaits its answer */
};

#define LAYOUT_CLIENT_INIT ((struct layout_client){ .memory_fd = -1, .channel = -1 })

void layout_client_deinit(struct layout_client *client);

/* Starts a reader if none runs, and has it read this memory afresh. The descriptor is duplicated. */
struct error *layout_client_attach(struct layout_client *client, int memory_fd);

/*
 * `answer` is of the question's type, and its memory comes from `arena`. `request` may be NULL.
 * ERROR_CORRUPT means that this question kills every reader; others may still be answered.
 */
struct error *layout_ask(struct layout_client *client, enum layout_question question,
			 const struct layout_request *request, struct arena *arena, void *answer);

/* Lets the reader work meanwhile. The next layout_ask must be of this question, with no request. */
void layout_ask_ahead(struct layout_client *client, enum layout_question question);
