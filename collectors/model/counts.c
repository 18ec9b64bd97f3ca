#include "model/counts.h"

#include "base/unknown.h"
#include "base/util.h"

#include <stdlib.h>

static const struct field counts_fields[] = {
	FIELD_DELTA_COLUMN(struct counts, objects, count),
	FIELD_COLUMN(struct counts, counts, count),
	FIELD_COLUMN(struct counts, capacities, count),
};
static const struct record_type counts_record = RECORD_TYPE(struct counts, counts_fields);
const struct section_type counts_section = { .name = "counts", .record = &counts_record };

static uint64_t widen(uint32_t figure)
{
	return figure == COUNT_UNKNOWN ? UNKNOWN : figure;
}

struct fill counts_at(const struct counts *counts, size_t index)
{
	return (struct fill){ widen(counts->counts[index]), widen(counts->capacities[index]) };
}

static int compare_objects(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct fill counts_of_object(const struct counts *counts, uint32_t object)
{
	const uint32_t *found = counts && counts->count ? bsearch(&object, counts->objects, counts->count,
								  sizeof(object), compare_objects)
							: NULL;
	return found ? counts_at(counts, (size_t)(found - counts->objects))
		     : (struct fill){ UNKNOWN, UNKNOWN };
}
