/* Writing the file that model/values.h describes. */
#pragma once

#include "heap/layout/client.h"
#include "heap/walk/heap_model.h"

/* After marking, while the client's source still has the whole heap. `fd` is an empty file in memory. */
struct error *values_write(const struct heap_model *model, struct layout_client *client, uint64_t max_bytes,
			   int fd);
