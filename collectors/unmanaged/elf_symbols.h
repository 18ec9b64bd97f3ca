/* The functions of an ELF file, by address. The file is the target's: read it without privilege. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/*
 * Fills in `names`, which start NULL, with the function that holds each of `count` ascending addresses. One
 * stays NULL where neither .symtab nor .dynsym covers the address, as in a stripped library's private
 * functions.
 */
struct error *elf_symbols_find(int fd, const uint64_t *addresses, size_t count, struct arena *arena,
			       const char **names);

/*
 * Appends a C++ symbol as its qualified name, such as "shop::Cart::add", if it is that simple. Templates,
 * operators and all else are appended as they are: a full demangler's output has no bound.
 */
void elf_symbols_append_readable(struct buffer *out, const char *symbol);
