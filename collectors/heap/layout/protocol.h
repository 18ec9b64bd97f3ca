/*
 * What the walker asks the layout reader, and the answers. The reader runs a library that the target
 * chose, so an answer is as untrusted as the target's memory.
 *
 * Only those up to LAYOUT_HEAP need be asked at the frozen instant. Later answers locate things by what does
 * not move (a handle, a pinned slot), and the walker looks the objects up in its own image.
 */
#pragma once

#include "base/record.h"
#include "heap/layered_memory.h"
#include "model/heap.h"
#include "model/loaded_classes.h"
#include "model/managed_threads.h"
#include "model/runtime_memory.h"
#include "model/values.h"

enum layout_question {
	LAYOUT_ATTACH,	   /* with the descriptor of each of the memory's layers -> layout_runtime */
	LAYOUT_ADD_LAYERS, /* likewise, but it forgets nothing */
	LAYOUT_ARM,	   /* -> layout_gc_state, and gets ready for the next question to see fresh memory */
	LAYOUT_GC_STATE,   /* -> layout_gc_state */
	/* Their metadata is kept until the next arm or attach. */
	LAYOUT_COLLECTIBLE, /* -> runtime_memory: where types are that may be unloaded, newest first */
	LAYOUT_HEAP,	    /* -> layout_heap */
	LAYOUT_STACKS,	    /* of threads -> layout_stacks */
	LAYOUT_FRAMES,	/* of threads, each as the words of enum layout_frame_subject -> managed_threads */
	LAYOUT_STATICS, /* -> layout_statics */
	LAYOUT_TYPES,	/* of method tables -> layout_types */
	LAYOUT_VALUE_TYPES, /* of method tables -> value_types, in the order asked */
	LAYOUT_ASSEMBLIES,  /* -> layout_assemblies */
	LAYOUT_CLASSES,	    /* -> loaded_classes */
	LAYOUT_MEMORY,	    /* -> runtime_memory, less the generations */
	LAYOUT_QUESTION_COUNT,
};

typedef VECTOR(uint64_t) address_list;

/* Few enough for a request to be one packet. */
enum { LAYOUT_MAX_SUBJECTS = 1024 };

struct layout_request {
	/* Of the first two questions. The layers' descriptors travel beside the record. */
	uint64_t runtime_base;
	const struct memory_layer *layers;
	size_t layer_count;

	uint64_t *subjects;
	size_t subject_count;
	bool plain; /* of types: do not look inside struct fields, which is what most often kills a reader
		     */
};

/* Method tables. */
struct layout_runtime {
	uint64_t free_type, string_type, object_array_type;
};

/* How many of the newest collectible assemblies LAYOUT_COLLECTIBLE is sure to cover. */
enum { LAYOUT_SURE_COLLECTIBLE = 200 };

struct layout_gc_state {
	bool blocking, background;
	bool has_collectible; /* as of the last LAYOUT_MEMORY, and few enough assemblies to list in a pause */
	bool has_many_collectible; /* likewise, but more than LAYOUT_COLLECTIBLE is sure to cover */
};

/* Bytes that a thread has claimed and not yet filled with objects. */
struct layout_span {
	uint64_t start, end;
};

struct layout_thread {
	uint32_t tid;
	bool in_managed_code;
	uint64_t statics; /* from .NET 9 on, the array that holds its thread statics, or 0 */
};

/* The registers count only for a thread that was in managed code, and are otherwise 0. */
enum layout_frame_subject { SUBJECT_TID, SUBJECT_IP, SUBJECT_SP, SUBJECT_FP, SUBJECT_WORDS };

struct layout_heap {
	bool server, regions, background_gc;
	uint32_t heap_count;
	struct runtime_range *segments; /* one generation each */
	size_t segment_count;
	struct layout_span *allocation_contexts;
	size_t allocation_context_count;
	/*
	 * Arrays of object addresses in the target: waiting for the finalizer thread, and not yet found dead.
	 */
	struct layout_span *ready_to_finalize, *finalizable;
	size_t finalizer_queue_count;
	struct layout_thread *threads;
	size_t thread_count;
	/* Handles that are in use, as columns. */
	uint64_t *handle_addresses, *handle_objects, *handle_dependents;
	uint8_t *handle_kinds; /* enum handle_kind */
	size_t handle_count;
	uint64_t empty_handle_count; /* those that have no object, and are not listed; or UNKNOWN */
};

struct layout_stack {
	bool complete;
	uint64_t *references; /* to objects or into them */
	size_t reference_count;
};

/* In the order asked. */
struct layout_stacks {
	struct layout_stack *stacks;
	size_t stack_count;
};

enum layout_storage {
	LAYOUT_STORAGE_ADDRESS,	     /* `base` is a pinned address */
	LAYOUT_STORAGE_HANDLE,	     /* `base` is a handle to the array that thread `tid` keeps it in */
	LAYOUT_STORAGE_THREAD_ARRAY, /* every thread keeps it in the array at index `base` of its own */
	LAYOUT_STORAGE_COUNT,
};

/* Where a static field of reference or struct type is. A struct is boxed. */
struct layout_static {
	uint32_t name; /* index into `names` */
	uint32_t storage;
	uint32_t tid;
	uint32_t offset; /* from the address, or from the start of the array object */
	uint64_t base;
};

struct layout_statics {
	const char **names; /* "Shop.Cache.orders" */
	size_t name_count;
	struct layout_static *fields;
	size_t field_count;
};

struct layout_field {
	uint32_t offset;      /* from the object's start; in an array, from its element's */
	const char *name;     /* "entry.key" inside a struct */
	uint32_t scalar_size; /* of a number or a flag; 0 for a reference */
};

struct layout_type {
	const char *name; /* NULL if the runtime does not know the type */
	uint64_t module;
	uint64_t parent;
	uint64_t loader_allocator_handle; /* 0 unless it is collectible */
	uint32_t base_size, component_size;
	const char *closure_method; /* of a closure, one of the lambdas that it is for; else NULL */
	/* Those that hold references, by offset, and the numbers of the types that layout_lists_scalars()
	 * picks. */
	struct layout_field *fields;
	size_t field_count;
};

/* In the order asked. */
struct layout_types {
	struct layout_type *types;
	size_t type_count;
};

struct layout_assembly {
	const char *name, *path; /* either may be NULL */
	uint64_t module;
	bool dynamic, collectible;
	uint64_t loader_allocator; /* shared by the assemblies that unload together */
	uint64_t loader_bytes;	   /* of that allocator if it is collectible; else UNKNOWN */
	/* Words of its native description. One is its binder, to which its load context also points. */
	uint64_t *binder_candidates;
	size_t binder_candidate_count;
};

struct layout_assemblies {
	struct layout_assembly *assemblies;
	size_t assembly_count;
};

#define LOAD_CONTEXT_TYPE "System.Runtime.Loader.AssemblyLoadContext"

/* Whether the walk reads numbers that the type with this name declares. */
bool layout_lists_scalars(const char *type_name);

extern const struct record_type layout_request_record;
/* The type of each question's answer. */
extern const struct record_type *const layout_answer_records[LAYOUT_QUESTION_COUNT];
