#include "analysis/account.h"

/* The runtime's own arrays leave a few pages unwritten. */
#define LEAST_MISSING_BYTES (64 * KIB)

const struct account_term account_terms[PART_COUNT] = {
	[PART_PAGE_CACHE_RECLAIMABLE] = { "page_cache_reclaimable", "Page cache, reclaimable", "container",
					  "Cached files, which the kernel drops before it would kill "
					  "anything." },
	[PART_PAGE_CACHE_UNRECLAIMABLE] = { "page_cache_unreclaimable", "Page cache, not reclaimable",
					    "container",
					    "Files in tmpfs or /dev/shm, and locked pages. They stay until "
					    "they are deleted or swapped." },
	[PART_KERNEL] = { "kernel", "Kernel", "container",
			  "Page tables, socket buffers, and cached inodes and directory entries." },
	[PART_OTHER_PROCESSES] = { "other_processes", "Other processes", "container",
				   "The anonymous memory of the other processes in the same cgroup." },
	[PART_SWAP] = { "swap", "Swap", "container", "Memory that has been moved out to swap." },
	[PART_LIVE_OBJECTS] = { "live_objects", "Live objects", "managed",
				"Managed objects that a root reaches, as far as their pages are resident." },
	[PART_GARBAGE] = { "garbage", "Resident garbage", "managed",
			   "Dead objects that no collection has removed yet, as far as their pages are "
			   "resident. The heap's own figure for garbage counts them all." },
	[PART_GC_FREE] = { "gc_free", "Free inside the GC heap", "managed",
			   "Holes between objects, and the resident space after the last object of a "
			   "region." },
	[PART_GC_EMPTY_REGIONS] = { "gc_empty_regions", "Empty GC regions", "managed",
				    "Regions with no objects, which the GC keeps for reuse." },
	[PART_GC_HEAP] = { "gc_heap", "GC heap", "managed",
			   "Objects and free space together, which only a heap walk tells apart." },
	[PART_GC_BOOKKEEPING] = { "gc_bookkeeping", "GC and runtime data", "managed",
				  "Card tables, mark arrays, handle tables and the runtime's other "
				  "reservations." },
	[PART_LOADER_AND_JIT] = { "loader_and_jit", "Loader and JIT", "managed",
				  "Type and method descriptions, stubs and jitted code." },
	[PART_MALLOC_IN_USE] = { "malloc_in_use", "malloc, in use", "native",
				 "The resident part of the native blocks that have not been freed." },
	[PART_MALLOC_FREE] = { "malloc_free", "Freed, held by malloc", "native",
			       "Native memory that was freed, but that malloc has not given back to the "
			       "system." },
	[PART_MALLOC] = { "malloc", "malloc", "native", "Native blocks, in use and free together." },
	[PART_STACKS] = { "stacks", "Stacks", "native",
			  "The pages of thread stacks that have been touched." },
	[PART_IMAGES] = { "images", "Images", "native",
			  "The program, its native libraries and its assemblies." },
	[PART_MAPPED_FILES] = { "mapped_files", "Mapped files", "native",
				"Other files that the process has mapped." },
	[PART_SHARED_MEMORY] = { "shared_memory", "Shared memory", "native",
				 "Shared memory that the process has mapped." },
	[PART_PROFILER] = { "profiler_heap", "Profiler-Heap", "native",
			    "heapwatch's tracker of unmanaged allocations." },
	[PART_OTHER_MAPPINGS] = { "other_mappings", "Other mappings", "unexplained",
				  "The process's memory that has no known owner, such as what a library maps "
				  "for itself." },
	[PART_CHARGED_ELSEWHERE] = { "charged_elsewhere", "Charged to another cgroup", "unexplained",
				     "Pages of the process that another cgroup pays for, since they were "
				     "first touched there." },
	[PART_UNEXPLAINED] = { "unexplained", "Unexplained", "unexplained",
			       "What is left of the container's charge. The kernel's counters lag a little, "
			       "so it is seldom zero." },
};

static void add(struct account *account, enum account_part part, uint64_t bytes)
{
	account->parts[part].state = is_known(bytes) ? ACCOUNT_KNOWN : ACCOUNT_UNKNOWN;
	account->parts[part].bytes = (int64_t)((uint64_t)account->parts[part].bytes + known_or(bytes, 0));
}

