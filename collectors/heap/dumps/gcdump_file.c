#include "heap/dumps/gcdump_file.h"

#include "base/buffer.h"
#include "base/text.h"
#include "base/util.h"

enum tag { TAG_NULL = 1, TAG_BEGIN_OBJECT = 4, TAG_BEGIN_PRIVATE_OBJECT, TAG_END_OBJECT, TAG_BYTE = 8 };
enum { MAX_NAME_UNITS = 1 << 20, LEAST_TYPE_BYTES = 12, OLDEST_VERSION = 8 };
#define FLOAT_ONE 0x3f800000
#define TICKS_PER_MS 10000
#define TICKS_AT_UNIX_EPOCH UINT64_C(621355968000000000)

/* A length in UTF-16 units, or -1, and then each unit as UTF-8 would write it. */
static struct error *read_string(struct cursor *in, struct arena *arena, const char **ret)
{
	_cleanup_buffer_ struct buffer units = { 0 }, text = { 0 };
	uint32_t length;
	TRY(cursor_u32(in, &length));
	for (length = length == UINT32_MAX ? 0 : length; length; length--) {
		uint8_t byte;
		TRY(cursor_u8(in, &byte));
		unsigned more = byte < 0x80   ? 0
				: byte < 0xe0 ? 1
					      : 2,
			 unit = byte & (more ? 0x3f >> more : 0x7f);
		for (; more; more--) {
			TRY(cursor_u8(in, &byte));
			unit = unit << 6 | (byte & 0x3f);
		}
		if (units.size < MAX_NAME_UNITS)
			buffer_u16(&units, (uint16_t)unit);
	}
	text_from_utf16(&text, buffer_text(&units), units.size);
	TRY_ALLOC(!units.failed && !text.failed && (*ret = arena_strdup(arena, buffer_text(&text))));
	return NULL;
}

static struct error *begin_object(struct cursor *in, const char *class_name, struct arena *arena,
				  uint32_t *ret_version)
{
	uint8_t tags[3];
	const char *name;
	TRY(cursor_read(in, tags, sizeof(tags)) ?: cursor_u32(in, ret_version) ?: cursor_skip(in, sizeof(uint32_t)));
	TRY(read_string(in, arena, &name) ?: cursor_skip(in, 1));
	if ((tags[0] != TAG_BEGIN_OBJECT && tags[0] != TAG_BEGIN_PRIVATE_OBJECT) ||
	    !text_ends_with(name, class_name))
		return error_new(ERROR_INVALID, "it is no .gcdump: it has a \"%.60s\" in place of a %s", name,
				 class_name);
	return NULL;
}

static struct error *read_types(struct cursor *in, struct arena *arena, struct gcdump_file *file)
{
	TRY(cursor_u32(in, &file->type_count));
	if (file->type_count > cursor_left(in) / LEAST_TYPE_BYTES)
		return cursor_error(in, "it has more types than bytes for them");
	TRY_ALLOC(file->types = arena_new(arena, struct gcdump_type, file->type_count));
	for (struct gcdump_type *type = file->types; type < file->types + file->type_count; type++)
		TRY(read_string(in, arena, &type->name) ?: cursor_u32(in, &type->size) ?: read_string(in, arena, &type->module));
	return NULL;
}

static struct error *read_graph(struct cursor *in, struct arena *arena, struct gcdump_file *file)
{
	uint32_t version, length;
	TRY(begin_object(in, "MemoryGraph", arena, &version) ?: cursor_skip(in, sizeof(uint64_t)) ?: cursor_u32(in, &file->root));
	TRY(read_types(in, arena, file) ?: cursor_u32(in, &file->node_count));
	TRY(cursor_slice(in, (uint64_t)file->node_count * sizeof(uint32_t), &file->offsets));
	TRY(cursor_u32(in, &length) ?: cursor_slice(in, length, &file->blob) ?: cursor_u32(in, &length));
	if (file->root >= file->node_count)
		return cursor_error(in, "its root is no node");
	for (uint64_t address; length; length--) {
		TRY(cursor_u64(in, &address));
		if (address && (!file->lowest_address || address < file->lowest_address))
			file->lowest_address = address;
	}
	/* Whether it is of a 64-bit process, and the end of the graph. */
	return cursor_skip(in, cursor_left(in) && *in->at == TAG_BYTE ? 3 : 1);
}

