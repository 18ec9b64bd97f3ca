#include "regions/spans.h"

#include "base/util.h"

static uint64_t total_bytes(const span_set *spans)
{
	const struct span *last = spans->count ? vector_last(spans) : NULL;
	return last ? last->bytes_before + last->end - last->start : 0;
}

bool spans_append(span_set *spans, uint64_t start, uint64_t end)
{
	if (spans->count && start <= vector_last(spans)->end) {
		vector_last(spans)->end = MAX(end, vector_last(spans)->end);
		return true;
	}
	struct span span = { start, end, total_bytes(spans) };
	return start >= end || vector_push(spans, span);
}

const struct span *spans_from(const span_set *spans, uint64_t address)
{
	return FIRST_ENDING_ABOVE(spans->items, spans->count, address);
}

bool spans_contain(const span_set *spans, uint64_t address)
{
	const struct span *span = spans_from(spans, address);
	return span && span->start <= address;
}

static uint64_t bytes_below(const span_set *spans, uint64_t address)
{
	const struct span *span = spans_from(spans, address);
	return span ? span->bytes_before + subtract_or_zero(address, span->start) : total_bytes(spans);
}

uint64_t spans_bytes(const span_set *spans, uint64_t start, uint64_t end)
{
	return start < end ? bytes_below(spans, end) - bytes_below(spans, start) : 0;
}