static void note(struct account *account, const char *text)
{
	if (text && account->note_count < ACCOUNT_MAX_NOTES)
		account->notes[account->note_count++] = text;
}

/* Each page once. */
static uint64_t resident(const struct memory *memory, enum memory_use use)
{
	return subtract_or_zero(memory->uses[use].resident_bytes, memory->uses[use].repeated_bytes);
}

/* Takes up to `wanted` from `*left`. */
static uint64_t take(uint64_t *left, uint64_t wanted)
{
	uint64_t taken = MIN(*left, wanted);
	*left -= taken;
	return taken;
}

/* Divides what is resident of some generations. Returns the bytes of objects that cannot all be resident. */
static uint64_t split_objects(struct account *account, const struct memory *memory, const struct heap *heap,
			      enum generation first, enum generation last)
{
	uint64_t bytes = 0, live = 0, garbage = 0;
	for (enum generation generation = first; generation <= last; generation++) {
		bytes += resident(memory, USE_GEN0 + (enum memory_use)generation);
		live += heap->generations[generation].live_bytes;
		garbage += heap->generations[generation].garbage_bytes;
	}
	uint64_t missing = subtract_or_zero(live + garbage, bytes);
	add(account, PART_LIVE_OBJECTS, take(&bytes, live));
	add(account, PART_GARBAGE, take(&bytes, garbage));
	add(account, PART_GC_FREE, bytes);
	return missing;
}

static bool has_generations(const struct memory *memory, const struct heap *heap)
{
	for (enum generation generation = 0; generation < GENERATION_COUNT; generation++)
		if (!is_known(heap->generations[generation].live_bytes) ||
		    !is_known(heap->generations[generation].garbage_bytes))
			return false;
	return !memory->uses[USE_GC_HEAP].committed_bytes;
}

static void account_for_objects(struct account *account, const struct memory *memory, const struct heap *heap)
{
	uint64_t objects = 0, missing = 0;
	for (enum memory_use use = USE_GEN0; use <= USE_FROZEN; use++)
		objects += resident(memory, use);
	bool undivided = memory->uses[USE_GC_HEAP].committed_bytes;
	objects += resident(memory, USE_GC_HEAP) + (undivided ? resident(memory, USE_GC_EMPTY) : 0);
	add(account, PART_GC_EMPTY_REGIONS, undivided ? UNKNOWN : resident(memory, USE_GC_EMPTY));

	if (heap && has_generations(memory, heap)) {
		/*
		 * The pages were read before the walk, and a GC in between moves objects among the first
		 * three.
		 */
		missing = split_objects(account, memory, heap, GENERATION_0, GENERATION_2);
		for (enum generation generation = GENERATION_LOH; generation < GENERATION_COUNT; generation++)
			missing += split_objects(account, memory, heap, generation, generation);
	} else {
		uint64_t live =
			heap && is_known(heap->live_bytes) ? take(&objects, heap->live_bytes) : UNKNOWN;
		add(account, PART_LIVE_OBJECTS, live);
		add(account, PART_GARBAGE, UNKNOWN);
		add(account, PART_GC_FREE, UNKNOWN);
		add(account, PART_GC_HEAP, objects);
		note(account, "This snapshot has no full walk of the managed heap, so it cannot tell garbage "
			      "from free space.");
	}
	if (missing > MAX(LEAST_MISSING_BYTES, objects / 100))
		note(account,
		     "The heap holds more objects than this shows as resident: they are in swap, are arrays "
		     "that were never written, or were allocated just after the pages were read. Which ones "
		     "is unknown, so the GC's resident memory is counted as live objects first, and resident "
		     "garbage can be far less than all garbage.");
}

static void account_for_malloc(struct account *account, const struct memory *memory)
{
	uint64_t bytes = resident(memory, USE_MALLOC), unused = memory->malloc.free_resident_bytes;
	add(account, PART_MALLOC_FREE, is_known(unused) ? take(&bytes, unused) : UNKNOWN);
	add(account, PART_MALLOC_IN_USE, is_known(unused) ? bytes : UNKNOWN);
	if (!is_known(unused))
		add(account, PART_MALLOC, bytes);
	note(account, memory->malloc.reason);
}

