#include "heap/layout/protocol.h"
#include "base/text.h"
#include <string.h>

static const struct field layer_fields[] = {
	FIELD_LIST(struct memory_layer, extents, extent_count, &memory_extent_record),
};
static const struct record_type layer_record = RECORD_TYPE(struct memory_layer, layer_fields);

static const struct field request_fields[] = {
	FIELD(struct layout_request, runtime_base),
	FIELD_LIST(struct layout_request, layers, layer_count, &layer_record),
	FIELD(struct layout_request, plain),
	FIELD_COLUMN(struct layout_request, subjects, subject_count),
};
const struct record_type layout_request_record = RECORD_TYPE(struct layout_request, request_fields);

static const struct field runtime_fields[] = {
	FIELD(struct layout_runtime, free_type),
	FIELD(struct layout_runtime, string_type),
	FIELD(struct layout_runtime, object_array_type),
};
static const struct record_type runtime_record = RECORD_TYPE(struct layout_runtime, runtime_fields);

static const struct field gc_state_fields[] = {
	FIELD(struct layout_gc_state, blocking),
	FIELD(struct layout_gc_state, background),
	FIELD(struct layout_gc_state, has_collectible),
	FIELD(struct layout_gc_state, has_many_collectible),
};
static const struct record_type gc_state_record = RECORD_TYPE(struct layout_gc_state, gc_state_fields);

static const struct field span_fields[] = {
	FIELD(struct layout_span, start),
	FIELD(struct layout_span, end),
};
static const struct record_type span_record = RECORD_TYPE(struct layout_span, span_fields);

static const struct field thread_fields[] = {
	FIELD(struct layout_thread, tid),
	FIELD(struct layout_thread, in_managed_code),
	FIELD(struct layout_thread, statics),
};
static const struct record_type thread_record = RECORD_TYPE(struct layout_thread, thread_fields);

static const struct field heap_fields[] = {
	FIELD(struct layout_heap, server),
	FIELD(struct layout_heap, regions),
	FIELD(struct layout_heap, background_gc),
	FIELD(struct layout_heap, heap_count),
	FIELD_LIST(struct layout_heap, segments, segment_count, &runtime_range_record),
	FIELD_LIST(struct layout_heap, allocation_contexts, allocation_context_count, &span_record),
	FIELD_LIST(struct layout_heap, ready_to_finalize, finalizer_queue_count, &span_record),
	FIELD_LIST(struct layout_heap, finalizable, finalizer_queue_count, &span_record),
	FIELD_LIST(struct layout_heap, threads, thread_count, &thread_record),
	FIELD_DELTA_COLUMN(struct layout_heap, handle_addresses, handle_count),
	FIELD_DELTA_COLUMN(struct layout_heap, handle_objects, handle_count),
	FIELD_COLUMN(struct layout_heap, handle_dependents, handle_count),
	FIELD_COLUMN(struct layout_heap, handle_kinds, handle_count),
	FIELD(struct layout_heap, empty_handle_count),
};
static const struct record_type heap_record = RECORD_TYPE(struct layout_heap, heap_fields);

static const struct field stack_fields[] = {
	FIELD(struct layout_stack, complete),
	FIELD_COLUMN(struct layout_stack, references, reference_count),
};
static const struct record_type stack_record = RECORD_TYPE(struct layout_stack, stack_fields);

static const struct field stacks_fields[] = {
	FIELD_LIST(struct layout_stacks, stacks, stack_count, &stack_record),
};
static const struct record_type stacks_record = RECORD_TYPE(struct layout_stacks, stacks_fields);

static const struct field static_fields[] = {
	FIELD(struct layout_static, name), FIELD_ENUM(struct layout_static, storage, LAYOUT_STORAGE_COUNT),
	FIELD(struct layout_static, tid),  FIELD(struct layout_static, offset),
	FIELD(struct layout_static, base),
};
static const struct record_type static_record = RECORD_TYPE(struct layout_static, static_fields);

static const struct field statics_fields[] = {
	FIELD_STRINGS(struct layout_statics, names, name_count),
	FIELD_LIST(struct layout_statics, fields, field_count, &static_record),
};
static const struct record_type statics_record = RECORD_TYPE(struct layout_statics, statics_fields);

static const struct field field_fields[] = {
	FIELD(struct layout_field, offset),
	FIELD(struct layout_field, name),
	FIELD_ENUM(struct layout_field, scalar_size, 9),
};
static const struct record_type field_record = RECORD_TYPE(struct layout_field, field_fields);

static const struct field type_fields[] = {
	FIELD_NULLABLE(struct layout_type, name),
	FIELD_NULLABLE(struct layout_type, closure_method),
	FIELD(struct layout_type, module),
	FIELD(struct layout_type, parent),
	FIELD(struct layout_type, loader_allocator_handle),
	FIELD(struct layout_type, base_size),
	FIELD(struct layout_type, component_size),
	FIELD_LIST(struct layout_type, fields, field_count, &field_record),
};
static const struct record_type type_record = RECORD_TYPE(struct layout_type, type_fields);

static const struct field types_fields[] = {
	FIELD_LIST(struct layout_types, types, type_count, &type_record),
};
static const struct record_type types_record = RECORD_TYPE(struct layout_types, types_fields);

static const struct field assembly_fields[] = {
	FIELD_NULLABLE(struct layout_assembly, name),
	FIELD_NULLABLE(struct layout_assembly, path),
	FIELD(struct layout_assembly, module),
	FIELD(struct layout_assembly, dynamic),
	FIELD(struct layout_assembly, collectible),
	FIELD(struct layout_assembly, loader_allocator),
	FIELD(struct layout_assembly, loader_bytes),
	FIELD_COLUMN(struct layout_assembly, binder_candidates, binder_candidate_count),
};
static const struct record_type assembly_record = RECORD_TYPE(struct layout_assembly, assembly_fields);

static const struct field assemblies_fields[] = {
	FIELD_LIST(struct layout_assemblies, assemblies, assembly_count, &assembly_record),
};
static const struct record_type assemblies_record = RECORD_TYPE(struct layout_assemblies, assemblies_fields);

const struct record_type *const layout_answer_records[LAYOUT_QUESTION_COUNT] = {
	[LAYOUT_ATTACH] = &runtime_record,
	[LAYOUT_ADD_LAYERS] = &runtime_record,
	[LAYOUT_ARM] = &gc_state_record,
	[LAYOUT_GC_STATE] = &gc_state_record,
	[LAYOUT_COLLECTIBLE] = &runtime_memory_record,
	[LAYOUT_HEAP] = &heap_record,
	[LAYOUT_STACKS] = &stacks_record,
	[LAYOUT_FRAMES] = &managed_threads_record,
	[LAYOUT_STATICS] = &statics_record,
	[LAYOUT_TYPES] = &types_record,
	[LAYOUT_VALUE_TYPES] = &value_types_record,
	[LAYOUT_ASSEMBLIES] = &assemblies_record,
	[LAYOUT_CLASSES] = &loaded_classes_record,
	[LAYOUT_MEMORY] = &runtime_memory_record,
};

bool layout_lists_scalars(const char *type_name)
{
	static const char *const prefixes[] = { LOAD_CONTEXT_TYPE, "System.Collections.",
						"System.IO.MemoryStream", "System.Threading.Channels.",
						"Microsoft.Extensions.Caching.Memory." };
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(type_name, prefixes[i]))
			return true;
	return strstr(type_name, ">d"); /* a state machine */
}
