#include "analysis/values/entries.h"

#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"

static void emit(struct entries *entries, const struct value *key, const struct value *value)
{
	entries->visit(entries->context, key, value);
	entries->listed++;
}

static void list_ring(const struct value_view *view, struct value array, uint64_t head, uint64_t count,
		      struct entries *entries)
{
	entries->count = count;
	for (uint64_t i = 0; i < MIN(count, (uint64_t)value_length(array)); i++) {
		struct value item = value_element(view, array, (head + i) % value_length(array));
		if (!item.bytes)
			return;
		emit(entries, NULL, &item);
	}
}

static void list_sequence(const struct value_view *view, struct value self, struct entries *entries)
{
	struct value array = value_member(view, self, value_find_field(self, "_items") ? "_items" : "_array");
	list_ring(view, value_follow(view, array), value_bits(value_member(view, self, "_head")),
		  value_bits(value_member(view, self, "_size")), entries);
}

static void list_stack(const struct value_view *view, struct value self, struct entries *entries)
{
	struct value array = value_follow(view, value_member(view, self, "_array"));
	entries->count = value_bits(value_member(view, self, "_size"));
	for (struct value item;
	     entries->listed < entries->count &&
	     (item = value_element(view, array, entries->count - 1 - entries->listed)).bytes;)
		emit(entries, NULL, &item);
}

/* A Dictionary or a HashSet. An entry on the free list has a `next` below -1. */
static void list_hashed(const struct value_view *view, struct value self, struct entries *entries)
{
	struct value array = value_follow(view, value_member(view, self, "_entries"));
	uint64_t used = value_bits(value_member(view, self, "_count"));
	entries->has_keys = true;
	entries->count = subtract_or_zero(used, value_bits(value_member(view, self, "_freeCount")));
	for (uint64_t i = 0; i < used; i++) {
		struct value entry = value_element(view, array, i);
		if (!entry.bytes)
			return;
		bool is_set = value_find_field(entry, "Next");
		struct value key = value_member(view, entry, is_set ? "Value" : "key"),
			     value = value_member(view, entry, "value");
		if ((int32_t)value_bits(value_member(view, entry, is_set ? "Next" : "next")) >= -1)
			emit(entries, &key, is_set ? NULL : &value);
	}
}

static void list_concurrent(const struct value_view *view, struct value self, struct entries *entries)
{
	struct value buckets =
		value_follow(view, value_member(view, value_member(view, self, "_tables"), "_buckets"));
	bool whole = buckets.bytes;
	entries->has_keys = true;
	for (uint64_t i = 0; i < value_length(buckets); i++) {
		struct value link = value_element(view, buckets, i);
		if (!link.bytes) {
			whole = false;
			break;
		}
		if (link.element == ELEMENT_VALUE_TYPE)
			link = value_member(view, link, "_node");
		/* In a dump that was tampered with, a chain could be a circle. */
		for (struct value node;
		     (node = value_follow(view, link)).bytes && entries->listed < view->values->count;
		     link = value_member(view, node, "_next")) {
			struct value key = value_member(view, node, "_key"),
				     value = value_member(view, node, "_value");
			emit(entries, &key, &value);
		}
		whole &= value_is_null(link);
	}
	entries->count = whole ? entries->listed : UNKNOWN;
}

bool entries_list(const struct value_view *view, uint32_t object, struct entries *entries)
{
	static const struct {
		const char *name;
		void (*list)(const struct value_view *view, struct value self, struct entries *entries);
	} kinds[] = {
		{ "System.Collections.Generic.List<*>", list_sequence },
		{ "System.Collections.Generic.Queue<*>", list_sequence },
		{ "System.Collections.Generic.Stack<*>", list_stack },
		{ "System.Collections.ArrayList", list_sequence },
		{ "System.Collections.Generic.Dictionary<*>", list_hashed },
		{ "System.Collections.Generic.HashSet<*>", list_hashed },
		{ "System.Collections.Concurrent.ConcurrentDictionary<*>", list_concurrent },
	};
	struct value self = value_of_object(view, object);
	*entries = (struct entries){ entries->visit, .context = entries->context };
	if (!self.type)
		return false;
	uint32_t type = graph_type(view->graph, object);
	if (view->types->types[type].is_array) {
		list_ring(view, self, 0, value_length(self), entries);
		return true;
	}
	for (; type != NO_TYPE; type = view->types->types[type].base) {
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			if (text_glob(kinds[i].name, view->types->types[type].name)) {
				kinds[i].list(view, self, entries);
				return true;
			}
		}
	}
	return false;
}
