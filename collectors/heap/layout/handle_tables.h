/*
 * Handles, read straight from the runtime's tables. The library's own listing takes time that grows with the
 * square of their number, and a leak can have millions.
 */
#pragma once

#include "heap/layout/answers.h"

/* The types that programs make many of are all below this. */
enum { HANDLE_TYPES = DAC_HANDLE_DEPENDENT + 1 };

enum { HANDLES_A_BLOCK = 64 };

struct handle_block {
	uint64_t address;
	uint64_t secondaries; /* of dependent handles: where their values are, in the same order */
	uint32_t type;
};

struct handle_tables {
	VECTOR(struct handle_block) blocks;
	size_t counts[HANDLE_TYPES]; /* of handles that have an object */
};

/* False if the tables are not laid out as expected. */
bool handle_tables_read(struct dac *dac, struct handle_tables *out);
void handle_tables_deinit(struct handle_tables *tables);