/* They follow two objects that dotnet-gcdump leaves out. Where a tool has written those, these stay unknown.
 */
static struct error *read_details(struct cursor *in, struct arena *arena, struct gcdump_file *file)
{
	uint32_t count_multiplier;
	uint16_t tags;
	uint64_t ticks;
	const char *unused;
	TRY(cursor_skip(in, 1) ?: cursor_u32(in, &count_multiplier) ?: cursor_skip(in, sizeof(uint32_t)) ?: cursor_u16(in, &tags));
	file->sampled = count_multiplier && count_multiplier != FLOAT_ONE;
	if (tags != (TAG_NULL << 8 | TAG_NULL))
		return NULL;
	TRY(read_string(in, arena, &unused) ?: cursor_u64(in, &ticks) ?: read_string(in, arena, &unused));
	file->taken_at_ms = ticks < 2 * TICKS_AT_UNIX_EPOCH
				    ? (int64_t)(subtract_or_zero(ticks, TICKS_AT_UNIX_EPOCH) / TICKS_PER_MS)
				    : 0;
	return read_string(in, arena, &file->process_name) ?: cursor_u32(in, &file->pid);
}

struct error *gcdump_file_parse(const void *bytes, size_t size, struct arena *arena, struct gcdump_file *ret)
{
	struct cursor in = cursor_over(bytes, size, "the .gcdump");
	const char *magic;
	uint32_t version = 0;
	*ret = (struct gcdump_file){ .process_name = "" };
	struct error *err =
		read_string(&in, arena, &magic) ?: begin_object(&in, "GCHeapDump", arena, &version);
	if (!err && version < OLDEST_VERSION)
		return error_new(ERROR_INVALID,
				 "it is a .gcdump of format %u, which is too old. Collect it with a current "
				 "dotnet-gcdump",
				 version);
	err = err ?: read_graph(&in, arena, ret) ?: read_details(&in, arena, ret);
	return err && err->code == ERROR_CORRUPT ? error_wrap(err, "it is truncated or damaged") : err;
}

/* Signed, in groups of seven bits with the highest first. */
static struct error *read_number(struct cursor *in, int64_t *ret)
{
	uint8_t byte;
	TRY(cursor_u8(in, &byte));
	*ret = (byte & 0x3f) - (byte & 0x40);
	for (int left = 4; left && byte & 0x80; left--) {
		TRY(cursor_u8(in, &byte));
		*ret = *ret * 128 + (byte & 0x7f);
	}
	return NULL;
}

struct error *gcdump_file_node(const struct gcdump_file *file, uint32_t index, struct gcdump_node *ret)
{
	struct cursor in = file->blob;
	int64_t type, size = 0, children;
	uint32_t offset;
	memcpy(&offset, file->offsets.start + (size_t)index * sizeof(offset), sizeof(offset));
	TRY(cursor_seek(&in, offset) ?: read_number(&in, &type) ?: (type & 1 ? read_number(&in, &size) : NULL) ?: read_number(&in, &children));
	if ((uint64_t)type / 2 >= file->type_count || size < 0 || size > UINT32_MAX ||
	    (uint64_t)children > cursor_left(&in))
		return cursor_error(&in, "node %u makes no sense", index);
	*ret = (struct gcdump_node){ index, (uint32_t)(type / 2),
				     type & 1 ? (uint32_t)size : file->types[type / 2].size,
				     (uint32_t)children, in };
	return NULL;
}

struct error *gcdump_node_next_child(const struct gcdump_file *file, struct gcdump_node *node, uint32_t *ret)
{
	int64_t distance;
	TRY(read_number(&node->children, &distance));
	if ((uint64_t)(node->index + distance) >= file->node_count)
		return cursor_error(&node->children, "node %u refers to no node", node->index);
	node->child_count--;
	*ret = (uint32_t)(node->index + distance);
	return NULL;
}