static void account_for_process(struct account *account, const struct memory *memory, const struct heap *heap)
{
	const struct memory_figures *managed = &memory->categories[CATEGORY_MANAGED_HEAP];
	if (managed->committed_bytes || managed->resident_bytes) {
		account_for_objects(account, memory, heap);
		add(account, PART_GC_BOOKKEEPING,
		    resident(memory, USE_GC_BOOKKEEPING) + resident(memory, USE_RUNTIME_DATA));
		add(account, PART_LOADER_AND_JIT,
		    resident(memory, USE_LOADER_HEAP) + resident(memory, USE_JIT_CODE));
	}
	account_for_malloc(account, memory);
	add(account, PART_STACKS, resident(memory, USE_STACK));
	add(account, PART_IMAGES, resident(memory, USE_NATIVE_IMAGE) + resident(memory, USE_ASSEMBLY));
	add(account, PART_MAPPED_FILES, resident(memory, USE_MAPPED_FILE));
	add(account, PART_SHARED_MEMORY, resident(memory, USE_SHARED));
	if (memory->uses[USE_PROFILER].committed_bytes)
		add(account, PART_PROFILER, resident(memory, USE_PROFILER));
	add(account, PART_OTHER_MAPPINGS, resident(memory, USE_OTHER) + resident(memory, USE_DEVICE));
}

static uint64_t sum_of_parts(const struct account *account)
{
	uint64_t sum = 0;
	for (enum account_part part = 0; part < PART_COUNT; part++)
		sum += (uint64_t)account->parts[part].bytes;
	return sum;
}

/* The process's pages are part of the container's counters, so each counter gives up its share of them. */
static void account_for_container(struct account *account, const struct memory *memory)
{
	const struct container_memory *container = &memory->container;
	uint64_t files = sum_of_parts(account);
	uint64_t anonymous = take(&files, memory->anonymous_bytes),
		 shared = take(&files, memory->shared_memory_bytes);

	uint64_t others = container->anonymous_bytes, pinned = container->page_cache_bytes;
	uint64_t reclaimable = take(&pinned, MIN(container->reclaimable_bytes,
						 subtract_or_zero(pinned, container->shared_bytes)));
	anonymous -= take(&others, anonymous);
	files -= take(&reclaimable, files);
	shared -= take(&pinned, shared);
	uint64_t elsewhere = anonymous + shared + files;

	add(account, PART_PAGE_CACHE_RECLAIMABLE, reclaimable);
	add(account, PART_PAGE_CACHE_UNRECLAIMABLE, pinned);
	add(account, PART_KERNEL, container->kernel_bytes);
	add(account, PART_OTHER_PROCESSES, others);
	add(account, PART_SWAP, container->swap_bytes);
	account->total_bytes = container->usage_bytes + known_or(container->swap_bytes, 0);

	account->parts[PART_CHARGED_ELSEWHERE].state = elsewhere ? ACCOUNT_KNOWN : ACCOUNT_ABSENT;
	account->parts[PART_CHARGED_ELSEWHERE].bytes = (int64_t)-elsewhere;
	account->parts[PART_UNEXPLAINED].bytes = (int64_t)(account->total_bytes - sum_of_parts(account));
	account->parts[PART_UNEXPLAINED].state = ACCOUNT_KNOWN;
}

static bool can_account_for(const struct container_memory *container)
{
	return is_known(container->usage_bytes) && is_known(container->anonymous_bytes) &&
	       is_known(container->page_cache_bytes) && is_known(container->shared_bytes);
}

void account_compute(const struct memory *memory, const struct heap *heap, bool process_only,
		     struct account *ret)
{
	*ret = (struct account){ .of_container = !process_only && can_account_for(&memory->container) };
	for (enum memory_use use = 0; use < USE_COUNT; use++)
		ret->repeated_bytes += memory->uses[use].repeated_bytes;
	account_for_process(ret, memory, heap);
	if (memory->hugetlb_bytes)
		note(ret, "The process also uses reserved huge pages, which the kernel counts apart from all "
			  "of this.");

	if (ret->of_container) {
		account_for_container(ret, memory);
		return;
	}
	add(ret, PART_SWAP, memory->swap_bytes);
	ret->total_bytes = sum_of_parts(ret);
	if (!process_only)
		note(ret, "No memory cgroup's figures could be read, so this covers the process alone.");
}

bool account_has_note(const struct account *account, const char *text)
{
	for (size_t i = 0; i < account->note_count; i++)
		if (strcmp(account->notes[i], text) == 0)
			return true;
	return false;
}
