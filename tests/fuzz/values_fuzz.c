/* A file of values, read as the fields and entries of one object of each kind that is treated specially. */
#include "analysis/values/entries.h"
#include "analysis/values/tally.h"
#include "base/util.h"
#include "model/graph_builder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct type types[] = {
	{ "System.ValueType", .base = NO_TYPE },
	{ "System.String", .base = NO_TYPE, .method_table = 1, .is_string = true },
	{ "Box", .base = 0, .method_table = 2 },
	{ "Item[]", .base = NO_TYPE, .method_table = 3, .is_array = true },
	{ "System.Uri", .base = NO_TYPE, .method_table = 4 },
	{ "System.Collections.Generic.Queue<Item>", .base = NO_TYPE, .method_table = 5 },
	{ "System.Collections.Generic.Dictionary<Key, Item>", .base = NO_TYPE, .method_table = 6 },
	{ "System.Collections.Concurrent.ConcurrentDictionary<Key, Item>", .base = NO_TYPE,
	  .method_table = 7 },
};
enum { COUNT = ARRAY_SIZE(types) };

static void show(void *view, const struct value *key, const struct value *value)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	value_format(view, key ? *key : *value, &text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_arena_ struct arena arena = { .limit = GIB };
	struct graph graph = { .segments = &(struct graph_segment){ .size_bytes = sizeof(uint64_t) * COUNT },
			       .segment_count = 1 };
	struct graph_builder builder;
	if (graph_builder_init(&builder, &graph, &arena, COUNT, 0))
		abort();
	for (uint32_t i = 0; i < COUNT; i++)
		graph_add_object(&builder, i, 1, i, OBJECT_ROOTED);
	graph_builder_finish(&builder);
	struct values values;
	struct value_view view = { &graph, &(struct types){ types, COUNT }, &values };
	_cleanup_error_ struct error *error = values_parse(data, size, &arena, &values);
	for (uint32_t object = 0; !error && object < COUNT; object++) {
		struct tally tally;
		entries_list(&view, object, &(struct entries){ show, .context = &view });
		error_destroy(tally_values(&view, &(struct tally_query){ .object = object }, &arena, &tally));
	}
	return 0;
}
