/* The functions of an ELF file, by address. The file is the target's: read it without privilege. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

/*
 * Fills in `names`, which start NULL, with the function that holds each of `count` ascending addresses. One
 * stays NULL where neither .symtab nor .dynsym covers the address, as in a stripped library's private
 * functions.
 */
struct error *elf_symbols_find(int fd, const uint64_t *addresses, size_t count, struct arena *arena,
			       const char **names);
