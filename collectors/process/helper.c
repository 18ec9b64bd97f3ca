#include "process/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/message.h"
#include "process/cgroup.h"
#include "process/child.h"

#define NAME_PREFIX "heapwatch-"
#define HELPER_ARGUMENT "--internal-helper"
#define EXIT_NOT_STARTED 127

enum { MESSAGE_USER };

static const struct field user_fields[] = {
	FIELD(struct confine_user, uid),
	FIELD(struct confine_user, gid),
};
static const struct record_type user_record = RECORD_TYPE(struct confine_user, user_fields);

/* Once confined, it can open no other library. One that is missing here fails the DAC's own load, by name. */
static void preload_dependencies(void)
{
	static const char *const names[] = { "libstdc++.so.6", "libgcc_s.so.1",	  "libm.so.6",
					     "libdl.so.2",     "libpthread.so.0", "librt.so.1" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		(void)dlopen(names[i], RTLD_LAZY | RTLD_GLOBAL);
}

/*
 * If memory runs out despite every check, the OOM killer should take us and not the target. But where a kill
 * takes our whole cgroup, the offer would only draw a neighbour's kill onto the daemon.
 */
void helper_offer_to_oom_killer(void)
{
	_cleanup_process_ struct process self = PROCESS_INIT;
	struct cgroup cgroup;
	_cleanup_error_ struct error *unknown =
		process_open(getpid(), 0, &self) ?: cgroup_locate(&self, &cgroup);
	if (!unknown && cgroup_kills_as_group(&cgroup))
		return;
	_cleanup_close_ int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (score >= 0)
		error_destroy(io_write_all(score, "1000", 4));
}

static struct error *confine_as_told(const struct helper_entry *entry)
{
	static const int library = HELPER_FD(1);
	_cleanup_arena_ struct arena arena = { 0 };
	struct confine_options options = { .profile = entry->profile };

	TRY(message_expect(HELPER_FD(0), MESSAGE_USER, KIB, -1, &user_record, &arena, &options.user));
	if (entry->prepare)
		entry->prepare();
	if (entry->loads_library) {
		preload_dependencies();
		options.library_fd = &library;
	}
	helper_offer_to_oom_killer();
	return confine(&options);
}

void helper_run_if_asked(const struct helper_entry *table, int argc, char **argv)
{
	if (argc != 3 || strcmp(argv[1], HELPER_ARGUMENT) != 0)
		return;
	while (table->name && strcmp(table->name, argv[2]) != 0)
		table++;
	if (!table->name)
		_exit(EXIT_NOT_STARTED);
	prctl(PR_SET_NAME, argv[0], 0, 0, 0);

	struct error *error = table->keeps_privilege ? NULL : confine_as_told(table);
	if (!error)
		_exit(table->main());
	error_destroy(message_send_error(HELPER_FD(0), error));
	_exit(EXIT_NOT_STARTED);
}

static bool arrange_descriptors(const int *fds, size_t count)
{
	int copies[HELPER_MAX_FDS], placed[HELPER_MAX_FDS];

	/* First move them all out of the way, since one may sit where another belongs. */
	for (size_t i = 0; i < count; i++)
		if ((copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, HELPER_FD(HELPER_MAX_FDS))) < 0)
			return false;
	for (size_t i = 0; i < count; i++)
		if ((placed[i] = dup2(copies[i], HELPER_FD((int)i))) < 0)
			return false;
	child_close_descriptors(placed, count);

	_cleanup_close_ int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	return null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0;
}

static _Noreturn void become_helper(const char *name, const int *fds, size_t count, pid_t parent)
{
	/* What this executable may need in order to start as it did for us, and whom the HTTP client trusts.
	 */
	static const char *const kept[] = { "LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=",
					    "SSL_CERT_FILE=" };
	char *environment[ARRAY_SIZE(kept) + 1] = { 0 }, title[64];
	size_t kept_count = 0;

	for (char **variable = environ; *variable; variable++)
		for (size_t i = 0; i < ARRAY_SIZE(kept) && kept_count < ARRAY_SIZE(kept); i++)
			if (!strncmp(*variable, kept[i], strlen(kept[i])))
				environment[kept_count++] = *variable;
	snprintf(title, sizeof(title), NAME_PREFIX "%s", name);
	child_die_with(parent);
	setpgid(0, 0);
	child_reset_signals();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	if (arrange_descriptors(fds, count))
		execve("/proc/self/exe", (char *[]){ title, HELPER_ARGUMENT, (char *)name, NULL },
		       environment);
	_exit(EXIT_NOT_STARTED);
}

struct error *helper_start(const char *name, const int *fds, size_t fd_count, struct helper *ret)
{
	if (fd_count > HELPER_MAX_FDS)
		return error_new(ERROR_OTHER, "too many descriptors for the %s", name);

	pid_t parent = getpid(), pid = fork();
	if (pid < 0)
		return error_os(errno, "starting the %s", name);
	if (!pid)
		become_helper(name, fds, fd_count, parent);
	*ret = (struct helper){ .pid = pid, .name = name };
	return NULL;
}

struct error *helper_start_confined(const char *name, struct confine_user user, int fd, struct helper *ret,
				    int *ret_socket)
{
	int pair[2];

	TRY(message_socket_pair(pair));
	_cleanup_close_ int ours = pair[0], theirs = pair[1];
	TRY(message_send(ours, MESSAGE_USER, &user_record, &user));
	TRY(helper_start(name, (int[]){ theirs, fd }, fd < 0 ? 1 : 2, ret));
	*ret_socket = TAKE_FD(ours);
	return NULL;
}

struct error *helper_wait(struct helper *helper, int timeout_ms)
{
	char text[64];

	if (helper->pid && !child_wait(helper->pid, timeout_ms, &helper->status)) {
		helper_kill(helper);
		return error_new(ERROR_TIMEOUT, "the %s did not finish in time", helper->name);
	}
	helper->pid = 0;
	if (helper->status)
		return error_new(ERROR_OTHER, "the %s %s", helper->name,
				 child_describe_status(helper->status, text));
	return NULL;
}

void helper_kill(struct helper *helper)
{
	if (helper->pid)
		child_kill(helper->pid, &helper->status);
	helper->pid = 0;
}
