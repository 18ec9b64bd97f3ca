#include "warden/dac/find.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "process/files.h"
#include "process/status.h"
#include "warden/dac/held.h"
#include "warden/dac/search.h"

/* For each of the symbol server's two keys. */
enum { QUICK_FETCH_MS = 4000, FETCH_MS = 60000 };

/* A description of its own, since each layout reader moves the offset of the one that it gets. */
static struct error *reopen(int copy, int *ret)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	*ret = open(path, O_RDONLY | O_CLOEXEC);
	return *ret < 0 ? error_os(errno, "opening a copy of " DAC_FILE_NAME) : NULL;
}

static struct error *open_in_folder(struct search *search, const struct process *process,
				    const char *neighbour, const char *name, int *ret)
{
	const char *path = arena_printf(&search->arena, "%.*s%s",
					(int)(text_base_name(neighbour) - neighbour), neighbour, name);
	TRY_ALLOC(path);
	return process_open_file(process, path, ret);
}

/* A user namespace makes no owner look like root to us. */
static struct error *take_from_target(struct search *search, int file, struct dac_evidence evidence)
{
	_cleanup_close_ int copy = -1;
	struct stat about;
	struct build dac;
	TRY(dac_seal_copy(file, &copy));
	TRY(error_wrap(search_identify_file(search, copy, &dac), "the one beside it"));
	if (!dac_matches(&search->wanted, &dac, evidence))
		return error_new(ERROR_CONFLICT, "the one beside it is of another build");
	search->found = TAKE_FD(copy);
	search->found_trusted = fstat(file, &about) == 0 && about.st_uid == 0 && !(about.st_mode & S_IWOTH);
	return NULL;
}

/* In the folder of one of the target's files. `is_runtime` if that is the runtime, and has not been replaced.
 */
static void search_beside(struct search *search, const struct process *process, const char *path,
			  bool is_runtime)
{
	_cleanup_close_ int file = -1, runtime = -1;
	_cleanup_error_ struct error *error = open_in_folder(search, process, path, DAC_FILE_NAME, &file);
	if (!error && !is_runtime)
		error_destroy(open_in_folder(search, process, path, RUNTIME_FILE_NAME, &runtime));
	if (!error)
		error = take_from_target(
			search, file,
			(struct dac_evidence){ search_runtime_id(search, runtime), is_runtime });
	if (error && (is_runtime || error->code != ERROR_NOT_FOUND))
		search_note_setback(search, "%s", error->message);
}

static void search_target(struct search *search, const struct process *process, const struct mapping *runtime)
{
	char program[PATH_MAX] = "";
	search_beside(search, process, runtime->path, !runtime->deleted && !search->wanted.single_file);
	if (search->found < 0 && !search->wanted.single_file &&
	    readlinkat(process->proc_fd, "exe", program, sizeof(program) - 1) > 0)
		search_beside(search, process, program, false);
}

/* What is held for this process or, with NULL, for anyone. */
static struct error *search_held(struct search *search, const struct process *process)
{
	int copy = search->found < 0 ? held_find(process, search->wanted.id) : -1;
	if (copy < 0 || !search_wants(search, copy, (struct dac_evidence){ search->wanted.id, false }))
		return NULL;
	search->found_trusted = copy == held_find(NULL, search->wanted.id);
	return reopen(copy, &search->found);
}

static const char *platform_of(const struct build *runtime)
{
	if (runtime->machine == EM_AARCH64)
		return runtime->musl ? "linux-musl-arm64" : "linux-arm64";
	return runtime->musl ? "linux-musl-x64" : "linux-x64";
}

static struct error *explain_absence(const struct search *search, const char *situation)
{
	const struct build *wanted = &search->wanted;
	_cleanup_buffer_ struct buffer text = { 0 };
	buffer_printf(&text, "%s, and its " DAC_FILE_NAME " was not found", situation);
	if (search->setback)
		buffer_printf(&text, " (%s)", search->setback);
	buffer_printf(&text, ". It needs that of .NET %s for %s", wanted->version ?: "(version unknown)",
		      platform_of(wanted));
	if (wanted->dac_id)
		buffer_printf(&text, ", with build id %s", wanted->dac_id);
	else if (wanted->id)
		buffer_printf(&text, ", which comes with the " RUNTIME_FILE_NAME " of build id %s",
			      wanted->id);
	buffer_printf(
		&text,
		". Unpack that runtime (Microsoft's is the NuGet package Microsoft.NETCore.App.Runtime.%s) "
		"into a folder, and give heapwatch --dac-dir FOLDER",
		platform_of(wanted));
	if (!search->options->dac.symbol_server)
		buffer_puts(&text,
			    "; or give it --symbol-server https://msdl.microsoft.com/download/symbols");
	return buffer_check(&text) ?: error_new(ERROR_UNSUPPORTED, "%s", text.data);
}

static struct error *search_elsewhere(struct search *search, uint32_t fetch_ms, const char *situation)
{
	TRY(search->found < 0 ? search_folders(search) : NULL);
	TRY(search_held(search, NULL));
	TRY(search->found < 0 ? search_symbol_server(search, fetch_ms) : NULL);
	return search->found < 0 ? explain_absence(search, situation) : NULL;
}

static const char *situation_of(const struct build *runtime, const struct mapping *mapping)
{
	if (runtime->single_file)
		return "it is a single-file program";
	return mapping->deleted ? "its runtime was deleted or replaced after it started"
				: "its runtime is incomplete";
}

struct error *dac_find_for_process(const struct warden_options *options, const struct process *process,
				   const struct maps *maps, enum dac_search how, struct dac_library *ret)
{
	struct process_status status;
	TRY(process_read_status(process, &status));
	_cleanup_(search_deinit) struct search search = SEARCH_INIT(options, status.uid);
	_cleanup_error_ struct error *error = search_identify_runtime(&search, process);
	const struct mapping *runtime = error ? NULL : maps_find(maps, search.wanted.base);
	if (!runtime)
		return error_new(error && error->code == ERROR_DENIED ? ERROR_DENIED : ERROR_UNSUPPORTED,
				 "its runtime could not be identified: %s",
				 error ? error->message : "it has moved");
	search_target(&search, process, runtime);
	TRY(search_held(&search, process));
	TRY(search_elsewhere(&search, how == DAC_SEARCH_ALL ? FETCH_MS : QUICK_FETCH_MS,
			     situation_of(&search.wanted, runtime)));
	held_add(process, search.wanted.id, search.found, search.found_trusted);
	ret->runtime_base = search.wanted.base;
	return reopen(search.found, &ret->fd);
}

struct error *dac_find_for_build(const struct warden_options *options, const struct build *runtime,
				 struct arena *arena, int *ret_fd, const char **ret_folder)
{
	_cleanup_(search_deinit) struct search search = SEARCH_INIT(options, 0);
	search.wanted = *runtime;
	TRY(search_elsewhere(&search, FETCH_MS, "a dump's runtime must be on this host"));
	*ret_folder = search.folder ? arena_strdup(arena, search.folder) : NULL;
	return reopen(search.found, ret_fd);
}
