/* Memory that holds nothing of use. */
#pragma once

#include "analysis/heap_view.h"

enum waste_kind { WASTE_EMPTY, WASTE_SPARSE, WASTE_DUPLICATE_STRINGS, WASTE_GARBAGE, WASTE_KIND_COUNT };

/* "empty", "sparse", "duplicate_strings", "garbage" */
extern const char *const waste_kind_names[WASTE_KIND_COUNT];

/* The collections or arrays of one type in one field, the copies of one string, or the garbage of one class.
 */
struct waste_row {
	const char *kind, *type;
	const char *owner; /* NULL for garbage */
	uint64_t count, wasted_bytes;
	uint64_t used, capacity; /* elements, over them all; or UNKNOWN */
	uint64_t bytes_each;	 /* of a string; else UNKNOWN */
	uint64_t example;	 /* an object, or UNKNOWN */
	const char *text;	 /* of a string, for whoever has its values to fill in */
	bool cut;
};

/* Of one kind, or with WASTE_KIND_COUNT of all. A view that has only its types gives only garbage. */
struct error *waste_list(const struct heap_view *view, enum waste_kind kind, struct arena *arena,
			 struct waste_row **ret, size_t *ret_count);
