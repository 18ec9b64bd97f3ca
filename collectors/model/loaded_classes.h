/* The classes that the runtime had loaded, whether or not they have objects. */
#pragma once

#include "model/section.h"

struct loaded_classes {
	const char **names; /* as in the types section. Interfaces and open generic types are left out */
	size_t name_count;
};

extern const struct record_type loaded_classes_record;
extern const struct section_type loaded_classes_section;
