#include "model/loaded_classes.h"

static const struct field fields[] = { FIELD_STRINGS(struct loaded_classes, names, name_count) };
const struct record_type loaded_classes_record = RECORD_TYPE(struct loaded_classes, fields);
const struct section_type loaded_classes_section = { .name = "loaded_classes",
						     .record = &loaded_classes_record };
