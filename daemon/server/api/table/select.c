/*
 * A sorted sample of the rows gives two bounds that almost surely enclose the page (Floyd and Rivest's idea).
 * One pass counts the rows before the lower bound and keeps those between the two, and only these are
 * ordered. If the bounds miss, the pass is repeated without them, so the result is always exact.
 */
#include "api/table/select.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/util.h"
#include "base/vector.h"

#define SAMPLE_SIZE ((size_t)16384)
/* Five standard deviations of a row's rank within the sample. */
#define SAMPLE_MARGIN ((size_t)320)
#define SMALL_RANGE 12

struct entry {
	union sort_key key;
	uint32_t row;
};

struct window {
	bool has_low, has_high;
	struct entry low, high;
	size_t before; /* rows that precede `low` */
	VECTOR(struct entry) entries;
};

static int compare_text(const struct selection *selection, const char *a, const char *b)
{
	if (!a || !b)
		return !a - !b;
	int order = strcasecmp(a, b);
	if (!order)
		order = strcmp(a, b);
	return selection->text_descends ? -order : order;
}

static inline bool precedes(const struct selection *selection, struct entry a, struct entry b)
{
	if (!selection->is_text)
		return (a.key.number < b.key.number) | ((a.key.number == b.key.number) & (a.row < b.row));
	int order = a.key.text == b.key.text ? 0 : compare_text(selection, a.key.text, b.key.text);
	return order ? order < 0 : a.row < b.row;
}

static size_t random_below(uint64_t *state, size_t bound)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(*state >> 32) % bound;
}

static void insertion_sort(const struct selection *selection, struct entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct entry entry = entries[i];
		size_t at = i;
		for (; at && precedes(selection, entry, entries[at - 1]); at--)
			entries[at] = entries[at - 1];
		entries[at] = entry;
	}
}

static void swap(struct entry *a, struct entry *b)
{
	struct entry kept = *a;
	*a = *b;
	*b = kept;
}

/* Gives the pivot's final place. No two entries are equal, since their rows differ. */
static size_t partition(const struct selection *selection, struct entry *entries, size_t begin, size_t end,
			size_t pivot)
{
	swap(&entries[pivot], &entries[end - 1]);
	size_t split = begin;
	for (size_t i = begin; i + 1 < end; i++)
		if (precedes(selection, entries[i], entries[end - 1]))
			swap(&entries[i], &entries[split++]);
	swap(&entries[split], &entries[end - 1]);
	return split;
}

/* A quicksort that leaves alone whatever lies outside the places `from` to `to`. */
static void sort_places(const struct selection *selection, struct entry *entries, size_t count, size_t from,
			size_t to)
{
	/* The smaller side is always taken first, so the depth is below log2 of the count. */
	struct range {
		size_t begin, end;
	} pending[64] = { { 0, count } };
	size_t depth = 1;
	uint64_t random = count;

	while (depth) {
		struct range range = pending[--depth];
		size_t length = range.end - range.begin;
		if (range.end <= from || range.begin >= to)
			continue;
		if (length <= SMALL_RANGE) {
			insertion_sort(selection, entries + range.begin, length);
			continue;
		}
		size_t split = partition(selection, entries, range.begin, range.end,
					 range.begin + random_below(&random, length));
		struct range left = { range.begin, split }, right = { split + 1, range.end };
		bool left_is_smaller = split - range.begin < length / 2;
		pending[depth++] = left_is_smaller ? right : left;
		pending[depth++] = left_is_smaller ? left : right;
	}
}

static struct error *choose_bounds(const struct selection *selection, size_t offset, size_t limit,
				   struct window *window)
{
	_cleanup_free_ struct entry *sample = calloc(SAMPLE_SIZE, sizeof(*sample));
	if (!sample)
		return error_no_memory();

	uint64_t random = selection->count;
	size_t stretch = selection->count / SAMPLE_SIZE;
	for (size_t i = 0; i < SAMPLE_SIZE; i++) {
		sample[i].row =
			(uint32_t)(i * selection->count / SAMPLE_SIZE + random_below(&random, stretch));
		selection->keys(selection->context, sample[i].row, 1, &sample[i].key);
	}

	size_t first = offset * SAMPLE_SIZE / selection->count;
	size_t last = (offset + limit) * SAMPLE_SIZE / selection->count + SAMPLE_MARGIN;
	window->has_low = first > SAMPLE_MARGIN;
	window->has_high = last < SAMPLE_SIZE;
	first = window->has_low ? first - SAMPLE_MARGIN : 0;
	last = window->has_high ? last : SAMPLE_SIZE - 1;
	sort_places(selection, sample, SAMPLE_SIZE, first, last + 1);
	window->low = sample[first];
	window->high = sample[last];
	return NULL;
}

