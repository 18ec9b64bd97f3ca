/*
 * A snapshot file from elsewhere. Checksums would stop a fuzzer at the door, so the input also goes
 * straight to the decoder and validator of one kind of section: as its bytes, or as its values.
 */
#include "../support/record_copy.h"
#include "analysis/paths.h"
#include "analysis/retention.h"
#include "base/io.h"
#include "model/snapshot_file.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void as_file(const uint8_t *data, size_t size)
{
	_cleanup_close_ int fd = memfd_create("snapshot", 0);
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = NULL;
	error_destroy(io_write_all(fd, data, size) ?: snapshot_file_open(fd, &file) ?: snapshot_file_validate(file, 0));
}

static void invent_packed(struct packed *packed, size_t count, struct cursor *in, struct arena *arena)
{
	struct packer packer;
	if (packer_init(&packer, arena, count))
		abort();
	while (packer.count < count)
		packer_add(&packer, cursor_left(in) ? *in->at++ : 0);
	packer_finish(&packer);
	*packed = packer.packed;
}

/* Fills a record from the input with small numbers, which are likely to be valid indexes and counts. */
static void invent(const struct record_type *type, char *row, struct cursor *in, struct arena *arena)
{
	for (const struct field *field = type->fields; field < type->fields + type->field_count; field++) {
		uint64_t value = cursor_left(in) ? *in->at++ : 0;
		char *member = row + field->offset;
		for (size_t i = 0; i < field->fixed_count; i++)
			invent(field->record, member + i * field->record->size, in, arena);
		if (field->kind == FIELD_KIND_STRING) {
			*(const char **)member = value % 2 ? "A" : "";
		} else if (field->kind < FIELD_KIND_STRING) {
			value = field->kind == FIELD_KIND_BOOL ? value % 2 : (uint64_t)(int8_t)value;
			memcpy(member, &value, field->size);
		} else if (field->kind > FIELD_KIND_RECORD) {
			size_t *count = (size_t *)(row + field->count_offset);
			*count = *(void **)member || *count ? *count : value % 8;
			if (field->packed) {
				invent_packed((struct packed *)member, *count, in, arena);
				continue;
			}
			char *items = *(char **)member = arena_alloc(arena, 8, field->size);
			for (size_t i = 0; i < *count; i++, items += field->size) {
				if (field->kind == FIELD_KIND_LIST)
					invent(field->record, items, in, arena);
				else if (field->kind == FIELD_KIND_STRINGS)
					*(const char **)items = "A";
				else if (cursor_left(in))
					*items = (char)*in->at++;
			}
		}
	}
}

/* Whatever graph passes validation must be safe to analyse. */
static struct error *analyse(const struct graph *graph, struct arena *arena)
{
	struct types types = { arena_new(arena, struct type, MIN(graph->type_count, 256U)),
			       MIN(graph->type_count, 256U) };
	for (size_t i = 0; i < types.type_count; i++)
		types.types[i] = (struct type){ .name = i % 2 ? "A" : "B", .base = NO_TYPE };
	struct dominators dominators;
	struct retention retention;
	struct paths paths;
	TRY(graph_check_types(graph, &types));
	TRY(retention_compute(graph, &types, arena, &dominators, &retention));
	return paths_compute(graph, arena, &paths);
}

static struct error *as_section(const struct section_type *type, struct cursor in, bool invented)
{
	_cleanup_arena_ struct arena arena = { 0 };
	void *value = arena_alloc(&arena, 1, type->record->size),
	     *sample = arena_alloc(&arena, 1, type->record->size);
	TRY_ALLOC(value && sample);
	if (invented)
		invent(type->record, sample, &in, &arena);
	TRY(invented ? record_copy(type->record, sample, &arena, value)
		     : record_decode(type->record, &in, &arena, value));
	TRY(type->validate ? type->validate(value) : NULL);
	return type == &graph_section ? analyse(value, &arena) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	as_file(data, size);
	unsigned choice = size ? data[0] / 2 : 0, index = 0;
	for (const struct section_type *const *type = section_types; *type; type++)
		if (size && index++ == choice)
			error_destroy(
				as_section(*type, cursor_over(data + 1, size - 1, "a section"), data[0] % 2));
	return 0;
}
