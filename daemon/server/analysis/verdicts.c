#include "analysis/verdicts.h"

#include <stdio.h>

#include "base/units.h"
#include "base/unknown.h"

#define MANY_ASSEMBLIES 1000
#define MANY_DYNAMIC_ASSEMBLIES 100
#define ASSEMBLY_GROWTH 100
#define DYNAMIC_ASSEMBLY_GROWTH 10

/* Fragmentation is much free space that no single hole holds a good part of. Worst first. */
static const struct loh_threshold {
	enum loh_verdict verdict;
	const char *words;
	uint64_t min_free_bytes;
	double min_free_share;	  /* of the LOH */
	double max_largest_share; /* of the free space */
} thresholds[] = {
	{ LOH_VERDICT_SEVERE, "severely fragmented", 16 * MIB, 0.4, 0.1 },
	{ LOH_VERDICT_POSSIBLE, "possibly fragmented", 4 * MIB, 0.2, 0.5 },
};

#define LOH_REMEDY                                                                                           \
	"Rent large buffers from ArrayPool or RecyclableMemoryStream, or keep them under the LOH "           \
	"threshold. To compact once, set GCSettings.LargeObjectHeapCompactionMode to CompactOnce before a "  \
	"full GC. Force GC does not compact the LOH."

const char *loh_verdict_name(enum loh_verdict verdict)
{
	static const char *const names[] = { NULL, "none", "possible", "severe" };
	return names[verdict];
}

void loh_assess(const struct heap *heap, struct loh_assessment *ret)
{
	const struct loh_totals *loh = &heap->loh;
	const uint64_t size = heap->generations[GENERATION_LOH].size_bytes;
	const struct loh_threshold *threshold = thresholds;

	*ret = (struct loh_assessment){ 0 };
	if (!is_known(size) || !is_known(loh->fragment_bytes) || !is_known(loh->largest_fragment_bytes))
		return;
	ret->verdict = LOH_VERDICT_NONE;
	if (!size || !loh->fragment_bytes) {
		snprintf(ret->reason, sizeof(ret->reason), "The large object heap has no holes.");
		return;
	}

	double free_share = known_share(loh->fragment_bytes, size);
	double largest_share = known_share(loh->largest_fragment_bytes, loh->fragment_bytes);
	for (size_t i = 0; i < ARRAY_SIZE(thresholds) && !ret->remedy; i++) {
		threshold = &thresholds[i];
		if (loh->fragment_bytes >= threshold->min_free_bytes &&
		    free_share >= threshold->min_free_share && largest_share < threshold->max_largest_share) {
			ret->verdict = threshold->verdict;
			ret->remedy = heap->gc.conserves_memory ? LOH_REMEDY
								: LOH_REMEDY
					      " DOTNET_GCConserveMemory=5 compacts as needed.";
		}
	}
	snprintf(ret->reason, sizeof(ret->reason),
		 "%s of the large object heap (%.0f%%) is free, and its largest hole holds %.0f%% of that. "
		 "It counts "
		 "as %s when at least %s and %.0f%% are free and the largest hole holds under %.0f%%.",
		 units_size(loh->fragment_bytes).text, 100 * free_share, 100 * largest_share,
		 threshold->words, units_size(threshold->min_free_bytes).text,
		 100 * threshold->min_free_share, 100 * threshold->max_largest_share);
}

static uint64_t growth(uint64_t now, uint64_t then)
{
	return is_known(now) && is_known(then) ? subtract_or_zero(now, then) : 0;
}

void assemblies_warning(const struct heap *heap, const struct heap *baseline, char ret[VERDICT_TEXT_SIZE])
{
	const struct heap *then = baseline ?: heap;
	const struct {
		uint64_t figure, threshold;
		const char *words;
	} signs[] = {
		{ growth(heap->dynamic_assembly_count, then->dynamic_assembly_count), DYNAMIC_ASSEMBLY_GROWTH,
		  "more dynamic assemblies are loaded than in the baseline" },
		{ growth(heap->assembly_count, then->assembly_count), ASSEMBLY_GROWTH,
		  "more assemblies are loaded than in the baseline" },
		{ known_or(heap->dynamic_assembly_count, 0), MANY_DYNAMIC_ASSEMBLIES,
		  "dynamic assemblies are loaded" },
		{ known_or(heap->assembly_count, 0), MANY_ASSEMBLIES, "assemblies are loaded" },
	};

	*ret = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(signs) && !*ret; i++)
		if (signs[i].figure >= signs[i].threshold)
			snprintf(ret, VERDICT_TEXT_SIZE,
				 "%s %s. An assembly is never freed unless it is collectible: look for "
				 "serializers "
				 "or scripts that are built anew for each call.",
				 units_count(signs[i].figure).text, signs[i].words);
}
