#include "diagnostics/type_name.h"

#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 32

/* The first `wanted` outside all brackets, or `end`. */
static const char *find_outside(const char *text, const char *end, char wanted)
{
	for (int depth = 0; text < end && (*text != wanted || depth); text++)
		depth += (*text == '[') - (*text == ']');
	return text;
}

/* The type arguments that are still to be written. */
struct arguments {
	const char *at, *end;
};

/* NOLINTBEGIN(misc-no-recursion): types nest, and MAX_DEPTH bounds that */
static void append_type(struct buffer *out, const char *text, const char *end, unsigned depth);

static void append_arguments(struct buffer *out, struct arguments *arguments, unsigned long count,
			     unsigned depth)
{
	unsigned long written = 0;
	for (; written < count && arguments->at < arguments->end; written++) {
		const char *start = arguments->at, *stop = find_outside(start, arguments->end, ',');
		arguments->at = stop + (stop < arguments->end);
		if (*start == '[' && stop - start >= 2) /* [Type, Assembly] */
			stop = find_outside(++start, stop - 1, ',');
		buffer_puts(out, written ? ", " : "<");
		append_type(out, start, stop, depth + 1);
	}
	buffer_puts(out, written ? ">" : "");
}

/* C# puts the outermost array's brackets first, and the runtime last. */
static void append_brackets(struct buffer *out, const char *text, const char *end)
{
	while (end > text) {
		const char *open = memrchr(text, '[', end - text) ?: text;
		buffer_append(out, open, end - open);
		end = open;
	}
}

static void append_type(struct buffer *out, const char *text, const char *end, unsigned depth)
{
	const char *name_end = memchr(text, '[', end - text) ?: end, *brackets = name_end;
	if (depth > MAX_DEPTH) {
		buffer_append(out, text, end - text);
		return;
	}
	struct arguments arguments = { name_end, name_end };
	if (end - name_end > 1 && !strchr("],*", name_end[1])) {
		arguments = (struct arguments){ name_end + 1, find_outside(name_end + 1, end, ']') };
		brackets = arguments.end + (arguments.end < end);
	}
	/* Each level of a nested type takes its share of the arguments. */
	while (text < name_end) {
		char *after = NULL;
		unsigned long arity =
			*text == '`' && text[1] >= '1' && text[1] <= '9' ? strtoul(text + 1, &after, 10) : 0;
		if (arity && arguments.at < arguments.end) {
			append_arguments(out, &arguments, arity, depth);
			text = after;
		} else {
			buffer_u8(out, *text == '+' ? '.' : *text);
			text++;
		}
	}
	append_arguments(out, &arguments, -1UL, depth);
	append_brackets(out, brackets, end);
}
/* NOLINTEND(misc-no-recursion) */

void type_name_append(struct buffer *out, const char *runtime_name)
{
	append_type(out, runtime_name, runtime_name + strlen(runtime_name), 0);
}
