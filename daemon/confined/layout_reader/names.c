#include "layout_reader/names.h"

#include "base/buffer.h"
#include "base/util.h"
#include "heap/method_table.h"
#include "model/types.h"

#include <string.h>

/* Generic code can nest types without end, and each level can double a name. */
enum { MAX_DEPTH = 48, MAX_NAME_BYTES = 4000, MAX_ARGUMENTS = 256 };
enum { TYPE_VISIBILITY = 7, TYPE_NESTED_PUBLIC = 2, ROW_MASK = 0xffffff };
#define ELLIPSIS "\u2026"

struct speller {
	struct dac *dac;
	struct buffer out;
	unsigned depth;
};

/* The type arguments that are still to be written. A nested type has those of its outer types first. */
struct arguments {
	uint64_t address;
	uint32_t count;
};

/* NOLINTBEGIN(misc-no-recursion): types nest, and MAX_DEPTH bounds that */
static bool spell_type(struct speller *speller, uint64_t type);

void *metadata_of(struct dac *dac, uint64_t module)
{
	const uint64_t *known = map_find(&dac->metadata, module);
	if (known)
		return (void *)(uintptr_t)*known;
	void *handle = NULL, *metadata = NULL;
	if (COM_OK(dac->sos, SOS_MODULE, module, &handle) && handle) {
		metadata = com_query(handle, IID_METADATA);
		COM_CALL(handle, COM_RELEASE);
	}
	return map_put(&dac->metadata, module, (uintptr_t)metadata) ? metadata : NULL;
}

static bool spell_arguments(struct speller *speller, struct arguments *arguments, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++, arguments->count--, arguments->address += 8) {
		buffer_puts(&speller->out, i ? ", " : "<");
		if (!spell_type(speller, memory_word(speller->dac->memory, arguments->address)))
			return false;
	}
	if (count)
		buffer_puts(&speller->out, ">");
	return true;
}

/* Writes a name such as "Dictionary`2" with its share of the arguments. */
static bool spell_simple_name(struct speller *speller, const char *name, struct arguments *arguments)
{
	const char *tick = strrchr(name, '`');
	char *end = NULL;
	unsigned long arity = tick ? strtoul(tick + 1, &end, 10) : 0;
	if (!arity || *end || arity > arguments->count) {
		buffer_puts(&speller->out, name);
		return true;
	}
	buffer_append(&speller->out, name, (size_t)(tick - name));
	return spell_arguments(speller, arguments, (uint32_t)arity);
}

static bool spell_definition(struct speller *speller, void *metadata, uint32_t token,
			     struct arguments *arguments, unsigned nesting)
{
	static struct dac_text text;
	uint32_t length = 0, attributes = 0, outer = 0;
	if (nesting > MAX_DEPTH || !COM_OK(metadata, METADATA_TYPE, token, text.characters, DAC_TEXT_LENGTH,
					   &length, &attributes, NULL))
		return false;
	const char *name = dac_text_copy(&text, &speller->dac->arena);
	if ((attributes & TYPE_VISIBILITY) >= TYPE_NESTED_PUBLIC &&
	    COM_OK(metadata, METADATA_ENCLOSING_TYPE, token, &outer)) {
		if (!spell_definition(speller, metadata, outer, arguments, nesting + 1))
			return false;
		buffer_puts(&speller->out, ".");
	}
	return name && spell_simple_name(speller, name, arguments);
}

/* A type has a dictionary for each generic ancestor and then its own, which starts with its arguments. */
static bool find_arguments(struct dac *dac, const struct method_table *table, struct arguments *ret)
{
	struct {
		uint16_t dictionaries, arguments;
	} counts;
	if (!memory_peek(dac->memory, table->arguments - sizeof(counts), &counts, sizeof(counts)) ||
	    !counts.dictionaries || counts.arguments > MAX_ARGUMENTS)
		return false;
	ret->address = memory_word(dac->memory, table->arguments + 8 * (uint64_t)(counts.dictionaries - 1));
	ret->count = counts.arguments;
	return true;
}

static bool spell_class(struct speller *speller, uint64_t type, const struct method_table *table)
{
	struct dac *dac = speller->dac;
	struct dac_type described;
	struct arguments arguments = { 0 };
	if (!COM_OK(dac->sos, SOS_TYPE, type, &described) ||
	    (method_table_is_generic(table) && !find_arguments(dac, table, &arguments)))
		return false;
	void *metadata = metadata_of(dac, described.module);
	return metadata && spell_definition(speller, metadata, described.token, &arguments, 0) &&
	       spell_arguments(speller, &arguments, arguments.count);
}

