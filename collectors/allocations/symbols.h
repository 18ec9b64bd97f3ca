/* What a profile's assemblies and PDBs add to it. Each file is read only when something new needs it. */
#pragma once

#include "allocations/profile.h"

struct symbol_files {
	/* Opens a file by its path as the target sees it. */
	struct error *(*open)(void *context, const char *path, int *ret);
	void *context;
};

struct source_position {
	const char *file; /* NULL and 0 if unknown */
	uint32_t line;
};

struct frame_symbol {
	bool looked_up;
	struct source_position position, function_start;
};

struct module_symbols {
	bool has_pdb;
	bool lacks_pdb; /* it was looked for */
	const char *pdb_problem;
};

struct type_symbol {
	bool looked_up;
	const char *enclosing; /* "Shop.Cart+" for a nested type, where that could be found; else NULL */
};

/* The zero value is empty. After an update the vectors run parallel to the profile's. */
struct symbols {
	VECTOR(struct frame_symbol) frames;
	VECTOR(struct module_symbols) modules;
	VECTOR(struct type_symbol) types;
	struct intern strings;
};

void symbols_deinit(struct symbols *symbols);

/* A file that is missing, damaged or of another build is no error: it costs only what it would have added. */
struct error *symbols_update(struct symbols *symbols, const struct profile *profile,
			     const struct symbol_files *files);

/* Whether a module, by its path or name, is part of .NET or another of Microsoft's libraries. */
bool module_is_framework(const char *path);
