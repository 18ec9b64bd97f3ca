/* Reading the .gcdump files of dotnet-gcdump, Visual Studio and PerfView. export/gcdump.c describes the
 * format. */
#pragma once

#include "heap/walk/heap_model.h"

/* What the file says of its process. Any of it may be 0 or NULL. */
struct gcdump_facts {
	const char *name;
	uint32_t pid;
	int64_t taken_at_ms;
	uint64_t heap_mark; /* mostly the same in each dump of one process, and in no other */
	bool sampled;	    /* the tool left objects out */
};

/* Fills an empty model. */
struct error *gcdump_read(const void *bytes, size_t size, struct heap_model *model, struct gcdump_facts *ret);
