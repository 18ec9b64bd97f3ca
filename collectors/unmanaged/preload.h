/* Starting a program with the tracker already recording, which needs no .NET runtime. */
#pragma once

#include "base/error.h"

/* The zero value preloads nothing. */
struct unmanaged_preload {
	char *path;
	char *setting; /* LD_PRELOAD=... */
};

/* Writes the library to a temporary file, which must last as long as the program may start others. */
struct error *unmanaged_preload_create(struct unmanaged_preload *ret);
/* Puts it into this process's environment. Call it just before exec. */
void unmanaged_preload_apply(const struct unmanaged_preload *preload);
void unmanaged_preload_remove(struct unmanaged_preload *preload);
