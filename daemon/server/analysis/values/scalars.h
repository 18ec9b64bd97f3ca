/* The text of values that are shown whole, in .NET's invariant and round-trip forms. */
#pragma once

#include "analysis/values/value.h"

/* A primitive, a pointer or an enum. Gives its type's name, or NULL for anything else. */
const char *scalar_format(struct value value, struct buffer *out);

/* A decimal, a Guid, or one of the framework's dates and times. False for any other struct. */
bool scalar_format_struct(const struct value_view *view, struct value value, struct buffer *out);