/* A numeric key and its row as one number. */
static unsigned __int128 place_of(uint64_t key, uint32_t row)
{
	return (unsigned __int128)key << 64 | row;
}

/*
 * Around the median a branch on which side a row lies would be mispredicted half of the time, so there is
 * none.
 */
static void sift_numbers(struct window *window, const union sort_key *keys, uint32_t first, uint32_t count)
{
	const unsigned __int128 low = window->has_low ? place_of(window->low.key.number, window->low.row) : 0;
	const unsigned __int128 high = window->has_high ? place_of(window->high.key.number, window->high.row)
							: place_of(UINT64_MAX, UINT32_MAX);
	size_t before = 0;

	for (uint32_t i = 0; i < count; i++) {
		unsigned __int128 place = place_of(keys[i].number, first + i);
		before += place < low;
		if (place - low <= high - low)
			window->entries.items[window->entries.count++] = (struct entry){ keys[i], first + i };
	}
	window->before += before;
}

static void sift_texts(const struct selection *selection, struct window *window, const union sort_key *keys,
		       uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct entry entry = { keys[i], first + i };
		if (window->has_low && precedes(selection, entry, window->low))
			window->before++;
		else if (!window->has_high || !precedes(selection, window->high, entry))
			window->entries.items[window->entries.count++] = entry;
	}
}

static void window_deinit(struct window *window)
{
	vector_deinit(&window->entries);
}

struct gathering {
	const struct selection *selection;
	struct window windows[MAX_PARTS];
	bool failed[MAX_PARTS];
};

static void gather_part(void *context, struct part part)
{
	struct gathering *gathering = context;
	const struct selection *selection = gathering->selection;
	struct window window = gathering->windows[part.index]; /* a copy shares no cache line */
	union sort_key keys[SELECT_BATCH];

	for (size_t first = part.first; first < part.end; first += SELECT_BATCH) {
		uint32_t count = (uint32_t)MIN(part.end - first, SELECT_BATCH);
		if (!vector_reserve(&window.entries, window.entries.count + count)) {
			gathering->failed[part.index] = true;
			break;
		}
		selection->keys(selection->context, first, count, keys);
		if (selection->is_text)
			sift_texts(selection, &window, keys, (uint32_t)first, count);
		else
			sift_numbers(&window, keys, (uint32_t)first, count);
	}
	gathering->windows[part.index] = window;
}

static void gathering_deinit(struct gathering *gathering)
{
	for (size_t i = 0; i < MAX_PARTS; i++)
		window_deinit(&gathering->windows[i]);
}

static struct error *gather(const struct selection *selection, struct window *window)
{
	window_deinit(window);
	window->before = 0;
	_cleanup_(gathering_deinit) struct gathering gathering = { .selection = selection };
	for (size_t i = 0; i < MAX_PARTS; i++)
		gathering.windows[i] = *window;

	for (size_t i = run_in_parts(selection->count, gather_part, &gathering); i--;) {
		TRY_ALLOC(!gathering.failed[i]);
		window->before += gathering.windows[i].before;
		vector_for_each(entry, &gathering.windows[i].entries)
			TRY_ALLOC(vector_push(&window->entries, *entry));
	}
	return NULL;
}

static struct error *find_window(const struct selection *selection, size_t offset, size_t limit,
				 struct window *window)
{
	if (selection->count >= 4 * SAMPLE_SIZE) {
		TRY(choose_bounds(selection, offset, limit, window));
		TRY(gather(selection, window));
		if (window->before <= offset && offset + limit <= window->before + window->entries.count)
			return NULL;
		window->has_low = window->has_high = false;
	}
	return gather(selection, window);
}

struct error *select_page(const struct selection *selection, size_t offset, size_t limit, uint32_t *ret)
{
	_cleanup_(window_deinit) struct window window = { 0 };

	if (!limit)
		return NULL;
	TRY(find_window(selection, offset, limit, &window));
	if (!window.entries.items)
		return error_new(ERROR_OTHER, "a page was asked of an empty list");

	size_t first = offset - window.before;
	sort_places(selection, window.entries.items, window.entries.count, first, first + limit);
	for (size_t i = 0; i < limit; i++)
		ret[i] = window.entries.items[first + i].row;
	return NULL;
}
