#include "regions/claims.h"

#include "regions/spans.h"

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

void claims_settle(claim_list *claims)
{
	vector_sort(claims, compare_claims);
	size_t kept = 0;
	uint64_t end = 0;
	vector_for_each(claim, claims) {
		claim->start = MAX(claim->start, end);
		if (claim->start < claim->end) {
			end = claim->end;
			claims->items[kept++] = *claim;
		}
	}
	claims->count = kept;
}

struct error *claims_fill(claim_list *upper, const claim_list *lower)
{
	_cleanup_vector_ claim_list pieces = { 0 };
	vector_for_each(claim, lower) {
		for (struct claim piece = *claim; piece.start < claim->end;) {
			const struct claim *next = claims_from(upper, piece.start);
			piece.end = next ? MIN(next->start, claim->end) : claim->end;
			if (piece.start < piece.end)
				TRY_ALLOC(vector_push(&pieces, piece));
			piece.start = next ? next->end : claim->end;
		}
	}
	vector_for_each(piece, &pieces)
		TRY_ALLOC(vector_push(upper, *piece));
	if (pieces.count)
		claims_settle(upper);
	return NULL;
}

const struct claim *claims_from(const claim_list *claims, uint64_t address)
{
	return FIRST_ENDING_ABOVE(claims->items, claims->count, address);
}

const struct claim *claims_at(const claim_list *claims, uint64_t address)
{
	const struct claim *claim = claims_from(claims, address);
	return claim && claim->start <= address ? claim : NULL;
}
