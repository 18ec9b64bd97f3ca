/* The assemblies that were loaded, and the load contexts that they belong to. */
#pragma once

#include "model/section.h"

struct assembly {
	const char *name;	  /* NULL if unknown */
	const char *path;	  /* NULL if it was emitted or loaded from bytes */
	const char *load_context; /* "Default", or a context's name; NULL if unknown */
	bool dynamic, collectible;
};

/* A live AssemblyLoadContext object. */
struct load_context {
	const char *name; /* its type's name, if it was given none */
	uint32_t object;  /* in the graph section, which checks nothing here */
	uint32_t
		loader_allocator; /* likewise, the object that keeps a collectible one loaded; or NO_OBJECT */
	bool collectible;
	bool unloading;	      /* it was told to unload */
	uint32_t *assemblies; /* indexes */
	size_t assembly_count;
	uint64_t loader_bytes; /* UNKNOWN unless it is collectible and has loaded something */
};

struct assemblies {
	struct assembly *assemblies;
	size_t assembly_count;
	struct load_context *load_contexts;
	size_t load_context_count;
};

extern const struct section_type assemblies_section;
