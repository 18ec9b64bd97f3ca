#include "layout_reader/inline_arrays.h"

#include <string.h>

#include "base/text.h"
#include "layout_reader/names.h"

/* A method table points at its class record, or with a low bit set at the method table that does. */
enum { CLASS_POINTER_OFFSET = 40, CLASS_POINTER_TAGS = 3, CLASS_BYTES = 80, CLASS_POINTER_BYTES = 40 };
/* What an object's base size has besides its fields. */
enum { OBJECT_HEAD_BYTES = 16, SMALLEST_OBJECT = 24 };

static bool read_class(struct dac *dac, uint64_t method_table, uint8_t ret[CLASS_BYTES])
{
	uint64_t pointer = 0;
	memory_peek(dac->memory, method_table + CLASS_POINTER_OFFSET, &pointer, sizeof(pointer));
	if (pointer & CLASS_POINTER_TAGS)
		memory_peek(dac->memory, (pointer & ~(uint64_t)CLASS_POINTER_TAGS) + CLASS_POINTER_OFFSET,
			    &pointer, sizeof(pointer));
	return memory_peek(dac->memory, pointer, ret, CLASS_BYTES);
}

/*
 * The library gives only a base size, which is rounded up to whole words. One byte of the class record says
 * by how much it exceeds the fields. Its place differs between runtimes, so it is found by classes where it
 * is known.
 */
static uint32_t exact_size(struct dac *dac, const struct value_type *type)
{
	uint8_t object[CLASS_BYTES], string[CLASS_BYTES], own[CLASS_BYTES];
	if (!read_class(dac, dac->globals.object, object) || !read_class(dac, dac->globals.string, string) ||
	    !read_class(dac, type->method_table, own))
		return 0;
	for (size_t at = CLASS_POINTER_BYTES; at < CLASS_BYTES; at++)
		if (object[at] == SMALLEST_OBJECT && string[at] == OBJECT_HEAD_BYTES)
			return own[at] >= OBJECT_HEAD_BYTES && own[at] < SMALLEST_OBJECT &&
					       own[at] < type->base_size
				       ? type->base_size - own[at]
				       : 0;
	return 0;
}

/* The attribute's bytes are a prolog of two, and then its argument. */
static uint32_t declared_length(struct dac *dac, const struct dac_type *type)
{
	void *metadata = metadata_of(dac, type->module);
	const uint8_t *bytes = NULL;
	uint32_t size = 0, length = 0;
	if (metadata &&
	    COM_CALL(metadata, METADATA_ATTRIBUTE, type->token,
		     u"System.Runtime.CompilerServices.InlineArrayAttribute", &bytes, &size) == 0 &&
	    bytes && size >= 2 + sizeof(length))
		memcpy(&length, bytes + 2, sizeof(length));
	return length;
}

bool inline_array_measure(struct dac *dac, const struct dac_type *type, const struct value_type *described,
			  struct inline_array *ret)
{
	bool is_fixed = text_equal(described->fields->name, "FixedElementField");
	uint32_t length = is_fixed ? 0 : declared_length(dac, type);
	uint32_t size = is_fixed || length ? exact_size(dac, described) : 0;
	if (is_fixed)
		length = size / element_size(described->fields->element);
	if (!length || !size || size % length)
		return false;
	*ret = (struct inline_array){ length, size / length };
	return true;
}
