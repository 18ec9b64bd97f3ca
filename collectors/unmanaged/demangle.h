/* C++ symbols, made readable. They come from the target's files. */
#pragma once

#include "base/buffer.h"

/*
 * Appends a symbol as its qualified name with no arguments, such as "std::vector<...>::reserve": a full
 * demangler's output has no bound. A symbol of any other form is appended as it is.
 */
void demangle_append(struct buffer *out, const char *symbol);
