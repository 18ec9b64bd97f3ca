/* Each thread's managed call stack. It is asked for last, so that it holds up no release of the heap. */
#include "heap/walk/walk.h"

#include "base/intern.h"
#include "base/log.h"

enum { BATCH = LAYOUT_MAX_SUBJECTS / SUBJECT_WORDS };

/* Each answer numbers its methods anew. */
static struct error *adopt_frames(struct intern *methods, const struct managed_threads *answer, size_t index,
				  struct managed_thread *ret)
{
	const struct managed_thread *found = &answer->threads[index];
	for (size_t i = 0; i < found->frame_count; i++) {
		const char *name = answer->methods[found->frames[i]];
		TRY(intern_add(methods, name, strlen(name), &found->frames[i]));
	}
	ret->has_stack = true;
	ret->frames = found->frames;
	ret->frame_count = found->frame_count;
	return NULL;
}

static struct error *list_batch(struct walk *walk, struct layout_client *client, struct intern *methods,
				const struct stack *const *stacks, struct managed_thread *threads,
				size_t count)
{
	uint64_t subjects[BATCH][SUBJECT_WORDS] = { 0 };
	for (size_t i = 0; i < count; i++) {
		subjects[i][SUBJECT_TID] = stacks[i]->tid;
		if (stacks[i]->parked)
			continue;
		subjects[i][SUBJECT_IP] = stacks[i]->ip;
		subjects[i][SUBJECT_SP] = stacks[i]->sp;
		subjects[i][SUBJECT_FP] = stacks[i]->fp;
	}
	struct layout_request request = { .subjects = subjects[0], .subject_count = count * SUBJECT_WORDS };
	struct managed_threads answer;
	TRY(layout_ask(client, LAYOUT_FRAMES, &request, &walk->model.arena, &answer));
	TRY(threads_section.validate(&answer));
	for (size_t i = 0; i < MIN(count, answer.thread_count); i++) {
		/* A thread that was in managed code has frames, even where the library finds none. */
		bool found =
			answer.threads[i].has_stack && (stacks[i]->parked || answer.threads[i].frame_count);
		if (found && walk_stack_is_unchanged(walk, &client->source->memory.reader, stacks[i]))
			TRY(adopt_frames(methods, &answer, i, &threads[i]));
	}
	return NULL;
}

struct error *walk_list_frames(struct walk *walk, struct layout_client *client)
{
	struct managed_threads *all = &walk->model.threads;
	_cleanup_intern_ struct intern methods = { 0 };
	const struct stack **stacks = arena_new(&walk->arena, const struct stack *, walk->stacks.count);
	TRY_ALLOC(stacks &&
		  (all->threads = arena_new(&walk->model.arena, struct managed_thread, walk->stacks.count)));
	vector_for_each(stack, &walk->stacks) {
		/* A thread in a signal handler has two stacks. */
		if (stack > walk->stacks.items && stack[-1].tid == stack->tid)
			continue;
		stacks[all->thread_count] = stack;
		all->threads[all->thread_count++] =
			(struct managed_thread){ .tid = stack->tid, .name = stack->name };
	}
	for (size_t done = 0; done < all->thread_count; done += BATCH) {
		struct error *err = list_batch(walk, client, &methods, stacks + done, all->threads + done,
					       MIN(all->thread_count - done, BATCH));
		if (!err)
			continue;
		log_debug("some threads will have no call stack: %s", err->message);
		error_destroy(err);
		break;
	}
	all->method_count = methods.keys.count;
	TRY_ALLOC(all->methods = arena_new(&walk->model.arena, const char *, all->method_count));
	for (size_t i = 0; i < methods.keys.count; i++)
		TRY_ALLOC(all->methods[i] = arena_strdup(&walk->model.arena, methods.keys.items[i].bytes));
	return NULL;
}
