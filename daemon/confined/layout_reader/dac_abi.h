/*
 * The binary interface of the runtime's data access library: COM slots and the structures that its
 * calls fill. Microsoft's debuggers depend on it, so it only ever grows. Strings are UTF-16.
 */
#pragma once

#include "model/values.h"

#include <stdint.h>

/* Calls a method by slot. Every argument is an integer or a pointer; a negative result is a failure. */
#define COM_CALL(object, slot, ...) ((*(int32_t(***)(void *, ...))(object))[slot](object, ##__VA_ARGS__))
#define COM_OK(object, slot, ...) (COM_CALL(object, slot, ##__VA_ARGS__) >= 0)

#define COM_NOT_IMPLEMENTED ((int32_t)0x80004001)
#define COM_NO_INTERFACE ((int32_t)0x80004002)
#define COM_FAILED ((int32_t)0x80004005)

struct com_guid {
	uint32_t a;
	uint16_t b, c;
	uint64_t d; /* big-endian */
};

#define COM_GUID(a, b, c, d) (&(const struct com_guid){ a, b, c, __builtin_bswap64(d) })
#define IID_DATA_TARGET COM_GUID(0x3e11ccee, 0xd08b, 0x43e5, 0xaf0132717a64da03)
#define IID_PROCESS COM_GUID(0x5c552ab6, 0xfc09, 0x4cb3, 0x8e3622fa03c798b7)
#define IID_SOS COM_GUID(0x436f00f2, 0xb42a, 0x4b9f, 0x870ce73db66ae930)
#define IID_SOS6 COM_GUID(0x11206399, 0x4b66, 0x4edb, 0x98ea85654e59ad45)
#define IID_SOS8 COM_GUID(0xc12f35a9, 0xe55c, 0x4520, 0xa894b3dc5165dfce)
#define IID_SOS12 COM_GUID(0x1b93bacc, 0x8ca4, 0x432d, 0x943a3e6e7ec0b0a3)
#define IID_SOS13 COM_GUID(0x3176a8ed, 0x597b, 0x4f54, 0xa71f83695c6a8c5e)
#define IID_SOS14 COM_GUID(0x9aa22aca, 0x6dc6, 0x4a0c, 0xb4e070d2416b9837)
#define IID_METADATA COM_GUID(0x7dac8207, 0xd3ae, 0x4c75, 0x9b6792801a497d44)

enum com_slot {
	COM_QUERY = 0,
	COM_RELEASE = 2,
	PROCESS_FLUSH = 3,
	PROCESS_TASK = 7,
	TASK_STACK_WALK = 11,
	WALK_CONTEXT = 3,
	WALK_NEXT = 5,
	WALK_REQUEST = 9,
	ENUMERATOR_COUNT = 5,
	ENUMERATOR_NEXT = 6,
	STACK_ERRORS = 7,
	MODULE_NAME = 29,
	METADATA_CLOSE_LIST = 3,
	METADATA_TYPE = 12,
	METADATA_METHODS = 18,
	METADATA_FIELDS = 20,
	METADATA_METHOD = 30,
	METADATA_ATTRIBUTE = 60,
	METADATA_FIELD = 57,
	METADATA_ENCLOSING_TYPE = 62,

	SOS_THREAD_STORE = 3,
	SOS_DOMAINS = 5,
	SOS_ASSEMBLIES = 9,
	SOS_ASSEMBLY_PATH = 11,
	SOS_MODULE = 12,
	SOS_MODULE_DATA = 13,
	SOS_MODULE_TYPES = 14,
	SOS_ASSEMBLY_MODULES = 15,
	SOS_THREAD = 17,
	SOS_METHOD = 20,
	SOS_METHOD_AT = 21,
	SOS_METHOD_OF_FRAME = 23,
	SOS_JIT_MANAGERS = 27,
	SOS_TYPE = 37,
	SOS_TYPE_FIELDS = 39,
	SOS_FIELD = 42,
	SOS_GC = 46,
	SOS_SERVER_HEAPS = 47,
	SOS_SERVER_HEAP = 48,
	SOS_WORKSTATION_HEAP = 49,
	SOS_SEGMENT = 50,
	SOS_MODULE_STATICS = 57,
	SOS_MODULE_THREAD_STATICS = 58,
	SOS_HANDLES = 61,
	SOS_HANDLES_OF_TYPES = 62,
	SOS_CODE_HEAPS = 68,
	SOS_GLOBALS = 70,
	SOS_STACK_REFERENCES = 79,
	SOS6_COLLECTIBLE = 3,
	SOS8_GENERATIONS = 4,
	SOS8_SERVER_GENERATIONS = 6,
	SOS12_GLOBAL_ALLOCATION_CONTEXT = 3,
	SOS13_LOADER_HEAP_BLOCKS = 3,
	SOS13_LOADER_HEAP_NAMES = 5,
	SOS13_LOADER_HEAPS = 6,
	SOS13_HANDLE_TABLES = 7,
	SOS13_BOOKKEEPING = 8,
	SOS13_FREE_REGIONS = 9,
	SOS14_STATICS = 3,
};

