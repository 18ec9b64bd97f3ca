/* Finding a class by the name that someone typed. */
#pragma once

#include "model/loaded_classes.h"
#include "model/types.h"

struct found_class {
	const char *name; /* in full */
	bool *members;	  /* by type: that class or, if it has no objects itself, those that derive from it */
	struct type_totals live;
};

/*
 * Namespaces may be left out, unless several classes would then fit. A class that was never loaded is
 * ERROR_NOT_FOUND. `loaded` may be NULL.
 */
struct error *class_lookup(const struct types *types, const struct loaded_classes *loaded, const char *typed,
			   struct arena *arena, struct found_class *ret);
