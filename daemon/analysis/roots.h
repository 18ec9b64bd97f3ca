/* Roots and references in words. */
#pragma once

#include "model/graph.h"

/* Appends "static Shop.Cache.orders", "pinned handle", "stack of thread Worker"... Alike roots read alike. */
void root_describe(const struct root *root, struct buffer *out);

/* The field of `type` that a slot stands for, or a phrase in brackets. NULL for an element of a plain array.
 */
const char *slot_describe(const struct type *type, uint32_t slot);
