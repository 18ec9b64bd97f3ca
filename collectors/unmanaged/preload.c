#include "unmanaged/preload.h"

#include <stdbool.h>
#include <string.h>

#include "base/cleanup.h"
#include "unmanaged/library.h"

static struct error *write_in(const char *directory, char **ret)
{
	_cleanup_free_ char *path = NULL;
	TRY(tracker_library_path(directory, &path));
	TRY(error_wrap(tracker_library_write(path), "putting the tracker's library in %s", directory));
	*ret = TAKE_PTR(path);
	return NULL;
}

struct error *unmanaged_preload_create(struct unmanaged_preload *ret)
{
	const char *directories[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm", NULL };
	_cleanup_error_ struct error *failure = NULL;
	*ret = (struct unmanaged_preload){ 0 };
	TRY(tracker_library_check());

	/* LD_PRELOAD has no way to quote its separators. */
	bool usable = directories[0] && directories[0][0] == '/' && !strpbrk(directories[0], " :$");
	for (const char **directory = directories + !usable; *directory && !ret->path; directory++) {
		error_destroy(failure);
		failure = write_in(*directory, &ret->path);
	}
	if (!ret->path)
		return TAKE_PTR(failure);

	const char *others = getenv("LD_PRELOAD");
	if (asprintf(&ret->setting, "LD_PRELOAD=%s%s%s", others ? others : "", others ? ":" : "",
		     ret->path) >= 0)
		return NULL;
	ret->setting = NULL;
	unmanaged_preload_remove(ret);
	return error_no_memory();
}

void unmanaged_preload_apply(const struct unmanaged_preload *preload)
{
	if (preload->setting)
		putenv(preload->setting);
}

void unmanaged_preload_remove(struct unmanaged_preload *preload)
{
	if (preload->path)
		unlink(preload->path);
	free(TAKE_PTR(preload->path));
	free(TAKE_PTR(preload->setting));
}
