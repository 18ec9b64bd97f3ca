/* Looking under each --dac-dir, and among the runtimes that are installed on this host. */
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "warden/dac/search.h"

static const char *const usual_roots[] = {
	"/usr/share/dotnet", "/usr/lib/dotnet",		"/usr/lib64/dotnet",
	"/opt/dotnet",	     "/usr/local/share/dotnet", "/snap/dotnet-*/current",
};

DEFINE_CLEANUP(FTS *, fts_close)

/* Looks before opening, since opening a device can have effects. */
static int open_regular(const char *path)
{
	struct stat about;
	return path && stat(path, &about) == 0 && S_ISREG(about.st_mode)
		       ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
		       : -1;
}

/* The runtime beside it, or else the folder that a symbol store keeps it in. */
static struct dac_evidence evidence_for(struct search *search, const char *path)
{
	int folder_length = (int)(text_base_name(path) - path);
	const char *key = strstr(path, "/elf-buildid-coreclr-");
	if (key) {
		key += strlen("/elf-buildid-coreclr-");
		return (struct dac_evidence){ arena_strndup(&search->arena, key, strcspn(key, "/")), false };
	}
	_cleanup_close_ int runtime =
		open_regular(arena_printf(&search->arena, "%.*s" RUNTIME_FILE_NAME, folder_length, path));
	return (struct dac_evidence){ search_runtime_id(search, runtime), false };
}

static struct error *try_file(struct search *search, const char *path)
{
	_cleanup_close_ int file = open_regular(path);
	struct stat about;
	if (file < 0 || fstat(file, &about) < 0 || !search_wants(search, file, evidence_for(search, path)))
		return NULL;
	bool trusted = about.st_uid == 0 || about.st_uid == geteuid();
	if (about.st_mode & S_IWOTH) {
		search_note_setback(search, "%s fits, but anyone may change it (`chmod o-w` it)", path);
	} else if (!trusted && about.st_uid != search->target_user) {
		search_note_setback(search,
				    "%s fits, but belongs to user %u, who could have put any code in it "
				    "(`chown root` it)",
				    path, about.st_uid);
	} else {
		TRY(dac_seal_copy(file, &search->found));
		search->found_trusted = trusted;
		search->folder = arena_strndup(&search->arena, path, (size_t)(text_base_name(path) - path));
	}
	return NULL;
}

static struct error *search_beneath(struct search *search, const char *folder)
{
	_cleanup_(fts_closep) FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL, NULL);
	if (!walk)
		return error_os(errno, "searching %s", folder);
	for (const FTSENT *entry; search->found < 0 && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_F && text_equal(text_base_name(entry->fts_path), DAC_FILE_NAME))
			TRY(try_file(search, entry->fts_path));
		else if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_errno)
			search_note_setback(search, "--dac-dir %s: %s", folder, strerror(entry->fts_errno));
	}
	return NULL;
}

/* `root` is a pattern, or NULL. */
static struct error *search_installation(struct search *search, const char *root)
{
	if (!root || search->found >= 0)
		return NULL;
	const char *pattern =
		arena_printf(&search->arena, "%s/shared/Microsoft.NETCore.App/*/" DAC_FILE_NAME, root);
	_cleanup_(globfree) glob_t files = { 0 };
	TRY_ALLOC(pattern && glob(pattern, 0, NULL, &files) != GLOB_NOSPACE);
	for (size_t i = 0; i < files.gl_pathc && search->found < 0; i++)
		TRY(try_file(search, files.gl_pathv[i]));
	return NULL;
}

/* The installation that each `dotnet` on our PATH belongs to. */
static struct error *search_path(struct search *search)
{
	char *path = arena_strdup(&search->arena, getenv("PATH") ?: "");
	for (const char *folder; (folder = strsep(&path, ":"));) {
		const char *link = *folder == '/' ? arena_printf(&search->arena, "%s/dotnet", folder) : NULL;
		_cleanup_free_ char *program = link ? realpath(link, NULL) : NULL;
		if (!program)
			continue;
		*strrchr(program, '/') = '\0';
		TRY(search_installation(search, program));
	}
	return NULL;
}

struct error *search_folders(struct search *search)
{
	for (size_t i = 0; i < search->options->dac.folder_count && search->found < 0; i++)
		TRY(search_beneath(search, search->options->dac.folders[i]));
	TRY(search_installation(search, getenv("DOTNET_ROOT")));
	for (size_t i = 0; i < ARRAY_SIZE(usual_roots); i++)
		TRY(search_installation(search, usual_roots[i]));
	if (getenv("HOME"))
		TRY(search_installation(search, arena_printf(&search->arena, "%s/.dotnet", getenv("HOME"))));
	return search_path(search);
}
