/* Asks the layout reader about the types that the walk met, and their bases. */
#include "base/cleanup.h"
#include "base/text.h"
#include "heap/walk/walk.h"
#include "model/method_name.h"

#include <inttypes.h>

enum { MAX_TYPES = 1 << 22, MAX_STRING_LENGTH = 512, STRING_LENGTH = 8, STRING_DATA = 12 };

static struct error *ask_batch(struct walk *walk, struct layout_client *client, uint64_t *method_tables,
			       size_t count)
{
	struct layout_request request = { .subjects = method_tables, .subject_count = count };
	struct layout_types answer;
	struct error *err = layout_ask(client, LAYOUT_TYPES, &request, &walk->model.arena, &answer);
	if (err && err->code == ERROR_CORRUPT) {
		error_destroy(err);
		walk->lacks_struct_fields = request.plain = true;
		err = layout_ask(client, LAYOUT_TYPES, &request, &walk->model.arena, &answer);
	}
	TRY(err);
	if (answer.type_count != count)
		return error_new(ERROR_UNSUPPORTED,
				 "the layout reader described other types than it was asked to");
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(vector_push(&walk->learnt, answer.types[i]));
	return NULL;
}

/* Gives a type the next number, unless it has one. */
static struct error *number_type(struct map *numbers, address_list *numbered, uint64_t method_table)
{
	if (!method_table || map_find(numbers, method_table))
		return NULL;
	if (numbers->count == MAX_TYPES)
		return error_new(ERROR_LIMIT, "the target has more than %d types", MAX_TYPES);
	TRY_ALLOC(map_put(numbers, method_table, numbers->count) && vector_push(numbered, method_table));
	return NULL;
}

struct error *walk_learn_types(struct walk *walk, struct layout_client *client, const uint64_t *method_tables,
			       size_t count)
{
	_cleanup_vector_ address_list unknown = { 0 };
	for (size_t i = 0; i < count; i++)
		TRY(number_type(&walk->learnt_indexes, &unknown, method_tables[i]));
	for (size_t done = 0, batch; done < unknown.count; done += batch) {
		batch = MIN(unknown.count - done, LAYOUT_MAX_SUBJECTS);
		TRY(ask_batch(walk, client, unknown.items + done, batch));
		for (size_t i = walk->learnt.count - batch; i < walk->learnt.count; i++)
			TRY(number_type(&walk->learnt_indexes, &unknown, walk->learnt.items[i].parent));
	}
	return NULL;
}

const struct layout_type *walk_type_details(const struct walk *walk, uint64_t method_table)
{
	const uint64_t *index = map_find(&walk->learnt_indexes, method_table);
	return index && *index < walk->learnt.count ? &walk->learnt.items[*index] : NULL;
}

/* The snapshot's types: those that the walk met, by their ids, and then their bases. */
struct description {
	struct walk *walk;
	address_list method_tables;
	struct map ids;
};

static void description_deinit(struct description *description)
{
	vector_deinit(&description->method_tables);
	map_deinit(&description->ids);
}

static struct error *copy_shape(const struct shape *shape, const struct layout_type *described,
				struct type *type)
{
	type->is_array = shape->is_array;
	type->is_reference_array = shape->is_array && shape->reference_count &&
				   shape->base_size == MIN_OBJECT && !described->field_count;
	type->is_string = shape->is_string;
	type->finalizable = shape->finalizable;
	/* The library counts a string's terminator apart. */
	bool agrees = shape->is_string || !described->base_size ||
		      (described->base_size == shape->base_size &&
		       described->component_size == shape->component_size);
	if (!agrees || (type->collectible && !shape->may_be_collectible))
		return error_new(ERROR_INCONSISTENT, "the runtime's library and its memory disagree on %s",
				 type->name);
	return NULL;
}

static struct error *label_closure(struct type *type, const char *lambda, struct arena *arena)
{
	_cleanup_buffer_ struct buffer name = { 0 };
	if (!lambda)
		return NULL;
	method_name_append_csharp(&name, type->name, lambda);
	if (text_ends_with(buffer_text(&name), " (lambda)"))
		buffer_truncate(&name, name.size - strlen(" (lambda)"));
	TRY_ALLOC(type->method_label = arena_printf(arena, "%s (closure)", buffer_text(&name)));
	return NULL;
}

