#include "allocations/symbols.h"

#include "allocations/assembly_file.h"
#include "allocations/source_line.h"
#include "base/cleanup.h"
#include "base/io.h"
#include "base/text.h"

/* One module's files, while they are being used. */
struct module_files {
	struct buffer assembly_bytes, pdb_bytes;
	bool has_assembly;
	struct assembly_file assembly;
	struct metadata pdb;
	sequence_points points;
};

static void module_files_deinit(struct module_files *files)
{
	buffer_deinit(&files->assembly_bytes);
	buffer_deinit(&files->pdb_bytes);
	vector_deinit(&files->points);
}

void symbols_deinit(struct symbols *symbols)
{
	vector_deinit(&symbols->frames);
	vector_deinit(&symbols->modules);
	vector_deinit(&symbols->types);
	intern_deinit(&symbols->strings);
}

bool module_is_framework(const char *path)
{
	const char *name = text_base_name(path);
	return strstr(path, "/shared/Microsoft.") || text_starts_with(name, "System.") ||
	       text_starts_with(name, "Microsoft.") || text_starts_with(name, "FSharp.Core");
}

static struct error *read_file(const struct symbol_files *source, const char *path, struct buffer *out)
{
	_cleanup_close_ int fd = -1;
	TRY(source->open(source->context, path, &fd));
	return io_read_all(fd, SYMBOL_FILE_MAX_BYTES, out);
}

/* A deployment may have replaced the file since it was loaded. */
static struct error *load_assembly(const struct symbol_files *source, const struct code_module *module,
				   struct module_files *files)
{
	TRY(read_file(source, module->path, &files->assembly_bytes));
	TRY(assembly_file_parse(files->assembly_bytes.data, files->assembly_bytes.size, &files->assembly));
	const uint8_t *id = files->assembly.pdb_id;
	files->has_assembly = !module->has_pdb_id || (id && memcmp(id, module->pdb_id, PDB_ID_SIZE) == 0);
	return NULL;
}

static struct error *load_pdb(const struct symbol_files *source, const struct code_module *module,
			      struct module_files *files)
{
	if (files->has_assembly && cursor_left(&files->assembly.embedded_pdb)) {
		TRY(assembly_file_embedded_pdb(&files->assembly, &files->pdb_bytes));
	} else {
		_cleanup_buffer_ struct buffer path = { 0 };
		const char *extension = strrchr(text_base_name(module->path), '.');
		buffer_append(&path, module->path,
			      extension ? (size_t)(extension - module->path) : strlen(module->path));
		buffer_puts(&path, ".pdb");
		TRY(buffer_check(&path));
		TRY(read_file(source, path.data, &files->pdb_bytes));
	}
	TRY(pdb_parse(files->pdb_bytes.data, files->pdb_bytes.size, module->pdb_id, &files->pdb));
	return files->has_assembly ? assembly_file_check_pdb(&files->assembly, &files->pdb_bytes, &files->pdb)
				   : NULL;
}

static struct error *position_of(struct symbols *symbols, const struct metadata *pdb,
				 const struct sequence_point *point, struct source_position *ret)
{
	_cleanup_buffer_ struct buffer name = { 0 }, text = { 0 };
	if (!point)
		return NULL;
	TRY(pdb_document_name(pdb, point->document, &name));
	text_append_utf8(&text, buffer_text(&name));
	TRY(buffer_check(&text));
	TRY_ALLOC(ret->file = intern_string(&symbols->strings, buffer_text(&text)));
	ret->line = point->line;
	return NULL;
}

static struct error *look_up_frame(struct symbols *symbols, struct module_files *files,
				   const struct call_site *site, struct frame_symbol *ret)
{
	const struct code *code = site->code;
	uint32_t body_token = pdb_body_method(&files->pdb, code->token);
	TRY(pdb_sequence_points(&files->pdb, body_token, &files->points));
	vector_for_each(point, &files->points) {
		if (point->line && !ret->function_start.line)
			TRY(position_of(symbols, &files->pdb, point, &ret->function_start));
	}
	if (body_token != code->token)
		return NULL;
	struct cursor body = cursor_over(NULL, 0, "IL");
	if (files->has_assembly && code->optimized)
		error_destroy(assembly_file_method_body(&files->assembly, code->token, &body));
	return position_of(symbols, &files->pdb, source_line_find(site, &files->points, body),
			   &ret->position);
}

