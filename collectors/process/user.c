/* The part of confine.h that is about users and capabilities. */
#include "process/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "process/process.h"
#include "process/scan.h"

#define NOBODY 65534
/* Neither distributions nor systemd hand out these, and they fit in a container's usual 65,536 ids. */
#define UNRELATED_FIRST 65520
#define UNRELATED_LAST 65531

static struct confine_user current_user(void)
{
	return (struct confine_user){ geteuid(), getegid() };
}

/* Lines of a map are "first outside count". */
static bool is_mapped(const char *map_path, uint64_t id)
{
	_cleanup_close_ int fd = open(map_path, O_RDONLY | O_CLOEXEC);
	char text[4096] = "";

	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0)
		return true;
	for (const char *at = text; *at; at = scan_next_line(at)) {
		uint64_t first, outside, count;

		if (scan_decimal(&at, &first) && scan_decimal(&at, &outside) && scan_decimal(&at, &count) &&
		    id >= first && id - first < count)
			return true;
	}
	return false;
}

static bool can_become(struct confine_user user)
{
	return process_self_has_capability(CAP_SETUID) && process_self_has_capability(CAP_SETGID) &&
	       is_mapped("/proc/self/uid_map", user.uid) && is_mapped("/proc/self/gid_map", user.gid);
}

static struct error *look_up_user(const char *name, struct confine_user *ret)
{
	const struct passwd *account = getpwnam(name);
	const char *at = name;
	uint64_t number;

	if (!account && scan_decimal(&at, &number) && !*at && number < UINT32_MAX) {
		*ret = (struct confine_user){ (uid_t)number, (gid_t)number };
		account = getpwuid(ret->uid);
	} else if (!account) {
		return error_new(ERROR_INVALID, "there is no user \"%s\"", name);
	}
	if (account)
		*ret = (struct confine_user){ account->pw_uid, account->pw_gid };
	return NULL;
}

struct error *confine_find_user(const char *name, struct confine_user *ret)
{
	struct confine_user user = { NOBODY, NOBODY };

	if (name) {
		TRY(look_up_user(name, &user));
		if (user.uid != geteuid() && !can_become(user))
			return error_new(
				ERROR_DENIED,
				"cannot become user \"%s\": that takes root, or CAP_SETUID and CAP_SETGID",
				name);
	} else {
		const struct passwd *account = getpwnam("heapwatch") ?: getpwnam("nobody");

		if (account)
			user = (struct confine_user){ account->pw_uid, account->pw_gid };
	}
	*ret = can_become(user) ? user : current_user();
	return NULL;
}

struct confine_user confine_unrelated_user(uid_t target, uid_t server)
{
	for (uid_t id = UNRELATED_LAST; id >= UNRELATED_FIRST; id--) {
		struct confine_user user = { id, id };

		if (id != target && id != server && !getpwuid(id) && can_become(user))
			return user;
	}
	return current_user();
}

struct error *confine_drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	/* With no_new_privs, not even an exec as uid 0 brings a capability back. */
	if (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_os(errno, "giving up capabilities");
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return error_os(errno, "refusing tracers");
	return NULL;
}

static struct error *prove_dropped(struct confine_user user, struct confine_user former)
{
	uid_t uids[3];
	gid_t gids[3];
	bool dropped =
		getresuid(&uids[0], &uids[1], &uids[2]) == 0 && getresgid(&gids[0], &gids[1], &gids[2]) == 0;

	for (int i = 0; i < 3 && dropped; i++)
		dropped = uids[i] == user.uid && gids[i] == user.gid;
	for (int capability = 0; capability <= CAP_LAST_CAP && dropped; capability++)
		dropped = !process_self_has_capability(capability);
	if (!dropped || (former.uid != user.uid && seteuid(former.uid) == 0) ||
	    (former.gid != user.gid && setegid(former.gid) == 0))
		return error_new(ERROR_OTHER, "privilege was given up, yet can be regained");
	return NULL;
}

struct error *confine_drop_privilege(struct confine_user user)
{
	struct confine_user former = current_user();
	pid_t parent = getppid();
	int death_signal = 0;

	prctl(PR_GET_PDEATHSIG, &death_signal, 0, 0, 0);
	if (setgroups(0, NULL) < 0 && user.uid != former.uid)
		return error_os(errno, "leaving our groups");
	if (setresgid(user.gid, user.gid, user.gid) < 0 || setresuid(user.uid, user.uid, user.uid) < 0)
		return error_os(errno, "becoming user %u", user.uid);
	TRY(confine_drop_capabilities());
	/* A change of user clears the parent-death signal. */
	if (death_signal && (prctl(PR_SET_PDEATHSIG, death_signal, 0, 0, 0) < 0 || getppid() != parent))
		return error_new(ERROR_OTHER, "our parent process has ended");
	return prove_dropped(user, former);
}