/* C# puts the outermost array's brackets first: T[][,] is a plain array of two-dimensional ones. */
static bool spell_array(struct speller *speller, struct method_table table)
{
	_cleanup_buffer_ struct buffer brackets = { 0 };
	uint64_t element = 0;
	do {
		uint32_t rank = method_table_rank(&table);
		buffer_puts(&brackets, rank == 1 ? "[*" : "[");
		for (uint32_t i = 1; i < MIN(rank, MAX_DEPTH); i++)
			buffer_puts(&brackets, ",");
		buffer_puts(&brackets, "]");
		element = table.arguments;
	} while (brackets.size < MAX_NAME_BYTES && !brackets.failed &&
		 method_table_read(speller->dac->memory, element, &table) && method_table_is_array(&table));
	if (!spell_type(speller, element))
		return false;
	buffer_puts(&speller->out, buffer_text(&brackets));
	return true;
}

/* Pointers and type variables have a descriptor in place of a method table. */
static bool spell_descriptor(struct speller *speller, uint64_t descriptor)
{
	struct dac *dac = speller->dac;
	uint8_t kind = (uint8_t)memory_word(dac->memory, descriptor);
	if (kind != ELEMENT_POINTER) {
		buffer_puts(&speller->out, kind == ELEMENT_FUNCTION_POINTER ? "delegate*" : "T");
		return true;
	}
	/* What it points at is in the second or the third word, by version. */
	size_t size = speller->out.size;
	if (!spell_type(speller, memory_word(dac->memory, descriptor + 16))) {
		buffer_truncate(&speller->out, size);
		if (!spell_type(speller, memory_word(dac->memory, descriptor + 8)))
			return false;
	}
	buffer_puts(&speller->out, "*");
	return true;
}

/* From .NET 11 on, the runtime makes up a nameless type for each shape of suspended async method. */
static bool spell_continuation(struct speller *speller, const struct method_table *table)
{
	if (!method_table_lacks_definition(table) || !spell_type(speller, table->parent))
		return false;
	buffer_printf(&speller->out, "_%u", table->base_size);
	return true;
}

static bool spell_type(struct speller *speller, uint64_t type)
{
	const uint64_t *known = map_find(&speller->dac->type_names, type);
	if (speller->depth >= MAX_DEPTH || speller->out.size > MAX_NAME_BYTES || known) {
		bool fits = known && speller->out.size <= MAX_NAME_BYTES;
		buffer_puts(&speller->out, fits ? (const char *)(uintptr_t)*known : ELLIPSIS);
		return true;
	}
	struct method_table table;
	bool spelled = false;
	speller->depth++;
	if (type % 8 == 2)
		spelled = spell_descriptor(speller, type - 2);
	else if (method_table_read(speller->dac->memory, type, &table))
		spelled = method_table_is_array(&table)
				  ? spell_array(speller, table)
				  : spell_class(speller, type, &table) || spell_continuation(speller, &table);
	speller->depth--;
	return spelled;
}
/* NOLINTEND(misc-no-recursion) */

const char *name_of_type(struct dac *dac, uint64_t method_table)
{
	const uint64_t *known = map_find(&dac->type_names, method_table);
	if (known)
		return (const char *)(uintptr_t)*known;
	struct speller speller = { .dac = dac };
	const char *name = NULL;
	if (spell_type(&speller, method_table) && !speller.out.failed)
		name = arena_strdup(&dac->arena, buffer_text(&speller.out));
	buffer_deinit(&speller.out);
	return name && map_put(&dac->type_names, method_table, (uintptr_t)name) ? name : NULL;
}

const char *name_of_field(struct dac *dac, uint64_t module, uint32_t token)
{
	static struct dac_text text;
	void *metadata = metadata_of(dac, module);
	uint32_t length = 0;
	if (!metadata || !COM_OK(metadata, METADATA_FIELD, token, NULL, text.characters, DAC_TEXT_LENGTH,
				 &length, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	char *name = dac_text_copy(&text, &dac->arena);
	return name ? field_plain_name(name) : NULL;
}

const char *name_of_method(struct dac *dac, uint64_t module, uint32_t token)
{
	static struct dac_text text;
	void *metadata = token & ROW_MASK ? metadata_of(dac, module) : NULL;
	uint32_t length = 0;
	if (!metadata || !COM_OK(metadata, METADATA_METHOD, token, NULL, text.characters, DAC_TEXT_LENGTH,
				 &length, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	return dac_text_copy(&text, &dac->arena);
}

const char *name_of_first_lambda(struct dac *dac, uint64_t module, uint32_t type_token)
{
	void *metadata = metadata_of(dac, module), *list = NULL;
	uint32_t methods[4], count = 0;
	if (!metadata ||
	    !COM_OK(metadata, METADATA_METHODS, &list, type_token, methods, ARRAY_SIZE(methods), &count))
		return NULL;
	COM_CALL(metadata, METADATA_CLOSE_LIST, list);
	for (uint32_t i = 0; i < MIN(count, ARRAY_SIZE(methods)); i++) {
		const char *name = name_of_method(dac, module, methods[i]);
		if (name && name[0] == '<')
			return name;
	}
	return NULL;
}
