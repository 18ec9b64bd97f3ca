#include "model/method_name.h"
#include "base/text.h"

#include <string.h>

#define MAX_ARITY 32
#define MAX_DEPTH 8

struct span {
	const char *text;
	size_t length;
};

static bool begins(struct span span, const char *prefix)
{
	return span.length >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static bool equals(struct span span, const char *text)
{
	return span.length == strlen(text) && begins(span, text);
}

static struct span after(struct span span, size_t count)
{
	return (struct span){ span.text + count, span.length - count };
}

static struct span before(struct span span, char stop)
{
	const char *found = memchr(span.text, stop, span.length);
	return (struct span){ span.text, found ? (size_t)(found - span.text) : span.length };
}

static struct span after_last(struct span span, char separator)
{
	const char *found = memrchr(span.text, separator, span.length);
	return found ? after(span, found + 1 - span.text) : span;
}

/* The compiler names what it makes "<ORIGIN>SUFFIX", where ORIGIN may be such a name too. */
static bool split_generated(struct span name, struct span *origin, struct span *suffix)
{
	size_t depth = 0;
	for (size_t i = 0; i < name.length && name.text[0] == '<'; i++) {
		depth += (name.text[i] == '<') - (name.text[i] == '>');
		if (!depth) {
			*origin = (struct span){ name.text + 1, i - 1 };
			*suffix = after(name, i + 1);
			return true;
		}
	}
	return false;
}

static void append_member(struct buffer *out, struct span name, struct span class, unsigned depth)
{
	struct span origin, suffix;
	if (depth < MAX_DEPTH && split_generated(name, &origin, &suffix) && origin.length) {
		append_member(out, origin, class, depth + 1);
		if (begins(suffix, "b__")) {
			buffer_puts(out, " (lambda)");
		} else if (begins(suffix, "g__")) {
			struct span local = before(after(suffix, strlen("g__")), '|');
			buffer_puts(out, ".");
			buffer_append(out, local.text, local.length);
		}
	} else if (equals(name, ".ctor") || equals(name, ".cctor") || equals(name, "-ctor") ||
		   equals(name, "-cctor")) {
		buffer_append(out, class.text, class.length);
		buffer_puts(out, name.length == strlen(".cctor") ? " (static)" : "");
	} else {
		/* In a type's name, the dots of an explicit implementation have become dashes. */
		for (size_t i = 0; i < name.length; i++)
			buffer_u8(out, name.text[i] == '-' ? '.' : name.text[i]);
	}
}

/* Instantiations share one name, since they share their source. */
static void append_type(struct buffer *out, struct span type)
{
	struct span name = before(type, '`');
	buffer_append(out, name.text, name.length);
	unsigned arity = 0;
	for (size_t i = name.length + 1; i < type.length && arity < MAX_ARITY; i++)
		arity = arity * 10 + (unsigned)(type.text[i] - '0') % 10;
	if (arity == 1)
		buffer_puts(out, "<T>");
	for (unsigned i = 1; arity > 1 && i <= arity; i++)
		buffer_printf(out, "%sT%u%s", i == 1 ? "<" : ", ", i, i == arity ? ">" : "");
	buffer_puts(out, ".");
}

void method_name_append(struct buffer *out, const char *type, const char *method)
{
	struct span rest = before((struct span){ type, strlen(type) }, '[');
	struct span member = { method, strlen(method) }, class = { "", 0 }, machine = { "", 0 };
	bool in_closure = false;
	while (rest.length) {
		struct span part = before(rest, '+'), origin, suffix;
		rest = after(rest, part.length + (part.length < rest.length));
		bool generated = class.length && split_generated(part, &origin, &suffix);
		in_closure = generated && !origin.length && begins(suffix, "c");
		if (generated && origin.length && begins(suffix, "d")) {
			machine = origin;
		} else if (!in_closure) {
			append_type(out, part);
			class = before(after_last(part, '.'), '`');
		}
	}
	if (machine.length) {
		append_member(out, machine, class, 0);
		if (equals(member, "MoveNext") || equals(member, ".ctor") || begins(member, "<"))
			return;
		buffer_puts(out, ".");
		member = after_last(member, '.');
	}
	append_member(out, member, class, 0);
}

/* As the runtime writes it, which joins what the compiler made to its class with a plus. */
static void append_runtime_name(struct buffer *out, struct span type)
{
	size_t depth = 0;
	bool in_arguments = false;
	for (size_t i = 0; i < type.length; i++) {
		char letter = type.text[i];
		bool starts_generated = letter == '.' && i + 1 < type.length && type.text[i + 1] == '<';
		if (letter == '<' && !depth++)
			in_arguments = i && type.text[i - 1] != '.';
		if (!in_arguments)
			buffer_u8(out, starts_generated && !depth ? '+' : letter);
		if (letter == '>' && depth && !--depth)
			in_arguments = false;
	}
}

void method_name_append_csharp(struct buffer *out, const char *type, const char *method)
{
	_cleanup_buffer_ struct buffer name = { 0 };
	append_runtime_name(&name, (struct span){ type, strlen(type) });
	method_name_append(out, buffer_text(&name), method);
}

/* A box's last type argument; the whole name of any other type. */
static struct span boxed_machine(const char *type)
{
	static const char marker[] = "StateMachineBox<";
	const char *box = is_state_machine_box(type) ? strstr(type, marker) + strlen(marker) : NULL;
	return box ? (struct span){ box, strlen(box) - 1 } : (struct span){ type, strlen(type) };
}

bool is_state_machine_box(const char *type)
{
	return (text_starts_with(type, "System.Runtime.CompilerServices.AsyncTaskMethodBuilder<") ||
		text_starts_with(type,
				 "System.Runtime.CompilerServices.PoolingAsyncValueTaskMethodBuilder<")) &&
	       strstr(type, "StateMachineBox<") && text_ends_with(type, ">");
}

bool method_name_of_state_machine(struct buffer *out, const char *type)
{
	_cleanup_buffer_ struct buffer name = { 0 };
	struct span origin, suffix;
	if (!strstr(type, ">d") || text_ends_with(type, "]"))
		return false;
	append_runtime_name(&name, boxed_machine(type));
	if (!split_generated(after_last((struct span){ buffer_text(&name), name.size }, '+'), &origin,
			     &suffix) ||
	    !origin.length || !begins(suffix, "d"))
		return false;
	method_name_append(out, buffer_text(&name), "MoveNext");
	return true;
}
