/*
 * The large blocks that glibc's malloc maps one by one. It keeps their total size but no list, so they are
 * found by their headers: a page that begins {0, size | IS_MAPPED}.
 */
#include "regions/scan.h"

enum { IS_MAPPED = 2, MAX_DEEP_PROBES = 65536 };

struct search {
	struct regions_scan *scan;
	uint64_t missing;     /* bytes */
	uint64_t deep_probes; /* left for pages in the middle of a resident run */
};

static uint64_t block_size_at(const struct regions_scan *scan, uint64_t address, uint64_t limit)
{
	uint64_t header[2];
	if (!scan_read(scan, address, header, sizeof(header)) || header[0] ||
	    header[1] % scan->source->page_size != IS_MAPPED)
		return 0;
	uint64_t size = header[1] - IS_MAPPED;
	return size <= limit - address ? size : 0;
}

/*
 * The end of the writable anonymous memory that goes on from a mapping. Advice or a lock can split a block.
 */
static uint64_t anonymous_end(const struct maps *maps, const struct mapping **mapping)
{
	const struct mapping *next = *mapping + 1;
	for (; next < maps->items + maps->count; next++)
		if (next->start != next[-1].end || !mapping_is_anonymous(next) || !next->writable)
			break;
	*mapping = next - 1;
	return (*mapping)->end;
}

static struct error *search_range(struct search *search, uint64_t at, uint64_t end)
{
	struct regions_scan *scan = search->scan;
	const struct span *run;
	while (search->missing && (run = spans_from(&scan->residency.resident, at)) &&
	       MAX(at, run->start) < end) {
		at = MAX(at, run->start);
		const struct claim *next = claims_from(&scan->claims, at);
		if (next && next->start <= at) {
			at = next->end;
			continue;
		}
		uint64_t limit = next ? MIN(next->start, end) : end;
		uint64_t size = block_size_at(scan, at, limit);
		if (size) {
			TRY(scan_claim(scan, at, at + size, USE_MALLOC, "malloc large block"));
			search->missing -= MIN(size, search->missing);
			at += size;
		} else if (search->deep_probes) {
			search->deep_probes--;
			at += scan->source->page_size;
		} else {
			at = MIN(run->end, limit);
		}
	}
	return NULL;
}

static struct error *search_all(struct search *search)
{
	const struct maps *maps = search->scan->maps;
	for (const struct mapping *mapping = maps->items;
	     search->missing && mapping < maps->items + maps->count; mapping++) {
		uint64_t start = mapping->start;
		if (mapping_is_anonymous(mapping) && mapping->writable)
			TRY(search_range(search, start, anonymous_end(maps, &mapping)));
	}
	return scan_commit(search->scan);
}

struct error *malloc_claim_mapped_blocks(struct regions_scan *scan, uint64_t bytes)
{
	/*
	 * Most blocks begin a run of resident pages, or follow something known. Look further only for the
	 * rest.
	 */
	struct search search = { .scan = scan, .missing = bytes };
	TRY(search_all(&search));
	search.deep_probes = MAX_DEEP_PROBES;
	return search_all(&search);
}
