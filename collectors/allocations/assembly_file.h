/* The parts of an assembly's PE file that lead to source lines. It is read in place. */
#pragma once

#include "allocations/metadata.h"

#define SYMBOL_FILE_MAX_BYTES ((size_t)256 << 20)

struct assembly_file {
	struct cursor bytes, sections;
	struct metadata metadata;
	const uint8_t *pdb_id;	    /* of the Portable PDB that it was built with, or NULL */
	const uint8_t *pdb_sha256;  /* likewise */
	struct cursor embedded_pdb; /* still compressed; empty if there is none */
};

struct error *assembly_file_parse(const void *bytes, size_t size, struct assembly_file *ret);

/* Appends the embedded PDB to an empty buffer. ERROR_NOT_FOUND if there is none. */
struct error *assembly_file_embedded_pdb(const struct assembly_file *file, struct buffer *out);

/* A damaged PDB can still parse, and give wrong lines. `pdb` is the metadata of `bytes`. */
struct error *assembly_file_check_pdb(const struct assembly_file *file, const struct buffer *bytes,
				      const struct metadata *pdb);

/* The IL instructions of a method. */
struct error *assembly_file_method_body(const struct assembly_file *file, uint32_t token, struct cursor *ret);
