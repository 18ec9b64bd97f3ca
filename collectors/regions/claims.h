/*
 * Linux records no owner for a mapping, and merges anonymous neighbours into one. So each recogniser claims
 * address ranges, and the mappings are split by the claims.
 */
#pragma once

#include "base/vector.h"
#include "model/memory.h"

struct claim {
	uint64_t start, end;
	uint64_t base; /* the allocation base */
	enum memory_use use;
	const char *comment;
};

typedef VECTOR(struct claim) claim_list;

/* Sorts claims, and shortens or drops each that overlaps a lower one. */
void claims_settle(claim_list *claims);

/* Adds to `upper` whatever part of `lower` it leaves uncovered. Both are settled, and `upper` stays so. */
struct error *claims_fill(claim_list *upper, const claim_list *lower);

/* In a settled list: the first claim that ends above `address`, and the one that holds it; or NULL. */
const struct claim *claims_from(const claim_list *claims, uint64_t address);
const struct claim *claims_at(const claim_list *claims, uint64_t address);
