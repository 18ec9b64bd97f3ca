/* Structs that declare one field and repeat it: those with [InlineArray], and C#'s fixed buffers. */
#pragma once

#include "layout_reader/dac.h"
#include "model/values.h"

struct inline_array {
	uint32_t length, stride;
};

/* `described` has the struct's one field. False if it is no such struct, or if that cannot be told. */
bool inline_array_measure(struct dac *dac, const struct dac_type *type, const struct value_type *described,
			  struct inline_array *ret);
