/* The commonest values of a field over a class, or of a dictionary's keys. */
#pragma once

#include "analysis/values/value_format.h"

/* Of more values than this, so many are drawn at random. */
enum { TALLY_MAX_COUNTED = 500000, TALLY_MAX_PREFIXES = 20 };

struct tally_query {
	const bool *members; /* by type: the class. NULL for `object` alone */
	uint32_t object;
	const char *field; /* names between dots; NULL for the objects themselves */
	bool keys;	   /* of the dictionaries or sets found there */
};

struct tally_row {
	const char *text, *kind;
	uint64_t count;
	uint64_t bytes;	  /* of the class's objects, and of what the value refers to, each counted once */
	double share;	  /* of those counted */
	uint64_t example; /* an object */
	bool cut;
};

struct tally {
	struct tally_row *rows;
	size_t row_count;
	struct tally_row prefixes[TALLY_MAX_PREFIXES]; /* of strings; the commonest first */
	size_t prefix_count;
	uint64_t counted;
	bool sampled;	 /* some were left out */
	bool first_only; /* those were a table's last keys, so the rest are no fair sample */
};

/* ERROR_INVALID, with the names that there are, for a field that no object has. */
struct error *tally_values(const struct value_view *view, const struct tally_query *query,
			   struct arena *arena, struct tally *ret);