static struct error *look_up_type(struct symbols *symbols, const struct module_files *files,
				  const struct profile_type *type, struct type_symbol *ret)
{
	_cleanup_buffer_ struct buffer enclosing = { 0 };
	const char *own_name = "";
	TRY(metadata_enclosing_types(&files->assembly.metadata, type->token, &enclosing, &own_name));
	TRY(buffer_check(&enclosing));
	if (enclosing.size && strlen(own_name) == strcspn(type->runtime_name, "[") &&
	    text_starts_with(type->runtime_name, own_name) && text_is_utf8(enclosing.data))
		TRY_ALLOC(ret->enclosing = intern_string(&symbols->strings, enclosing.data));
	return NULL;
}

/* What waits for one module. */
struct pending {
	VECTOR(uint32_t) frames, types;
};

static void look_up_frames(struct symbols *symbols, const struct profile *profile, struct pending *pending,
			   struct module_files *files)
{
	vector_for_each(index, &pending->frames) {
		const struct profile_frame *frame = &profile->frames.items[*index];
		struct call_site site = { &profile->code.codes.items[frame->code], frame->address,
					  frame->allocates_array };
		error_destroy(look_up_frame(symbols, files, &site, &symbols->frames.items[*index]));
	}
}

static void look_up_module(struct symbols *symbols, const struct profile *profile, size_t index,
			   struct pending *pending, const struct symbol_files *source)
{
	const struct code_module *module = &profile->code.modules.items[index];
	struct module_symbols *known = &symbols->modules.items[index];
	_cleanup_(module_files_deinit) struct module_files files = { 0 };
	bool wants_lines = pending->frames.count && module->has_pdb_id && !known->lacks_pdb;
	if (!module->path || module->path[0] != '/')
		return;
	/* The shared frameworks are large, and embed no PDB. */
	if (pending->types.count || (wants_lines && !strstr(module->path, "/shared/Microsoft.")))
		error_destroy(load_assembly(source, module, &files));
	for (size_t i = 0; files.has_assembly && i < pending->types.count; i++) {
		uint32_t type = pending->types.items[i];
		error_destroy(look_up_type(symbols, &files, &profile->types.items[type],
					   &symbols->types.items[type]));
	}
	if (!wants_lines)
		return;
	_cleanup_error_ struct error *error = load_pdb(source, module, &files);
	known->has_pdb |= !error;
	known->lacks_pdb = error != NULL;
	if (!error)
		look_up_frames(symbols, profile, pending, &files);
	else if (error->code != ERROR_NOT_FOUND)
		known->pdb_problem = intern_string(&symbols->strings, error->message);
}

static struct error *find_pending(struct symbols *symbols, const struct profile *profile,
				  struct pending *pending)
{
	for (size_t i = 0; i < profile->frames.count; i++) {
		uint32_t code = profile->frames.items[i].code;
		if (symbols->frames.items[i].looked_up || code == NO_CODE)
			continue;
		uint32_t module = profile->code.codes.items[code].module;
		symbols->frames.items[i].looked_up = profile->code.modules.items[module].path != NULL;
		TRY_ALLOC(vector_push(&pending[module].frames, i));
	}
	for (size_t i = 0; i < profile->types.count; i++) {
		const struct profile_type *type = &profile->types.items[i];
		const char *name = type->runtime_name;
		/* A name with a namespace is not that of a nested type. */
		if (symbols->types.items[i].looked_up || !type->token || !name ||
		    name[strcspn(name, ".[")] == '.')
			continue;
		symbols->types.items[i].looked_up = profile->code.modules.items[type->module].path != NULL;
		TRY_ALLOC(vector_push(&pending[type->module].types, i));
	}
	return NULL;
}

struct error *symbols_update(struct symbols *symbols, const struct profile *profile,
			     const struct symbol_files *files)
{
	size_t module_count = profile->code.modules.count;
	while (symbols->frames.count < profile->frames.count)
		TRY_ALLOC(vector_push(&symbols->frames, (struct frame_symbol){ 0 }));
	while (symbols->modules.count < module_count)
		TRY_ALLOC(vector_push(&symbols->modules, (struct module_symbols){ 0 }));
	while (symbols->types.count < profile->types.count)
		TRY_ALLOC(vector_push(&symbols->types, (struct type_symbol){ 0 }));

	_cleanup_free_ struct pending *pending = calloc(module_count + 1, sizeof(*pending));
	TRY_ALLOC(pending);
	struct error *error = find_pending(symbols, profile, pending);
	for (size_t i = 0; i < module_count; i++) {
		look_up_module(symbols, profile, i, &pending[i], files);
		vector_deinit(&pending[i].frames);
		vector_deinit(&pending[i].types);
	}
	return error;
}
