#include "allocations/source_line.h"

#include "base/util.h"

/* Of several entries at one native offset, the earlier ones have no instructions. */
static int32_t il_offset_at(const struct code *code, uint32_t native_offset)
{
	struct il_mapping best = { 0, -1 };
	for (size_t i = 0; i < code->mapping_count; i++) {
		if (code->mappings[i].native_offset <= native_offset &&
		    code->mappings[i].native_offset >= best.native_offset)
			best = code->mappings[i];
	}
	return best.il_offset;
}

static bool is_mapped(const struct code *code, uint32_t il_start, uint32_t il_end)
{
	for (size_t i = 0; i < code->mapping_count; i++) {
		int64_t offset = code->mappings[i].il_offset;
		if (offset >= il_start && offset < il_end)
			return true;
	}
	return false;
}

/* Looks for call, calli, callvirt, newobj, box or newarr and a token. An operand that looks so only adds
 * doubt. */
static bool may_call(struct cursor body, uint32_t il_start, uint32_t il_end)
{
	static const uint8_t opcodes[] = { 0x28, 0x29, 0x6f, 0x73, 0x8c, 0x8d };
	static const uint8_t tables[] = { 0x01, 0x02, 0x06, 0x0a, 0x11, 0x1b, 0x2b };
	for (size_t at = il_start; at + 4 < MIN(il_end, cursor_left(&body)); at++) {
		if (memchr(opcodes, body.at[at], sizeof(opcodes)) &&
		    memchr(tables, body.at[at + 4], sizeof(tables)))
			return true;
	}
	return !cursor_left(&body);
}

/* The optimizer can leave a statement out of the map, whose code then seems to belong to the one before. */
static bool may_hide_another(const struct code *code, const sequence_points *points, size_t index,
			     struct cursor body)
{
	for (size_t i = index + 1; i < points->count; i++) {
		uint32_t start = points->items[i].il_offset;
		uint32_t end = i + 1 < points->count ? points->items[i + 1].il_offset : UINT32_MAX;
		if (is_mapped(code, start, end))
			break;
		if (points->items[i].line != points->items[index].line && may_call(body, start, end))
			return true;
	}
	return false;
}

const struct sequence_point *source_line_find(const struct code *code, uint64_t return_address,
					      const sequence_points *points, struct cursor body)
{
	int64_t il_offset = il_offset_at(code, return_address - 1 - code->start);
	size_t after = 0;
	while (after < points->count && points->items[after].il_offset <= il_offset)
		after++;
	if (!after || !points->items[after - 1].line)
		return NULL;
	return code->optimized && may_hide_another(code, points, after - 1, body) ? NULL
										  : &points->items[after - 1];
}
