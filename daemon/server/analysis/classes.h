/*
 * The class list and its comparison. A class is all the types with one assembly and full name: there are
 * several when an assembly was loaded or emitted more than once.
 */
#pragma once

#include "model/types.h"

#define ALL_GENERATIONS GENERATION_COUNT
#define NO_CLASS UINT32_MAX

struct class
{
	const char *name, *module; /* these point into the types */
	uint32_t type;		   /* the first of its types, which stands for them all */
	uint64_t count, bytes;	   /* live */
	const char *label;
};

struct classes {
	struct class *items; /* by `type` */
	size_t count;
	uint32_t *of_type; /* for each type, the index of its class; NO_CLASS if that has nothing live */
};

/* The classes that have live objects in a generation. */
struct error *classes_list(const struct types *types, enum generation generation, struct arena *arena,
			   struct classes *ret);

/* For each type, the type that stands for its class. */
struct error *classes_representatives(const struct types *types, struct arena *arena, uint32_t **ret);

/* Indexes of classes; NO_CLASS on the side that lacks it. */
struct class_pair {
	uint32_t current, baseline;
};

/* Pair i is the current class i. Those that only the baseline has follow. */
struct error *classes_compare(const struct classes *current, const struct classes *baseline,
			      struct arena *arena, struct class_pair **ret, size_t *count);

/* A class on both sides; all zeros on the side that lacks it. */
struct class_change {
	struct class now, then;
};

/* The same pairs, by value. */
struct error *classes_changes(const struct classes *current, const struct classes *baseline,
			      struct arena *arena, struct class_change **ret, size_t *count);

/* Orders ties. Type ids will not do, since they depend on which thread met a type first. */
int classes_by_name(const struct class *a, const struct class *b);

/* Writes the largest classes by bytes, largest first, and gives their number: at most `limit`. */
size_t classes_largest(const struct classes *classes, size_t limit, struct class *ret);

/*
 * A copy of `types` with the names that `better`, of the same process, has for them. `events` cannot give a
 * nested type its full name where its assembly has no file of its own.
 */
struct error *types_borrow_names(const struct types *types, const struct types *better, struct arena *arena,
				 const struct types **ret);