enum dac_handle_type {
	DAC_HANDLE_STRONG = 2,
	DAC_HANDLE_PINNED = 3,
	DAC_HANDLE_COUNTED = 5,
	DAC_HANDLE_DEPENDENT = 6,
	DAC_HANDLE_ASYNC_PINNED = 7,
	DAC_HANDLE_SIZED = 8,
};

#define DAC_GENERATIONS 5 /* 0, 1, 2, large and pinned */
#define DAC_SEGMENT_FROZEN 1
#define DAC_BACKGROUND_GC_IDLE 2

struct dac_globals {
	uint64_t object_array, string, object, exception, free;
};

struct dac_gc {
	uint32_t server, structures_valid, heap_count, max_generation;
};

struct dac_generation {
	uint64_t first_segment, start, allocation_pointer, allocation_limit;
};

struct dac_heap {
	uint64_t address, allocated, mark_array, background_state, sweep[5];
	struct dac_generation generations[4];
	uint64_t ephemeral_segment, finalizer_queue[7], lowest, highest, card_table;
};

struct dac_segment {
	uint64_t address, allocated, committed, reserved, used, start, next, heap, high_mark, flags,
		background;
};

struct dac_thread_store {
	uint32_t counts[5];
	uint64_t first, finalizer, suspending;
	uint32_t host;
};

struct dac_thread {
	uint32_t managed_id, tid, state, cooperative;
	uint64_t allocation_pointer, allocation_limit, other[8], next;
};

struct dac_handle {
	uint64_t domain, address, secondary;
	uint32_t type, strong, other[3];
};

struct dac_stack_reference {
	uint32_t in_register, register_number, offset;
	uint64_t address, object;
	uint32_t flags, source_kind;
	uint64_t source, stack_pointer;
};

struct dac_type {
	uint32_t is_free;
	uint64_t module, class, parent;
	uint16_t interfaces, methods, slots, virtuals;
	uint32_t base_size, component_size, token, attributes, shared, dynamic_statics, has_references;
};

struct dac_type_fields {
	uint16_t instance_count; /* inherited ones included */
	uint16_t static_count;	 /* thread statics included */
	uint16_t thread_static_count;
	uint64_t first;
	uint16_t other[2];
};

struct dac_field {
	uint32_t element_type, signature_type;
	uint64_t type, module;
	uint32_t type_token, token;
	uint64_t owner;
	uint32_t offset, is_thread_static, is_context_static, is_static;
	uint64_t next;
};

struct dac_method {
	uint32_t has_code, is_dynamic, slot;
	uint64_t code, code_slot, address, type, module;
	uint32_t token;
	uint64_t other[16];
};

/* A thread's registers, as Windows' CONTEXT. */
#ifdef __aarch64__
enum {
	CONTEXT_SIZE = 0x390,
	CONTEXT_FLAGS_AT = 0,
	CONTEXT_FP = 0xf0,
	CONTEXT_SP = 0x100,
	CONTEXT_IP = 0x108
};
#define CONTEXT_CONTROL_AND_INTEGER 0x400003u
#else
enum {
	CONTEXT_SIZE = 0x4d0,
	CONTEXT_FLAGS_AT = 0x30,
	CONTEXT_FP = 0xa0,
	CONTEXT_SP = 0x98,
	CONTEXT_IP = 0xf8
};
#define CONTEXT_CONTROL_AND_INTEGER 0x100003u
#endif

struct dac_collectible {
	uint64_t loader_allocator_handle;
	uint32_t collectible;
};

struct dac_module {
	uint64_t address, file, image, metadata, metadata_size, assembly;
	uint32_t is_dynamic, is_file;
	uint64_t other[10], loader_allocator, thunks, index;
};

/* Up to .NET 8, the statics of a module, or those of one thread in it. */
struct dac_module_statics {
	uint64_t owner, id, class_data, dynamic_classes, references, block;
};

struct dac_memory_region {
	uint64_t start, size, kind;
	int32_t heap;
};

struct dac_jit_manager {
	uint64_t address;
	uint32_t kind;
	uint64_t heaps;
};

struct dac_code_heap {
	uint32_t
		is_host; /* holds dynamic methods, from `address` to `end`; else `address` is a loader heap */
	uint64_t address, end;
};

_Static_assert(sizeof(struct dac_heap) == 0x120 && sizeof(struct dac_segment) == 0x58 &&
		       sizeof(struct dac_thread) == 0x68 && sizeof(struct dac_handle) == 0x30 &&
		       sizeof(struct dac_type) == 0x48 && sizeof(struct dac_field) == 0x40 &&
		       sizeof(struct dac_module) == 0xa0,
	       "the DAC fills structures of these sizes");
