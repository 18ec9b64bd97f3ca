#include "allocations/source_line.h"

#include "base/util.h"

/* The JIT does not optimize a longer method, so this only bounds the cost of a false PDB. */
#define MAX_OPTIMIZED_POINTS 20000

#define IL_PROLOG (-2)

/* Of several entries at one native offset, the earlier ones have no instructions. */
static struct il_mapping mapping_at(const struct code *code, uint32_t native_offset)
{
	struct il_mapping best = { 0, IL_PROLOG };
	for (size_t i = 0; i < code->mapping_count; i++) {
		if (code->mappings[i].native_offset <= native_offset &&
		    code->mappings[i].native_offset >= best.native_offset)
			best = code->mappings[i];
	}
	return best;
}

/* Whether the next code that has an IL offset is a later part of the statement that ends at `il_end`. */
static bool statement_goes_on(const struct code *code, struct il_mapping at, uint32_t il_end)
{
	struct il_mapping next = { UINT32_MAX, -1 };
	for (const struct il_mapping *each = code->mappings; each < code->mappings + code->mapping_count;
	     each++) {
		if (each->il_offset >= 0 && each->native_offset > at.native_offset &&
		    each->native_offset < next.native_offset)
			next = *each;
	}
	return next.il_offset > at.il_offset && (uint32_t)next.il_offset < il_end;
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

/* What a statement's IL can compile to that leaves a return address. */
enum { MAKES_CALL = 1, MAKES_ARRAY = 2 };

/* Looks for an opcode before a token. An operand that looks like one only adds doubt. */
static unsigned scan_statement(struct cursor body, uint32_t il_start, uint32_t il_end)
{
	static const uint8_t calls[] = { 0x28, 0x29, 0x6f, 0x73,
					 0x8c }; /* call, calli, callvirt, newobj, box */
	static const uint8_t tables[] = { 0x01, 0x02, 0x06, 0x0a, 0x11, 0x1b, 0x2b };
	const uint8_t newarr = 0x8d;
	unsigned found = cursor_left(&body) ? 0 : MAKES_CALL | MAKES_ARRAY;
	for (size_t at = il_start; at + 4 < MIN(il_end, cursor_left(&body)); at++) {
		if (!memchr(tables, body.at[at + 4], sizeof(tables)))
			continue;
		found |= memchr(calls, body.at[at], sizeof(calls)) ? MAKES_CALL : 0;
		found |= body.at[at] == newarr ? MAKES_ARRAY : 0;
	}
	return found;
}

static uint32_t end_of(const sequence_points *points, const struct sequence_point *point)
{
	return point + 1 < points->items + points->count ? point[1].il_offset : UINT32_MAX;
}

static bool same_line(const struct sequence_point *a, const struct sequence_point *b)
{
	return a->line == b->line && a->document == b->document;
}

/*
 * The optimizer can leave a statement out of the map, and its code then seems to belong to what precedes it.
 * .NET 10 does so to many that make an array, wherever it places them. So the mapped statement, the missing
 * ones after its end and every missing one with an array are suspects, and must all be on one line.
 * Where an inlined method branches, the rest of it is mapped to nothing, and could be any statement's.
 */
static const struct sequence_point *sole_suspect(const struct call_site *site, const sequence_points *points,
						 struct cursor body, struct il_mapping at,
						 const struct sequence_point *mapped)
{
	const struct sequence_point *suspect = NULL;
	bool anywhere = !mapped && at.il_offset != IL_PROLOG, follows = !mapped, one_line = true;
	bool ends_here = !mapped || !statement_goes_on(site->code, at, end_of(points, mapped));
	for (const struct sequence_point *point = points->items; point < points->items + points->count;
	     point++) {
		bool missing = !is_mapped(site->code, point->il_offset, end_of(points, point));
		unsigned makes = scan_statement(body, point->il_offset, end_of(points, point));
		follows = point == mapped || (follows && missing && ends_here);
		one_line &= same_line(point, points->items);
		/* A call that was inlined can make an array, but making an array is no other call. */
		bool fits = makes & (site->allocates_array ? MAKES_CALL | MAKES_ARRAY : MAKES_CALL);
		if (!fits || !(anywhere || follows || (missing && makes & MAKES_ARRAY)))
			continue;
		if (suspect && !same_line(suspect, point))
			return NULL;
		suspect = point;
	}
	/* An unmapped call may also be one that the runtime added, such as that of a static constructor. */
	bool is_mapped_line = suspect && mapped && suspect->line == mapped->line;
	return site->allocates_array || is_mapped_line || (anywhere && one_line) ? suspect : NULL;
}

const struct sequence_point *source_line_find(const struct call_site *site, const sequence_points *points,
					      struct cursor body)
{
	if (!site->code->mapping_count || !points->count)
		return NULL;
	struct il_mapping at = mapping_at(site->code, site->return_address - 1 - site->code->start);
	size_t after = 0;
	while (after < points->count && points->items[after].il_offset <= (int64_t)at.il_offset)
		after++;
	const struct sequence_point *point = after ? &points->items[after - 1] : NULL;
	if (site->code->optimized)
		point = points->count <= MAX_OPTIMIZED_POINTS ? sole_suspect(site, points, body, at, point)
							      : NULL;
	return point && point->line ? point : NULL;
}
