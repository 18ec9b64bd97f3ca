#include "analysis/class_lookup.h"

#include <string.h>

#include "base/text.h"

#define DELIMITERS "<>,[] "

/* Each name in `typed` must be a name of `full`, or its end after a dot. A + may stand for a dot. */
static bool fits(const char *typed, const char *full)
{
	for (;; typed++, full++) {
		typed += strspn(typed, " ");
		full += strspn(full, " ");
		size_t given = strcspn(typed, DELIMITERS), whole = strcspn(full, DELIMITERS);
		if (given > whole || (given < whole && (!given || full[whole - given - 1] != '.')))
			return false;
		for (full += whole - given; given--; typed++, full++)
			if (*typed != *full && !(*typed == '+' && *full == '.'))
				return false;
		if (*typed != *full || !*typed)
			return *typed == *full;
	}
}

struct error *class_lookup(const struct types *types, const struct loaded_classes *loaded, const char *typed,
			   struct arena *arena, struct found_class *ret)
{
	const char *name = NULL, *rival = NULL;
	for (size_t i = 0;
	     i < types->type_count + (loaded ? loaded->name_count : 0) && !text_equal(name, typed); i++) {
		const char *full =
			i < types->type_count ? types->types[i].name : loaded->names[i - types->type_count];
		if (!fits(typed, full) || text_equal(full, name))
			continue;
		rival = text_equal(full, typed) ? NULL : name;
		name = full;
	}
	if (rival)
		return error_new(ERROR_INVALID, "\"%s\" could be %s or %s: give its namespace", typed, rival,
				 name);
	*ret = (struct found_class){ name, .members = arena_new(arena, bool, types->type_count) };
	TRY_ALLOC(ret->members);
	for (int derived = 0; name && derived < 2 && !ret->live.count; derived++) {
		for (uint32_t i = 0; i < types->type_count; i++) {
			ret->members[i] = derived ? type_derives_from(types, i, name)
						  : text_equal(types->types[i].name, name);
			ret->live.count += ret->members[i] ? types->types[i].live.count : 0;
			ret->live.bytes += ret->members[i] ? types->types[i].live.bytes : 0;
		}
	}
	if (!loaded && !ret->live.count)
		return error_new(ERROR_NOT_FOUND,
				 "no live object is of a class named \"%s\", and this file does not tell "
				 "which other classes were loaded",
				 typed);
	return name ? NULL
		    : error_new(ERROR_NOT_FOUND,
				"the process had loaded no class named \"%s\". An interface, or a generic "
				"class without its arguments, cannot be counted",
				typed);
}
