#include "tracer/precopy.h"

#include <stdatomic.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/parallel.h"
#include "base/text.h"
#include "tracer/deadline.h"
#include "tracer/loader_heaps.h"

#define PAGE (4 * KIB)
#define TRACT_BYTES (32 * MIB)
#define MAX_ROUNDS 2000
enum { TRACT_PAGES = TRACT_BYTES / PAGE, BLOCK_PAGES = HUGE_PAGE_BYTES / PAGE, SCAN_BATCH = 512 };

enum page_state {
	PAGE_ABSENT, /* never touched or given back, so that it holds zeros or its file's bytes */
	PAGE_WANTED,
	PAGE_HELD,
	PAGE_UNREADABLE,
};

/* An aligned stretch of addresses: one thread's work at a time. */
struct tract {
	uint64_t start;
	const struct mapping *first_mapping, *end_mapping; /* of the last round: those that reach into it */
	uint8_t states[TRACT_PAGES];			   /* enum page_state */
	uint32_t places[TRACT_PAGES];			   /* 1 + its page in the copy, or 0 */
	bool were_files[TRACT_PAGES]; /* a private page that is dropped and read again becomes its file's,
					 unwritten */
};

struct round {
	struct precopy *precopy;
	bool is_last;
	_Atomic uint64_t bytes;
	_Atomic(const char *) failure;
};

static bool is_anonymous(const struct mapping *mapping)
{
	return !mapping->shared && !mapping->inode;
}

/* To read a device's memory might have effects. */
static bool is_copied(const struct mapping *mapping)
{
	bool is_device = text_starts_with(mapping->path, "/dev/") && strcmp(mapping->path, "/dev/zero") != 0;
	return (mapping->readable && mapping->writable && !mapping->shared && !is_device) ||
	       is_loader_heap(mapping);
}

/* A reservation is watched too, so that what is committed in it is watched at once, and joins its neighbours.
 */
static bool is_watched(const struct mapping *mapping)
{
	return is_copied(mapping) || (is_anonymous(mapping) && !mapping->readable && !mapping->executable);
}

static struct heap_range part_in(const struct tract *tract, const struct mapping *mapping)
{
	return (struct heap_range){ MAX(mapping->start, tract->start),
				    MIN(mapping->end, tract->start + TRACT_BYTES) };
}

static size_t page_in(const struct tract *tract, uint64_t address)
{
	return (address - tract->start) / PAGE;
}

static void set_states(struct tract *tract, uint64_t start, uint64_t end, enum page_state state)
{
	memset(&tract->states[page_in(tract, start)], state, (end - start) / PAGE);
}

struct error *precopy_begin(struct precopy *precopy, const struct sleeper_terms *terms, struct copy *copy)
{
	precopy->process = terms->injector->process;
	precopy->copy = copy;

	return write_watch_open(&precopy->watch, terms);
}

/* What a page's protection says from before its watch began is of some other page. */
static struct error *watch_new_mappings(struct precopy *precopy)
{
	const struct maps *maps = &precopy->maps;
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		if (!is_watched(mapping) ||
		    (precopy->rounds && write_watch_covers(&precopy->watch, mapping->start)))
			continue;
		map_for_each(entry, &precopy->tracts_by_address) {
			struct tract *tract = (struct tract *)(uintptr_t)entry->value;
			struct heap_range part = part_in(tract, mapping);
			if (part.start < part.end)
				set_states(tract, part.start, part.end, PAGE_ABSENT);
		}
		TRY(write_watch_add(&precopy->watch, (struct heap_range){ mapping->start, mapping->end }));
	}
	return NULL;
}

static struct error *add_to_tract(struct precopy *precopy, uint64_t start, const struct mapping *mapping)
{
	uint64_t *known = map_slot(&precopy->tracts_by_address, start);
	TRY_ALLOC(known && (*known = *known ?: (uintptr_t)arena_new(&precopy->arena, struct tract, 1)));
	struct tract *tract = (struct tract *)(uintptr_t)*known;
	if (!precopy->tracts.count || *vector_last(&precopy->tracts) != tract) {
		tract->start = start;
		tract->first_mapping = mapping;
		TRY_ALLOC(vector_push(&precopy->tracts, tract));
	}
	tract->end_mapping = mapping + 1;
	return NULL;
}

