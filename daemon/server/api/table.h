/*
 * Every list of the API is a table of columns, from which sorting, filtering, paging, totals, comparison,
 * JSON and CSV derive. Rows are read in place, so a list of millions costs one pass for a page.
 *
 *	static const struct column columns[] = {
 *		{ "name", CELL_TEXT, COLUMN_FILTER | COLUMN_KEY, CELL_AT(struct module, name) },
 *		{ "resident_bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, .get = resident_bytes },
 *		{ NULL },
 *	};
 *	static const struct table table = { "modules", columns, .sort = "-resident_bytes" };
 *
 *	struct listing listing = { .rows = ROWS(modules, count) };
 *	return table_reply(request, &table, &listing);
 */
#pragma once

#include "api/request.h"
#include "base/unknown.h"

/* For route.parameters. */
#define LIST_PARAMETERS "limit offset sort filter format"

#define LIST_DEFAULT_LIMIT 100
#define LIST_MAX_LIMIT 10000
/* CSV gives every row unless `limit` is set, and refuses a table longer than this. */
#define LIST_MAX_CSV_ROWS 1000000

/* Which member of a cell holds the value, and what stands for null. */
enum cell_type {
	CELL_TEXT,    /* text; NULL or "" */
	CELL_NUMBER,  /* number; UNKNOWN */
	CELL_SIGNED,  /* integer; UNKNOWN_SIGNED */
	CELL_REAL,    /* real; NAN */
	CELL_FLAG,    /* number, 0 or 1; UNKNOWN */
	CELL_ADDRESS, /* number; UNKNOWN */
	CELL_TIME,    /* integer, in milliseconds; 0 */
	CELL_ID,      /* number, written after the column's prefix; UNKNOWN */
};

#define UNKNOWN_SIGNED INT64_MIN

union cell {
	const char *text; /* must last as long as the request */
	uint64_t number;
	int64_t integer;
	double real;
};

enum column_flag {
	COLUMN_FILTER = 1,     /* `filter` searches it. A flag that is set matches the column's name */
	COLUMN_CODE_NAME = 64, /* a type or a method, which `filter` also matches without namespaces */
	COLUMN_CONTENTS = 128, /* the text of a value, as value_contents() takes it */
	COLUMN_TOTAL = 2,      /* its sum over the filtered rows goes in `totals` */
	/* The rest matter only with a baseline. */
	COLUMN_KEY = 4,	     /* rows that agree in all such columns are the same row */
	COLUMN_FIGURE = 8,   /* also in `baseline` and `change`; 0 on the side that lacks the row */
	COLUMN_OWN = 16,     /* also in `baseline`; null on the side that lacks the row, as an id is */
	COLUMN_COMPARED = 32 /* left out when there is no baseline */
};

/* Which row of each side. */
struct row_pair {
	uint32_t current, baseline;
};

#define NO_ROW UINT32_MAX

/*
 * A column reads its cells in one way: CELL_AT(), `get`, `get_many` or `of_pair`; and on two threads at once.
 */
struct column {
	const char *name; /* "capture.method" nests in JSON. NULL ends the list */
	enum cell_type type;
	unsigned flags;
	size_t offset, size;
	bool is_array;
	union cell (*get)(const void *source, size_t row);
	/* For lists of millions: see DEFINE_GET_MANY(). */
	void (*get_many)(const void *source, const uint32_t *rows, size_t count, union cell *ret);
	/* For what needs both sides, such as a status. `context` is the listing's. */
	union cell (*of_pair)(const void *context, struct row_pair pair);
	const char *prefix; /* for CELL_ID; on a number, what `filter` may put before it, as in "#8" */
};

/*
 * A member of the row's struct: an integer or bool of any width, a double, a string pointer or a char array.
 */
#define CELL_AT(type, member)                                                                                \
	.offset = offsetof(type, member), .size = sizeof(((type *)0)->member),                               \
	.is_array = __builtin_types_compatible_p(__typeof__(((type *)0)->member), char[])

/* Defines `get##_many`, a loop that the compiler can inline `get` into. */
#define DEFINE_GET_MANY(get)                                                                                 \
	static void get##_many(const void *source, const uint32_t *rows, size_t count,                       \
			       union cell *restrict ret)                                                     \
	{                                                                                                    \
		for (size_t i = 0; i < count; i++)                                                           \
			ret[i] = get(source, rows[i]);                                                       \
	}

struct table {
	const char *name; /* for the name of a CSV file */
	const struct column *columns;
	const char *sort; /* the default; NULL keeps the rows' order */
	/*
	 * Optional: adds to a row's JSON what fits no column. A row that is gone comes with the baseline's
	 * source.
	 */
	struct error *(*extend)(const void *source, size_t row, json_t *item);
};

struct rows {
	const void *source; /* an array for CELL_AT(), and anything at all for `get` */
	size_t count;	    /* below NO_ROW */
	size_t stride;	    /* the size of the array's elements */
};

#define ROWS(array, length)                                                                                  \
	((struct rows){ .source = (array), .count = (length), .stride = sizeof(*(array)) })

struct listing {
	struct rows rows;
	/* Rows that are already in the order of some `sort`, such as "-bytes", are paged without a pass. */
	const char *order;

	bool compared; /* there is a baseline, and these are its rows */
	struct rows baseline;
	/*
	 * Optional. By default rows pair up by their COLUMN_KEY cells; those with equal keys pair up in
	 * order.
	 */
	const struct row_pair *pairs;
	size_t pair_count;

	const void *context;
	const char *notes[4]; /* sentences for `notes`; any may be NULL */
	json_t *extra;	      /* optional: more members for the list's object; stays the caller's */
};

/* Answers with the page that the request's parameters ask for. Ties keep the rows' order; null comes last. */
struct error *table_reply(struct request *request, const struct table *table, const struct listing *listing);

/*
 * The usual list of a snapshot: loads the rows of the request's snapshot and of its baseline, if it has one,
 * and answers. `load` can take memory from request_arena().
 */
struct error *table_reply_for_snapshot(struct request *request, const struct table *table,
				       struct error *(*load)(struct request *request,
							     struct snapshot *snapshot, struct rows *ret));

/* One row as the list would give it. With a baseline, `row` counts pairs. */
struct error *table_item(const struct table *table, const struct listing *listing, size_t row, json_t **ret);
