/* Source positions from a Portable PDB. It is read in place. */
#pragma once

#include "allocations/metadata.h"

/* A statement: the IL from `il_offset` up to the next point's. */
struct sequence_point {
	uint32_t il_offset;
	uint32_t document;
	uint32_t line; /* 0 for code that the compiler added */
};

typedef VECTOR(struct sequence_point) sequence_points;

/* Fails unless it is the PDB with this id, which an assembly takes anew from each build. */
struct error *pdb_parse(const void *bytes, size_t size, const uint8_t id[PDB_ID_SIZE], struct metadata *ret);

/* Replaces the contents of `out` by a method's points, in order of IL offset. It may have none. */
struct error *pdb_sequence_points(const struct metadata *pdb, uint32_t method_token, sequence_points *out);

/* The token of the MoveNext that holds the body of an async method or an iterator; else the same token. */
uint32_t pdb_body_method(const struct metadata *pdb, uint32_t method_token);

/* Appends the path of a source file, as it was on the machine that built it. */
struct error *pdb_document_name(const struct metadata *pdb, uint32_t document, struct buffer *out);