static struct error *list_tracts(struct precopy *precopy)
{
	/* A process may map terabytes that it never touches. */
	enum { MAX_TRACTS = 1 << 15 };
	struct maps *maps = &precopy->maps;
	precopy->tracts.count = 0;
	maps_deinit(maps);
	TRY(maps_read(precopy->process, MAPS_RANGES, maps));
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		for (uint64_t at = align_down(mapping->start, TRACT_BYTES);
		     is_copied(mapping) && at < mapping->end; at += TRACT_BYTES) {
			if (precopy->tracts_by_address.count == MAX_TRACTS)
				return error_new(ERROR_UNSUPPORTED,
						 "its writable mappings span a terabyte or more");
			TRY(add_to_tract(precopy, at, mapping));
		}
	}
	return NULL;
}

/* A page of a file that has been dropped leaves a mark that looks like swap, and comes back as the file has
 * it. */
static bool is_unwritten(const struct scan_run *run, const struct mapping *mapping)
{
	return (run->categories & (SCAN_WATCHED | SCAN_WRITTEN)) == SCAN_WATCHED &&
	       (run->categories & SCAN_PRESENT || is_anonymous(mapping));
}

static bool find_wanted_pages(const struct round *round, struct tract *tract, const struct mapping *mapping)
{
	struct heap_range rest = part_in(tract, mapping);
	uint64_t seen = rest.start;
	while (rest.start < rest.end) {
		struct scan_run runs[SCAN_BATCH];
		int count = write_watch_scan(&round->precopy->watch, &rest, !round->is_last,
					     !is_anonymous(mapping), runs, SCAN_BATCH);
		if (count < 0)
			return false;
		for (const struct scan_run *run = runs; run < runs + count; seen = run++->end) {
			bool is_file = run->categories & SCAN_FILE, is_same = is_unwritten(run, mapping);
			set_states(tract, seen, run->start, PAGE_ABSENT);
			for (size_t page = page_in(tract, run->start), end = page_in(tract, run->end);
			     page < end; page++) {
				bool is_held = is_same & (tract->states[page] == PAGE_HELD) &
					       (tract->were_files[page] == is_file);
				tract->states[page] = is_held ? PAGE_HELD : PAGE_WANTED;
				tract->were_files[page] = is_file;
			}
		}
	}
	set_states(tract, seen, rest.end, PAGE_ABSENT);
	return true;
}

/* Gives a place, or 0 when the copy is full. */
static uint32_t take_block(struct precopy *precopy)
{
	if ((precopy->used_pages + (uint64_t)BLOCK_PAGES) * PAGE > precopy->copy->capacity)
		return 0;
	precopy->used_pages += BLOCK_PAGES;
	return precopy->used_pages - BLOCK_PAGES + 1;
}

/* A block that is mostly wanted stays whole, so that the walker can free it as one huge page. */
static bool place_block(struct precopy *precopy, const uint8_t *states, uint32_t *places)
{
	size_t homeless = 0, placed = 0;
	for (size_t i = 0; i < BLOCK_PAGES; i++) {
		homeless += states[i] == PAGE_WANTED && !places[i];
		placed += places[i] != 0;
	}
	if (!homeless)
		return true;
	LOCK_SCOPE(&precopy->lock);
	if (!placed && homeless > BLOCK_PAGES - BLOCK_PAGES / 32) {
		uint32_t first = take_block(precopy);
		for (uint32_t i = 0; first && i < BLOCK_PAGES; i++)
			places[i] = first + i;
		return first;
	}
	for (size_t i = 0; i < BLOCK_PAGES; i++) {
		if (states[i] != PAGE_WANTED || places[i])
			continue;
		if (!(places[i] = precopy->next_loose_page ?: take_block(precopy)))
			return false;
		precopy->next_loose_page = places[i] % BLOCK_PAGES ? places[i] + 1 : 0;
	}
	return true;
}

/* The pages from `page` on that have its state and, unless they are absent or unreadable, lie together in the
 * copy. */
static struct memory_extent run_from(const struct tract *tract, size_t page, size_t end)
{
	uint8_t state = tract->states[page];
	bool is_placed = state == PAGE_WANTED || state == PAGE_HELD;
	size_t next = page + 1;
	while (next < end && tract->states[next] == state &&
	       (!is_placed || tract->places[next] == tract->places[next - 1] + 1))
		next++;
	return (struct memory_extent){ tract->start + page * PAGE, (next - page) * PAGE,
				       is_placed	      ? (tract->places[page] - 1) * PAGE
				       : state == PAGE_ABSENT ? EXTENT_ZEROS
							      : EXTENT_MISSING };
}

