/*
 * Handles, read straight from the runtime's tables. The library's own listing takes time that grows with the
 * square of their number, and a leak can have millions.
 */
#pragma once

#include "layout_reader/answers.h"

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
	struct map types;	     /* by the address of a block */
	size_t taken;		     /* handles of those types that are not free */
	size_t counts[HANDLE_TYPES]; /* with the empty ones, which cost the library as much */
};

/* How many tables a server GC has, going by the target's memory alone; 0 if that cannot be told. */
uint32_t handle_tables_count(struct dac *dac);

/* False if the tables are not laid out as expected. */
bool handle_tables_read(struct dac *dac, struct handle_tables *out);
/* Whether a handle that the library lists lies in a block of its type. */
bool handle_tables_hold(const struct handle_tables *tables, const struct dac_handle *handle);
void handle_tables_deinit(struct handle_tables *tables);
