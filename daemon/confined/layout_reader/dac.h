/* The target's data access library, loaded into this process and pointed at a target's memory. */
#pragma once

#include "heap/layered_memory.h"
#include "heap/page_cache.h"
#include "layout_reader/dac_abi.h"

struct dac {
	void *const *target_methods; /* the library calls back through this, so it comes first */
	uint64_t runtime_base;
	struct layered_memory layers;
	struct page_cache cache;
	const struct memory_reader *memory; /* the cache */

	int32_t (*create)(const struct com_guid *interface, void *target, void **ret);
	void *process, *sos, *sos6, *sos8;
	void *sos12, *sos13, *sos14; /* NULL where the runtime is too old */
	struct dac_globals globals;
	bool has_collectible, has_many_collectible; /* see struct layout_gc_state */
	bool fields_checked, fields_known;	    /* see declared_fields.c */
	uint32_t handle_table_count;		    /* 0 until known: see handle_tables.c */
	const uint64_t *walked_thread; /* while its frames are listed: see enum layout_frame_subject */
	/* While set, it is told of each pointer that the library reads. */
	void (*on_pointer)(struct dac *dac, uint64_t address, uint64_t pointer);

	/* What was learnt since the last flush. */
	uint64_t last_address; /* that the library read */
	uint32_t *last_u32;    /* the library's own copy of the last 32-bit value that it read */
	uint32_t *heap_count;  /* likewise, of a server GC's number of heaps */
	struct map metadata;   /* module -> IMetaDataImport, or 0 */
	struct map type_names; /* type -> string */
	struct arena arena;
};

/* The library cannot be unloaded, so there is one of these a process, at a fixed address. */
struct error *dac_load(struct dac *dac, const char *library_path);

/* Starts afresh on whatever `layers` now holds. */
struct error *dac_attach(struct dac *dac, uint64_t runtime_base);

/* Forgets all that was read. Takes milliseconds. */
void dac_flush(struct dac *dac);

/* Another interface of a COM object, or NULL. */
void *com_query(void *object, const struct com_guid *interface);

enum { DAC_TEXT_LENGTH = 4096 };

/* A string that a call fills. Its last character stays NUL. */
struct dac_text {
	uint16_t characters[DAC_TEXT_LENGTH + 1];
};

/* As UTF-8, in `arena`. NULL if it is empty or memory runs out. */
char *dac_text_copy(const struct dac_text *text, struct arena *arena);
