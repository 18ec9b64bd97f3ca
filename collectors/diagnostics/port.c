#include "diagnostics/port.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "process/files.h"
#include "process/status.h"

/* The socket is TMPDIR/dotnet-diagnostic-PID-KEY-socket, where KEY is normally the process's start time. */
struct search {
	const struct process *target;
	const char *directory;
	char prefix[48]; /* up to the key */
	bool connect;
};

/* Returns 0 or an errno. Another process's socket counts as absent. */
static int try_name(const struct search *search, const char *name, int *ret)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", search->directory, name);
	if (length >= (int)sizeof(address.sun_path))
		return ENOENT;
	if (!search->connect)
		return access(address.sun_path, W_OK) < 0 ? errno : 0;

	_cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ucred peer = { 0 };
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0)
		return errno == ECONNREFUSED ? ENOENT : errno;
	if (peer.pid != search->target->pid)
		return ENOENT;
	*ret = TAKE_FD(fd);
	return 0;
}

/* The key differs in a time namespace, or without a /proc of the target's own. */
static int try_any_key(const struct search *search, int *ret)
{
	DIR *directory = opendir(search->directory);
	if (!directory)
		return ENOENT;
	int result = ENOENT;
	for (struct dirent *entry; result && (entry = readdir(directory));) {
		if (strncmp(entry->d_name, search->prefix, strlen(search->prefix)) == 0)
			result = try_name(search, entry->d_name, ret);
	}
	closedir(directory);
	return result;
}

static struct error *search_as_target(const void *context, int *ret)
{
	const struct search *search = context;
	char name[96];
	snprintf(name, sizeof(name), "%s%" PRIu64 "-socket", search->prefix, search->target->start_ticks);
	*ret = -1;
	int result = try_name(search, name, ret);
	if (result == ENOENT)
		result = try_any_key(search, ret);
	if (result == ENOENT)
		return error_new(
			ERROR_UNSUPPORTED,
			"process %d has no diagnostics socket in %s: DOTNET_EnableDiagnostics may be 0, "
			"that directory may be read-only, or the socket may have been deleted",
			search->target->pid, search->directory);
	if (result)
		return error_os(result, "connecting to the diagnostics socket of process %d",
				search->target->pid);
	return NULL;
}

static struct error *find_socket(const struct process *target, bool connect, int *ret)
{
	struct process_status status;
	TRY(process_read_status(target, &status));
	_cleanup_free_ char *directory = NULL;
	TRY(process_getenv(target, "TMPDIR", &directory));
	struct search search = { target, directory && *directory ? directory : "/tmp", .connect = connect };
	snprintf(search.prefix, sizeof(search.prefix), "dotnet-diagnostic-%d-", status.inner_pid);
	return process_run_as(target, search_as_target, &search, ret);
}

struct error *diagnostics_connect(const struct process *target, int *ret)
{
	_cleanup_close_ int fd = -1;
	TRY(find_socket(target, true, &fd));
	/* While the target lives its pid is its own, so the peer that had this pid was the target. */
	if (!process_is_alive(target))
		return error_new(ERROR_NOT_FOUND, "process %d has ended", target->pid);
	*ret = TAKE_FD(fd);
	return NULL;
}

struct error *diagnostics_probe(const struct process *target)
{
	int none = -1;
	return find_socket(target, false, &none);
}

static int64_t monotonic_offset(const struct process *process)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	_cleanup_error_ struct error *error = process_read_entry(process, "timens_offsets", &text);
	const char *line = error ? NULL : strstr(buffer_text(&text), "monotonic");
	if (!line)
		return 0;
	char *rest = NULL;
	int64_t seconds = strtoll(line + strlen("monotonic"), &rest, 10);
	return seconds * 1000000000 + strtoll(rest, NULL, 10);
}

int64_t diagnostics_clock_offset(const struct process *target)
{
	_cleanup_process_ struct process self = PROCESS_INIT;
	_cleanup_error_ struct error *error = process_open(getpid(), 0, &self);
	return monotonic_offset(target) - (error ? 0 : monotonic_offset(&self));
}
