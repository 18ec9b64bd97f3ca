/*
 * Events give a nested type only its own name, in type arguments too. The rest comes from its assembly's
 * file.
 */
#include "allocations/assembly_file.h"
#include "base/io.h"
#include "base/log.h"
#include "diagnostics/type_name.h"
#include "heap/events/dump_state.h"

#include <inttypes.h>

enum { TYPE_FINALIZABLE = 2, TYPE_ARRAY = 8, MAX_DEPTH = 32, MAX_NAME_BYTES = 4000 };

/* A nested type has no namespace. */
static bool may_be_nested(const struct dump_type *type)
{
	return type->name && !(type->flags & TYPE_ARRAY) &&
	       strcspn(type->name, ".") >= strcspn(type->name, "[");
}

static struct error *find_outer_types(struct heap_dump *dump, const struct dump_module *module)
{
	_cleanup_close_ int fd = -1;
	_cleanup_buffer_ struct buffer bytes = { 0 };
	struct assembly_file file;
	TRY(dump->host.open_assembly(dump->host.context, module->path, &fd));
	TRY(io_read_all(fd, SYMBOL_FILE_MAX_BYTES, &bytes));
	TRY(assembly_file_parse(bytes.data, bytes.size, &file));
	vector_for_each(type, &dump->types) {
		if (type->module != module->id || !may_be_nested(type))
			continue;
		_cleanup_buffer_ struct buffer outer = { 0 };
		const char *own_name = "";
		TRY(metadata_enclosing_types(&file.metadata, type->token, &outer, &own_name));
		/* The file may have been replaced since it was loaded. */
		if (!outer.failed && strncmp(type->name, own_name, strlen(own_name)) == 0)
			TRY_ALLOC(type->outer = arena_strdup(&dump->walk.arena, buffer_text(&outer)));
	}
	return NULL;
}

static struct error *read_assembly_files(struct heap_dump *dump)
{
	_cleanup_map_ struct map wanted = { 0 };
	vector_for_each(type, &dump->types)
		TRY_ALLOC(!may_be_nested(type) || map_put(&wanted, type->module, 0));
	vector_for_each(module, &dump->modules) {
		if (!dump->host.open_assembly || !module->path || !map_remove(&wanted, module->id))
			continue;
		_cleanup_error_ struct error *err = find_outer_types(dump, module);
		if (err)
			log_debug("nested types of %s keep their short names: %s", module->path,
				  err->message);
	}
	return NULL;
}

static const struct dump_type *named_type(const struct heap_dump *dump, uint64_t id)
{
	const uint64_t *index = map_find(&dump->type_indexes, id);
	return index && dump->types.items[*index].name ? &dump->types.items[*index] : NULL;
}

/* In the runtime's notation. */
static void spell(const struct heap_dump *dump, const struct dump_type *type, unsigned depth,
		  struct buffer *out) /* NOLINT(misc-no-recursion) */
{
	bool is_array = type->flags & TYPE_ARRAY;
	const char *bracket = is_array ? strrchr(type->name, '[') : strchr(type->name, '[');
	bool by_parts = bracket && type->argument_count && depth < MAX_DEPTH && out->size < MAX_NAME_BYTES;
	for (size_t i = 0; by_parts && i < type->argument_count; i++)
		by_parts = named_type(dump, type->arguments[i]);
	buffer_puts(out, type->outer ?: "");
	if (!by_parts) {
		buffer_puts(out, out->size < MAX_NAME_BYTES ? type->name : "\u2026");
	} else if (is_array) {
		spell(dump, named_type(dump, type->arguments[0]), depth + 1, out);
		buffer_puts(out, bracket);
	} else {
		buffer_append(out, type->name, (size_t)(bracket - type->name));
		for (size_t i = 0; i < type->argument_count; i++) {
			buffer_puts(out, i ? "," : "[");
			spell(dump, named_type(dump, type->arguments[i]), depth + 1, out);
		}
		buffer_puts(out, "]");
	}
}

static const char *name_of(struct heap_dump *dump, const struct dump_type *type)
{
	struct arena *arena = &dump->walk.model.arena;
	if (!type->name)
		return arena_printf(arena, UNNAMED_TYPE, type->id);
	_cleanup_buffer_ struct buffer spelled = { 0 }, name = { 0 };
	spell(dump, type, 0, &spelled);
	type_name_append(&name, buffer_text(&spelled));
	return spelled.failed || name.failed ? NULL : arena_strdup(arena, buffer_text(&name));
}

static struct error *build_assemblies(struct heap_dump *dump, struct map *by_module)
{
	struct assemblies *all = &dump->walk.model.assemblies;
	all->assembly_count = dump->assemblies.count;
	TRY_ALLOC(all->assemblies = vector_to_arena(&dump->assemblies, &dump->walk.model.arena));
	vector_for_each(module, &dump->modules) {
		const uint64_t *assembly = map_find(&dump->assembly_indexes, module->assembly);
		if (!assembly)
			continue;
		all->assemblies[*assembly].path = module->path;
		TRY_ALLOC(map_put(by_module, module->id, *assembly));
	}
	return NULL;
}

struct error *dump_build_types(struct heap_dump *dump)
{
	struct heap_model *model = &dump->walk.model;
	_cleanup_map_ struct map by_module = { 0 };
	TRY(build_assemblies(dump, &by_module));
	TRY(read_assembly_files(dump));
	TRY_ALLOC(model->types.types = arena_new(&model->arena, struct type, dump->types.count));
	vector_for_each(found, &dump->types) {
		const uint64_t *index = map_find(&by_module, found->module);
		const struct assembly *assembly = index ? &model->assemblies.assemblies[*index] : NULL;
		const char *name = name_of(dump, found);
		TRY_ALLOC(name);
		model->types.types[model->types.type_count++] = (struct type){
			.name = name,
			.module = assembly ? assembly->name : NULL,
			.assembly = index ? (uint32_t)*index : NO_ASSEMBLY,
			.base = NO_TYPE,
			.method_table = found->id,
			.is_array = found->flags & TYPE_ARRAY,
			.is_string = !strcmp(name, "System.String"),
			.collectible = assembly && assembly->collectible,
			.finalizable = found->flags & TYPE_FINALIZABLE,
		};
	}
	return NULL;
}
