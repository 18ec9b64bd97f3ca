/* One dump being read. */
#pragma once

#include "base/message.h"
#include "model/capture.h"
#include "protocol/dump.h"

struct snapshot_writer;

struct reading {
	struct dump_order order;
	int input, values_fd;
	uint64_t size;
	struct snapshot_writer *writer;
	struct arena arena;
	/* Each format fills in what it knows. */
	struct capture capture;
	struct capture_part heap_part;
};

/* reading.c */

void reading_report(enum capture_phase phase, uint64_t done, uint64_t total);
struct error *reading_ask(enum dump_message kind, const struct record_type *type, const void *argument,
			  struct message *answer);

/* core_source.c: writes the heap's sections. */
struct error *read_core(struct reading *reading);
