/* The managed methods on a thread's stack. */
#include "layout_reader/answers.h"

#include "base/cleanup.h"
#include "base/intern.h"
#include "layout_reader/names.h"
#include "model/method_name.h"

enum { MAX_FRAMES = 512, ALL_FRAME_KINDS = 0xf };
#define REQUEST_RUNTIME_FRAME 0xf0000000u
#define NO_METHOD UINT64_MAX

struct frame_search {
	struct dac *dac;
	struct intern names;
	struct map by_address; /* of code, or of a method -> its name's number, or NO_METHOD */
	VECTOR(uint32_t) frames;
	bool began_in_runtime; /* the one frame so far is such a frame */
};

static void frame_search_deinit(struct frame_search *search)
{
	intern_deinit(&search->names);
	map_deinit(&search->by_address);
	vector_deinit(&search->frames);
}

/* The runtime's stubs and emitted methods have no name in any metadata. */
static struct error *name_method(struct frame_search *search, uint64_t address, uint64_t *ret)
{
	struct dac *dac = search->dac;
	struct dac_method method = { 0 };
	uint32_t number, needed = 0;
	*ret = NO_METHOD;
	if (!address || !COM_OK(dac->sos, SOS_METHOD, address, (uint64_t)0, &method, 0, NULL, &needed))
		return NULL;
	const char *type = name_of_type(dac, method.type),
		   *name = name_of_method(dac, method.module, method.token);
	if (!type || !name)
		return NULL;
	_cleanup_buffer_ struct buffer text = { 0 };
	method_name_append_csharp(&text, type, name);
	TRY(buffer_check(&text));
	TRY(intern_add(&search->names, text.data, text.size, &number));
	*ret = number;
	return NULL;
}

/* A frame of the runtime's own stands for the native function that managed code has called. */
static struct error *add_frame(struct frame_search *search, void *walk)
{
	uint64_t context[CONTEXT_SIZE / 8] = { 0 }, frame = 0, method = 0, number;
	uint32_t size = 0;
	COM_CALL(walk, WALK_REQUEST, REQUEST_RUNTIME_FRAME, 0, NULL, sizeof(frame), &frame);
	if (frame)
		COM_CALL(search->dac->sos, SOS_METHOD_OF_FRAME, frame, &method);
	else
		COM_CALL(walk, WALK_CONTEXT, CONTEXT_CONTROL_AND_INTEGER, sizeof(context), &size, context);

	uint64_t key = frame ? method : context[CONTEXT_IP / 8];
	const uint64_t *known = map_find(&search->by_address, key);
	if (known) {
		number = *known;
	} else {
		if (!frame)
			COM_CALL(search->dac->sos, SOS_METHOD_AT, key, &method);
		TRY(name_method(search, method, &number));
		TRY_ALLOC(map_put(&search->by_address, key, number));
	}
	/* A call to native code has a frame of each kind. */
	bool is_repeat =
		search->frames.count == 1 && search->frames.items[0] == number && search->began_in_runtime;
	search->began_in_runtime = frame && !search->frames.count && number != NO_METHOD;
	TRY_ALLOC(number == NO_METHOD || is_repeat || vector_push(&search->frames, (uint32_t)number));
	return NULL;
}

static struct error *list_frames(struct frame_search *search, const uint64_t *subject,
				 struct managed_thread *ret)
{
	void *task = NULL, *walk = NULL;
	struct error *err = NULL;
	search->frames.count = 0;
	search->dac->walked_thread = subject;
	if (COM_OK(search->dac->process, PROCESS_TASK, (uint32_t)subject[SUBJECT_TID], &task) && task) {
		int32_t result = COM_CALL(task, TASK_STACK_WALK, ALL_FRAME_KINDS, &walk);
		for (int i = 0; walk && !result && !err && i < MAX_FRAMES; i++) {
			err = add_frame(search, walk);
			result = COM_CALL(walk, WALK_NEXT);
		}
		ret->has_stack = result >= 0;
		if (walk)
			COM_CALL(walk, COM_RELEASE);
		COM_CALL(task, COM_RELEASE);
	}
	search->dac->walked_thread = NULL;
	return err;
}

struct error *answer_frames(struct dac *dac, const struct layout_request *request, struct arena *arena,
			    struct managed_threads *ret)
{
	_cleanup_(frame_search_deinit) struct frame_search search = { .dac = dac };
	ret->thread_count = request->subject_count / SUBJECT_WORDS;
	TRY_ALLOC(ret->threads = arena_new(arena, struct managed_thread, ret->thread_count));
	for (size_t i = 0; i < ret->thread_count; i++) {
		struct managed_thread *thread = &ret->threads[i];
		TRY(list_frames(&search, request->subjects + i * SUBJECT_WORDS, thread));
		TRY_ALLOC(answer_list(&search.frames, arena, thread->frames, thread->frame_count));
	}
	ret->method_count = search.names.keys.count;
	TRY_ALLOC(ret->methods = arena_new(arena, const char *, ret->method_count));
	for (size_t i = 0; i < ret->method_count; i++)
		TRY_ALLOC(ret->methods[i] = arena_strdup(arena, search.names.keys.items[i].bytes));
	return NULL;
}
