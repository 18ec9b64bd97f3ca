/*
 * Roots on stacks. Threads do not stop at safe points, so at first any word in a register or on a stack
 * counts. Such words are often stale, and would keep garbage alive. For a thread that was outside
 * managed code the runtime knows the real references, and they replace the guesses. It is asked after
 * the pause, so its answer is used only if the stack has not changed since.
 */
#include "base/log.h"
#include "base/text.h"
#include "heap/thread_state.h"
#include "heap/walk/walk.h"

#include <ucontext.h>

enum { RED_ZONE = 128 };
#define MAX_STACK_BYTES GIB
#define MAX_SIGNAL_FRAME_BYTES (256 * KIB)

#ifdef __aarch64__
#define SAVED_STACK_POINTER uc_mcontext.sp
#else
#define SAVED_STACK_POINTER uc_mcontext.gregs[REG_RSP]
#endif

/* A thread's control block lies at the top of its stack, whose mapping may have merged with the next. */
static struct layout_span stack_at(const struct heap_source *source, uint64_t sp, uint64_t tls)
{
	const struct heap_range *mapping = source->mappings;
	for (size_t count = source->mapping_count; count > 1; count -= count / 2)
		mapping += mapping[count / 2].start <= sp ? count / 2 : 0;
	if (!source->mapping_count || sp < mapping->start || sp >= mapping->end)
		return (struct layout_span){ 0 };
	uint64_t start = MAX(mapping->start, subtract_or_zero(align_down(sp, 8), RED_ZONE));
	uint64_t end = tls > start && tls < mapping->end ? tls : mapping->end;
	return (struct layout_span){ start, start + MIN(end - start, MAX_STACK_BYTES) };
}

/*
 * A signal handler may run on an alternate stack. The kernel then leaves a frame near that stack's top, which
 * gives the stack's bounds and a stack pointer outside them. This returns that pointer, or 0. The frame is
 * known by its looks alone, so what it leads to is only ever added to the roots.
 */
static uint64_t find_interrupted_stack(const struct memory_reader *memory, uint64_t sp,
				       struct layout_span span)
{
	enum { CHUNK_WORDS = 4096, LINK = 0, BASE = 1, SIZE = 3, OVERLAP = 3 };
	uint64_t words[CHUNK_WORDS];
	for (uint64_t at = span.start; at < span.end; at += 8 * (uint64_t)(CHUNK_WORDS - OVERLAP)) {
		size_t count = memory->read(memory, at, words, MIN(span.end - at, sizeof(words))) / 8;
		for (size_t i = 0; i + OVERLAP < count; i++) {
			uint64_t base = words[i + BASE], size = words[i + SIZE];
			uint64_t frame = at + 8 * i - offsetof(ucontext_t, uc_link);
			if (words[i + LINK] || frame < sp || sp - base >= size || frame - base >= size ||
			    size > MIN(span.end - base, MAX_STACK_BYTES) ||
			    base + size - frame > MAX_SIGNAL_FRAME_BYTES)
				continue;
			uint64_t saved =
				memory_word(memory, frame + offsetof(ucontext_t, SAVED_STACK_POINTER));
			if (saved && saved - base >= size)
				return saved;
		}
	}
	return 0;
}

static struct error *add_stack(struct walk *walk, const struct memory_reader *memory,
			       const struct thread_state *thread, struct layout_span span, bool parked)
{
	_cleanup_buffer_ struct buffer name = { 0 };
	text_append_utf8(&name, thread->name);
	struct stack stack = { .tid = thread->tid,
			       .ip = thread->ip,
			       .sp = thread->sp,
			       .fp = thread->fp,
			       .span = span,
			       .first_word = walk->stack_words.count };
	TRY_ALLOC(stack.name = arena_strdup(&walk->model.arena, buffer_text(&name)));
	for (uint32_t i = 0; i < MIN(thread->word_count, THREAD_STATE_MAX_WORDS); i++)
		TRY_ALLOC(vector_push(&walk->stack_words, thread->words[i]));
	TRY(walk_gather_words(walk, memory, span, &walk->stack_words, &stack.hash));
	stack.word_count = walk->stack_words.count - stack.first_word;
	stack.parked = parked;
	TRY_ALLOC(vector_push(&walk->stacks, stack));
	return NULL;
}

