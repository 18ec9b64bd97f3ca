/* The tracker's library, which is embedded in this program. */
#pragma once

#include "base/error.h"

/* NULL, or why this build has none. */
struct error *tracker_library_check(void);

/* Writes it to a new file that all may read and none may change. Fails where nothing may be executed. */
struct error *tracker_library_write(const char *path);

/* A name for that file in `directory`, which nobody could have guessed. Free it. */
struct error *tracker_library_path(const char *directory, char **ret);