static bool copy_block(struct round *round, struct tract *tract, size_t first)
{
	uint8_t *states = tract->states + first, *wanted = memchr(states, PAGE_WANTED, BLOCK_PAGES);
	if (wanted && !place_block(round->precopy, states, tract->places + first))
		return false;
	for (; wanted; wanted = memchr(wanted, PAGE_WANTED, (size_t)(states + BLOCK_PAGES - wanted))) {
		struct memory_extent run =
			run_from(tract, (size_t)(wanted - tract->states), first + BLOCK_PAGES);
		uint64_t done = align_down(copy_read(round->precopy->copy, run), PAGE);
		set_states(tract, run.address, run.address + (done ?: PAGE),
			   done ? PAGE_HELD : PAGE_UNREADABLE);
		round->bytes += done;
	}
	return true;
}

static void copy_tract(void *context, size_t index)
{
	struct round *round = context;
	struct tract *tract = round->precopy->tracts.items[index];
	for (const struct mapping *mapping = tract->first_mapping; mapping < tract->end_mapping; mapping++) {
		if (!round->failure && !deadline_has_passed() && is_copied(mapping) &&
		    !find_wanted_pages(round, tract, mapping))
			round->failure = "its pages could not be listed";
	}
	for (size_t first = 0; first < TRACT_PAGES && !round->failure && !deadline_has_passed();
	     first += BLOCK_PAGES) {
		if (round->precopy->copy->is_dropped)
			round->failure = "its copy was dropped";
		else if (!copy_block(round, tract, first))
			round->failure = "it outgrew the room made for its copy";
	}
}

static struct error *check_round(const struct round *round)
{
	if (round->failure)
		return error_new(ERROR_UNSUPPORTED, "%s", round->failure);
	return deadline_has_passed()
		       ? error_new(ERROR_TIMEOUT, "what it had just written was still being copied")
		       : NULL;
}

struct error *precopy_round(struct precopy *precopy, uint64_t *ret_bytes)
{
	struct round round = { .precopy = precopy };
	if (precopy->rounds == MAX_ROUNDS)
		return error_new(ERROR_UNSUPPORTED, "it could not be stopped in %d rounds", MAX_ROUNDS);
	TRY(list_tracts(precopy));
	TRY(watch_new_mappings(precopy));
	precopy->rounds++;
	copy_aim(precopy->copy, precopy->process->pid);
	run_in_parallel(precopy->tracts.count, copy_tract, &round);
	*ret_bytes = round.bytes;
	return check_round(&round);
}

struct error *precopy_last_round(struct precopy *precopy, pid_t tid)
{
	struct round round = { .precopy = precopy, .is_last = true };
	copy_aim(precopy->copy, tid);
	TRY(list_tracts(precopy));
	run_urgently(precopy->tracts.count, copy_tract, &round);
	return check_round(&round);
}

static bool continues(const struct memory_extent *last, struct memory_extent extent)
{
	return last->address + last->size == extent.address &&
	       last->offset + (last->offset < EXTENT_MISSING ? last->size : 0) == extent.offset;
}

static bool add_extent(extent_list *list, struct memory_extent extent)
{
	if (!list->count || !continues(vector_last(list), extent))
		return vector_push(list, extent);
	vector_last(list)->size += extent.size;
	return true;
}

static struct error *list_part(const struct tract *tract, const struct mapping *mapping, extent_list *out)
{
	struct heap_range part = part_in(tract, mapping);
	for (uint64_t at = part.start; at < part.end;) {
		struct memory_extent run = run_from(tract, page_in(tract, at), page_in(tract, part.end));
		TRY_ALLOC((run.offset == EXTENT_ZEROS && !is_anonymous(mapping)) || add_extent(out, run));
		at += run.size;
	}
	return NULL;
}

struct error *precopy_list(const struct precopy *precopy, extent_list *out)
{
	for (size_t i = 0; i < precopy->tracts.count; i++) {
		const struct tract *tract = precopy->tracts.items[i];
		for (const struct mapping *mapping = tract->first_mapping; mapping < tract->end_mapping;
		     mapping++)
			TRY(is_copied(mapping) ? list_part(tract, mapping, out) : NULL);
	}
	return NULL;
}

void precopy_deinit(struct precopy *precopy)
{
	/* Closing the watch does the same, but all at once. */
	for (size_t i = 0; i < precopy->tracts.count; i++) {
		const struct tract *tract = precopy->tracts.items[i];
		for (const struct mapping *mapping = tract->first_mapping; mapping < tract->end_mapping;
		     mapping++) {
			if (is_copied(mapping))
				write_watch_remove(&precopy->watch, part_in(tract, mapping));
		}
	}
	write_watch_close(&precopy->watch);
	maps_deinit(&precopy->maps);
	map_deinit(&precopy->tracts_by_address);
	vector_deinit(&precopy->tracts);
	arena_deinit(&precopy->arena);
	*precopy = PRECOPY_INIT;
}