static struct error *add_thread(struct walk *walk, const struct heap_source *source,
				const struct thread_state *thread, bool parked)
{
	const struct memory_reader *memory = &source->memory.reader;
	struct layout_span span = stack_at(source, thread->sp, thread->tls);
	uint64_t interrupted_sp = find_interrupted_stack(memory, thread->sp, span);
	TRY(add_stack(walk, memory, thread, span, parked));
	return interrupted_sp ? add_stack(walk, memory, thread, stack_at(source, interrupted_sp, thread->tls),
					  parked)
			      : NULL;
}

struct error *walk_read_stacks(struct walk *walk, const struct heap_source *source)
{
	_cleanup_map_ struct map parked = { 0 };
	for (size_t i = 0; i < walk->layout.thread_count; i++)
		TRY_ALLOC(map_put(&parked, walk->layout.threads[i].tid,
				  !walk->layout.threads[i].in_managed_code));
	bool matched = false;
	for (const struct thread_state *thread = source->threads;
	     thread < source->threads + source->thread_count; thread++) {
		const uint64_t *managed = thread->tid ? map_find(&parked, thread->tid) : NULL;
		matched |= managed || !thread->tid;
		/* The GC's own threads hold no roots, only addresses of what they last swept. */
		if ((managed || !thread->tid) && !thread->is_server_gc &&
		    strcmp(thread->name, ".NET BGC") != 0)
			TRY(add_thread(walk, source, thread, managed && *managed));
	}
	return matched ? NULL
		       : error_new(ERROR_INCONSISTENT,
				   "none of the stopped threads is one that the runtime lists");
}

bool walk_stack_is_unchanged(const struct walk *walk, const struct memory_reader *memory,
			     const struct stack *stack)
{
	_cleanup_vector_ address_list words = { 0 };
	uint64_t hash = 0;
	_cleanup_error_ struct error *err = walk_gather_words(walk, memory, stack->span, &words, &hash);
	return !err && hash == stack->hash;
}

static struct error *refine_batch(struct walk *walk, struct layout_client *client,
				  struct stack *const *stacks, size_t count)
{
	uint64_t tids[LAYOUT_MAX_SUBJECTS];
	for (size_t i = 0; i < count; i++)
		tids[i] = stacks[i]->tid;
	struct layout_request request = { .subjects = tids, .subject_count = count };
	struct layout_stacks answer;
	TRY(layout_ask(client, LAYOUT_STACKS, &request, &walk->arena, &answer));
	for (size_t i = 0; i < MIN(count, answer.stack_count); i++) {
		const struct layout_stack *exact = &answer.stacks[i];
		if (!exact->complete ||
		    !walk_stack_is_unchanged(walk, &client->source->memory.reader, stacks[i]))
			continue;
		stacks[i]->first_word = walk->stack_words.count;
		stacks[i]->word_count = exact->reference_count;
		for (size_t j = 0; j < exact->reference_count; j++)
			TRY_ALLOC(vector_push(&walk->stack_words, exact->references[j]));
	}
	return NULL;
}

struct error *walk_refine_stacks(struct walk *walk, struct layout_client *client)
{
	const struct memory_reader *memory = &client->source->memory.reader;
	_cleanup_vector_ VECTOR(struct stack *) parked = { 0 };
	vector_for_each(stack, &walk->stacks)
		TRY_ALLOC(!stack->parked || !walk_stack_is_unchanged(walk, memory, stack) ||
			  vector_push(&parked, stack));
	for (size_t done = 0; done < parked.count; done += LAYOUT_MAX_SUBJECTS) {
		struct error *err = refine_batch(walk, client, parked.items + done,
						 MIN(parked.count - done, LAYOUT_MAX_SUBJECTS));
		if (err && err->code != ERROR_CORRUPT)
			return err;
		log_failure(err, "every word on a stack will count as a root");
	}
	return NULL;
}