static struct error *build_type(const struct description *description, size_t id,
				const struct map *assemblies)
{
	struct heap_model *model = &description->walk->model;
	const struct layout_type *described = &description->walk->described.items[id];
	const uint64_t *base = map_find(&description->ids, described->parent);
	const uint64_t *assembly = map_find(assemblies, described->module);
	struct type *type = &model->types.types[id];
	*type = (struct type){
		.name = described->name,
		.module = assembly ? model->assemblies.assemblies[*assembly].name : NULL,
		.assembly = assembly ? (uint32_t)*assembly : NO_ASSEMBLY,
		.base = base ? (uint32_t)*base : NO_TYPE,
		.method_table = description->method_tables.items[id],
		.collectible = described->loader_allocator_handle != 0,
		.fields = arena_new(&model->arena, struct type_field, described->field_count),

	};
	if (!type->name)
		type->name = arena_printf(&model->arena, UNNAMED_TYPE, type->method_table);
	TRY_ALLOC(type->name && type->fields);
	for (const struct layout_field *field = described->fields;
	     field < described->fields + described->field_count; field++)
		if (!field->scalar_size)
			type->fields[type->field_count++] =
				(struct type_field){ field->offset / 8, field->name };
	TRY(label_closure(type, described->closure_method, &model->arena));
	const struct shapes *shapes = &description->walk->shapes;
	return id < shapes->all.count ? copy_shape(shapes->all.items[id], described, type) : NULL;
}

static struct error *build_types(const struct description *description, const struct layout_assemblies *found)
{
	struct heap_model *model = &description->walk->model;
	_cleanup_map_ struct map by_module = { 0 };
	struct assemblies *assemblies = &model->assemblies;
	assemblies->assembly_count = found->assembly_count;
	TRY_ALLOC(assemblies->assemblies = arena_new(&model->arena, struct assembly, found->assembly_count));
	for (size_t i = 0; i < found->assembly_count; i++) {
		const struct layout_assembly *assembly = &found->assemblies[i];
		assemblies->assemblies[i] = (struct assembly){ .name = assembly->name,
							       .path = assembly->path,
							       .dynamic = assembly->dynamic,
							       .collectible = assembly->collectible };
		TRY_ALLOC(map_put(&by_module, assembly->module, i));
	}
	model->types.type_count = description->method_tables.count;
	TRY_ALLOC(model->types.types = arena_new(&model->arena, struct type, model->types.type_count));
	vector_for_each(method_table, &description->method_tables)
		TRY(build_type(description, (size_t)(method_table - description->method_tables.items),
			       &by_module));
	return types_section.validate(&model->types);
}

struct error *walk_describe(struct walk *walk, struct layout_client *client, const struct memory_reader *heap)
{
	_cleanup_(description_deinit) struct description description = { .walk = walk };
	address_list *method_tables = &description.method_tables;
	vector_for_each(shape, &walk->shapes.all)
		TRY(number_type(&description.ids, method_tables, (*shape)->method_table));
	TRY(walk_learn_types(walk, client, method_tables->items, method_tables->count));
	for (size_t id = 0; id < method_tables->count; id++) {
		const struct layout_type *details = walk_type_details(walk, method_tables->items[id]);
		TRY_ALLOC(vector_push(&walk->described, *details));
		TRY(number_type(&description.ids, method_tables, details->parent));
	}
	struct layout_assemblies found;
	TRY(layout_ask(client, LAYOUT_ASSEMBLIES, NULL, &walk->model.arena, &found));
	TRY(build_types(&description, &found));
	/* Only a gate on a class that has no objects needs these. */
	struct loaded_classes classes;
	_cleanup_error_ struct error *unlisted =
		layout_ask(client, LAYOUT_CLASSES, NULL, &walk->model.arena, &classes);
	if (!unlisted)
		walk->model.loaded_classes = classes;
	return walk_list_load_contexts(walk, heap, &found);
}

const struct layout_field *layout_find_field(const struct layout_type *type, const char *name)
{
	for (size_t i = 0; i < type->field_count; i++) {
		if (!strcmp(type->fields[i].name, name))
			return &type->fields[i];
	}
	return NULL;
}

uint32_t walk_field_offset(const struct walk *walk, uint32_t object, const char *name)
{
	const struct layout_field *field =
		layout_find_field(&walk->described.items[graph_type(&walk->model.graph, object)], name);
	return field ? field->offset : UINT32_MAX;
}

uint64_t walk_read_field(const struct walk *walk, const struct memory_reader *heap, uint32_t object,
			 const char *name)
{
	const struct graph *graph = &walk->model.graph;
	uint32_t offset = object == NO_OBJECT ? UINT32_MAX : walk_field_offset(walk, object, name);
	if (offset == UINT32_MAX || offset + (uint64_t)8 > graph_bytes(graph, object))
		return 0;
	return memory_word(heap, graph_address(graph, object) + offset);
}

const char *walk_read_string(const struct walk *walk, const struct memory_reader *heap, uint64_t address,
			     struct arena *arena)
{
	uint32_t object = walk_object_at(walk, address);
	if (object == NO_OBJECT || !walk->model.types.types[graph_type(&walk->model.graph, object)].is_string)
		return NULL;
	uint16_t characters[MAX_STRING_LENGTH];
	size_t size =
		2 * (size_t)MIN((uint32_t)memory_word(heap, address + STRING_LENGTH), MAX_STRING_LENGTH);
	if (!memory_peek(heap, address + STRING_DATA, characters, size))
		return NULL;
	_cleanup_buffer_ struct buffer text = { 0 };
	text_from_utf16(&text, characters, size);
	return text.failed ? NULL : arena_strdup(arena, buffer_text(&text));
}
