#include "unmanaged/library.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "unmanaged/ledger.h"

/* embedded.S */
extern const char tracker_library[];
extern const uint64_t tracker_library_size;

struct error *tracker_library_check(void)
{
	if (tracker_library_size)
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "this build of heapwatch has no tracker, which needs x86-64 and glibc 2.35");
}

static struct error *fill(int fd, const char *path)
{
	struct statvfs filesystem;
	if (fstatvfs(fd, &filesystem) == 0 && (filesystem.f_flag & ST_NOEXEC))
		return error_new(ERROR_DENIED, "it is mounted noexec");
	TRY(io_write_all(fd, tracker_library, tracker_library_size));
	return fchmod(fd, 0555) ? error_os(errno, "setting the mode of %s", path) : NULL;
}

struct error *tracker_library_write(const char *path)
{
	_cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
	if (fd < 0)
		return error_os(errno, "creating a file");
	struct error *err = fill(fd, path);
	if (err)
		unlink(path);
	return err;
}

struct error *tracker_library_path(const char *directory, char **ret)
{
	uint64_t random;
	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return error_os(errno, "getting random bytes");
	*ret = NULL;
	TRY_ALLOC(asprintf(ret, "%s/" LEDGER_LIBRARY_STEM "-%016" PRIx64 ".so", directory, random) >= 0);
	return NULL;
}
