#include "layout_reader/serve.h"

#include "base/cleanup.h"
#include "base/message.h"
#include "layout_reader/answers.h"

#define MAX_REQUEST_BYTES (16 * MIB)

union answer {
	struct layout_runtime runtime;
	struct layout_gc_state gc_state;
	struct layout_heap heap;
	struct layout_stacks stacks;
	struct managed_threads frames;
	struct layout_statics statics;
	struct layout_types types;
	struct value_types value_types;
	struct loaded_classes classes;
	struct layout_assemblies assemblies;
	struct runtime_memory memory;
};

static struct error *attach(struct dac *dac, struct message *message, const struct layout_request *request,
			    struct layout_runtime *ret)
{
	if (!message->fd_count || message->fd_count != request->layer_count)
		return error_new(ERROR_INVALID, "the layout reader was given no memory to read");
	layered_memory_close(&dac->layers);
	for (size_t i = 0; i < request->layer_count; i++)
		TRY(layered_memory_push(&dac->layers, message->fds[i], request->layers[i].extents,
					request->layers[i].extent_count));
	if (message->kind == LAYOUT_ATTACH)
		TRY(dac_attach(dac, request->runtime_base));
	*ret = (struct layout_runtime){ dac->globals.free, dac->globals.string, dac->globals.object_array };
	return NULL;
}

static struct error *find_answer(struct dac *dac, struct message *message, struct arena *arena,
				 union answer *ret)
{
	struct layout_request request;
	TRY(message_decode(message, &layout_request_record, arena, &request));
	if (message->kind <= LAYOUT_ADD_LAYERS)
		return attach(dac, message, &request, &ret->runtime);
	if (!dac->process)
		return error_new(ERROR_INVALID, "the layout reader is not attached");
	switch (message->kind) {
	case LAYOUT_ARM:
		dac_flush(dac);
		ret->gc_state = answer_gc_state(dac);
		dac_flush(dac);
		return NULL;
	case LAYOUT_GC_STATE:
		ret->gc_state = answer_gc_state(dac);
		return NULL;
	case LAYOUT_COLLECTIBLE:
		return answer_collectible(dac, arena, &ret->memory);
	case LAYOUT_HEAP:
		return answer_heap(dac, arena, &ret->heap);
	case LAYOUT_STACKS:
		return answer_stacks(dac, &request, arena, &ret->stacks);
	case LAYOUT_FRAMES:
		return answer_frames(dac, &request, arena, &ret->frames);
	case LAYOUT_STATICS:
		return answer_statics(dac, arena, &ret->statics);
	case LAYOUT_TYPES:
		return answer_types(dac, &request, arena, &ret->types);
	case LAYOUT_VALUE_TYPES:
		return answer_value_types(dac, &request, arena, &ret->value_types);
	case LAYOUT_CLASSES:
		return answer_classes(dac, arena, &ret->classes);
	case LAYOUT_ASSEMBLIES:
		return answer_assemblies(dac, arena, &ret->assemblies);
	case LAYOUT_MEMORY:
		return answer_memory(dac, arena, &ret->memory);
	default:
		return error_new(ERROR_INVALID, "the layout reader has no question %u", message->kind);
	}
}

static struct error *serve_one(int channel, struct dac *dac, const struct error *load_error)
{
	_cleanup_message_ struct message message = { 0 };
	TRY(message_receive(channel, MAX_REQUEST_BYTES, -1, &message));
	if (load_error)
		return message_send_error(channel, load_error);

	_cleanup_arena_ struct arena arena = { 0 };
	union answer answer;
	memset(&answer, 0, sizeof(answer));
	_cleanup_error_ struct error *err = find_answer(dac, &message, &arena, &answer);
	if (err)
		return message_send_error(channel, err);
	return message_send(channel, message.kind, layout_answer_records[message.kind], &answer);
}

int layout_reader_serve(int channel, const char *library_path)
{
	static struct dac dac;
	_cleanup_error_ struct error *load_error = dac_load(&dac, library_path);
	for (;;) {
		_cleanup_error_ struct error *err = serve_one(channel, &dac, load_error);
		if (err)
			return err->code == ERROR_GONE ? 0 : 1;
	}
}
