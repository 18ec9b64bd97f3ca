#include "cli/state.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "base/io.h"
#include "process/scan.h"

#define NOTICE_NAME "daemon"
#define LOCK_NAME "lock"
#define DATA_NAME "data"
#define DATA_DEPTH 3

/* What a lock on each byte of the lock file means. */
enum { CLAIMED, NOTICE_IS_CURRENT };
#define LOCK_BYTE(byte) (&(struct flock){ .l_type = F_WRLCK, .l_start = (byte), .l_len = 1 })

const char *state_absolute_path(const char *path, struct arena *arena)
{
	char directory[PATH_MAX];

	if (*path == '/' || !getcwd(directory, sizeof(directory)))
		return path;
	return arena_printf(arena, "%s/%s", directory, path);
}

struct error *state_path(const struct settings *settings, struct arena *arena, const char **ret)
{
	const char *xdg = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	const struct passwd *account = home && *home ? NULL : getpwuid(geteuid());

	if (settings->state_dir)
		*ret = state_absolute_path(settings->state_dir, arena);
	else if (geteuid() == 0)
		*ret = "/var/lib/heapwatch";
	else if (xdg && *xdg == '/')
		*ret = arena_printf(arena, "%s/heapwatch", xdg);
	else if (account || (home && *home))
		*ret = arena_printf(arena, "%s/.local/state/heapwatch", account ? account->pw_dir : home);
	else
		return error_new(ERROR_INVALID, "this user has no home directory: give --state-dir");
	TRY_ALLOC(*ret);
	return NULL;
}

static struct error *make_directories(const char *path)
{
	_cleanup_free_ char *copy = strdup(path);

	TRY_ALLOC(copy);
	for (char *slash = copy; (slash = strchr(slash + 1, '/')) && slash[1];) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
	if (mkdir(path, 0700) < 0 && errno != EEXIST)
		return error_os(errno, "cannot create the state directory %s", path);
	return NULL;
}

/* In a directory that others can write, someone could have left a token that they know, or a link. */
static struct error *check_owner(int directory, const char *path, const char *name)
{
	struct stat file;

	if (fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) == 0 && file.st_uid != geteuid() &&
	    file.st_uid != 0)
		return error_new(ERROR_DENIED,
				 "%s/%s belongs to user %u: remove it, or choose another --state-dir", path,
				 name, file.st_uid);
	return NULL;
}

struct error *state_claim(const char *path, int *ret_directory, int *ret_lock)
{
	TRY(make_directories(path));
	_cleanup_close_ int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return error_os(errno, "cannot open the state directory %s", path);
	TRY(check_owner(directory, path, NOTICE_NAME));
	TRY(check_owner(directory, path, LOCK_NAME));
	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		TRY(check_owner(directory, path, token_file_name(kind)));

	_cleanup_close_ int lock =
		openat(directory, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (lock < 0)
		return error_os(errno, "cannot write in the state directory %s", path);
	if (fcntl(lock, F_OFD_SETLK, LOCK_BYTE(CLAIMED)) < 0) {
		if (errno != EAGAIN && errno != EACCES)
			return error_os(errno, "locking the state directory %s", path);
		return error_new(ERROR_CONFLICT,
				 "another heapwatch is using the state directory %s: stop it, or choose "
				 "another --state-dir",
				 path);
	}
	*ret_directory = TAKE_FD(directory);
	*ret_lock = TAKE_FD(lock);
	return NULL;
}

struct error *state_write_notice(int directory_fd, int lock_fd, const struct daemon_notice *notice)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	buffer_printf(&text, "url %s\n", notice->url);
	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		if (notice->token_files[kind])
			buffer_printf(&text, "%s %s\n", token_file_name(kind), notice->token_files[kind]);
	TRY(buffer_check(&text));
	/* Written over the old one, so that it needs no new block on a full disk. */
	_cleanup_close_ int fd =
		openat(directory_fd, NOTICE_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_os(errno, "writing to the state directory");
	TRY(error_wrap(io_write_all(fd, text.data, text.size), "writing to the state directory"));
	if (ftruncate(fd, (off_t)text.size) < 0 ||
	    fcntl(lock_fd, F_OFD_SETLK, LOCK_BYTE(NOTICE_IS_CURRENT)) < 0)
		return error_os(errno, "writing to the state directory");
	return NULL;
}

static const char *notice_field(const char *text, const char *key, struct arena *arena)
{
	const char *at = scan_field(text, key);

	return at && *at == ' ' ? arena_strndup(arena, at + 1, strcspn(at + 1, "\n")) : NULL;
}

struct error *state_read_notice(const char *path, struct arena *arena, struct daemon_notice *ret)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	struct flock lock = *LOCK_BYTE(NOTICE_IS_CURRENT);

	*ret = (struct daemon_notice){ 0 };
	_cleanup_close_ int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	_cleanup_close_ int fd = directory < 0 ? -1 : openat(directory, NOTICE_NAME, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT
			       ? NULL
			       : error_os(errno, "only the user who started heapwatch can read %s", path);
	TRY(io_read_all(fd, 64 * KIB, &text));
	_cleanup_close_ int lock_fd = openat(directory, LOCK_NAME, O_RDONLY | O_CLOEXEC);
	ret->running = fcntl(lock_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
	ret->url = notice_field(buffer_text(&text), "url", arena);
	for (int kind = 0; kind < TOKEN_KINDS; kind++)
		ret->token_files[kind] = notice_field(buffer_text(&text), token_file_name(kind), arena);
	return NULL;
}

/* After a change of --user. It follows no link, and takes only what the former user owned. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static struct error *hand_over(int directory, uid_t former, struct confine_user user, int depth)
{
	_cleanup_closedir_ DIR *entries = fdopendir(openat(directory, ".", O_RDONLY | O_CLOEXEC));

	for (const struct dirent *entry; entries && depth && (entry = readdir(entries));) {
		_cleanup_close_ int fd = openat(directory, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		struct stat file;

		if (*entry->d_name != '.' && fstat(fd, &file) == 0 && file.st_uid == former)
			TRY(hand_over(fd, former, user, S_ISDIR(file.st_mode) ? depth - 1 : 0));
	}
	if (fchownat(directory, "", user.uid, user.gid, AT_EMPTY_PATH) < 0)
		return error_os(errno, "giving it to user %u, which takes CAP_CHOWN", user.uid);
	return NULL;
}

static struct error *enter_data(int directory, struct confine_user user, int *ret)
{
	struct stat status;

	if (mkdirat(directory, DATA_NAME, 0700) < 0 && errno != EEXIST)
		return error_os(errno, "creating it");
	*ret = openat(directory, DATA_NAME, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (*ret < 0 || fstat(*ret, &status) < 0 || fchdir(*ret) < 0)
		return error_os(errno, "opening it");
	if (chroot(".") < 0 && errno != EPERM)
		return error_os(errno, "making it the server's root");
	return status.st_uid == user.uid ? NULL : hand_over(*ret, status.st_uid, user, DATA_DEPTH);
}

struct error *state_enter_as_server(int *directory_fd, const char *path, struct confine_user user)
{
	_cleanup_close_ int data = -1;
	struct rlimit descriptors;

	/* Libraries would otherwise look for these later, when files are out of reach. */
	tzset();
	setenv("SQLITE_TMPDIR", ".", 1);
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
	umask(077);
	TRY(error_wrap(enter_data(*directory_fd, user, &data), "%s/" DATA_NAME, path));
	closep(directory_fd);
	return confine(
		&(struct confine_options){ .profile = CONFINE_SERVER, .user = user, .directory_fd = &data });
}
