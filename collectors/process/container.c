#include "process/container.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "process/files.h"
#include "process/scan.h"

#define HEX "0123456789abcdef"
/* What Kubernetes allows in the name of a pod, a namespace or a container. */
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-."
#define NAME_MAX_LENGTH 253
#define ID_LENGTH 64
#define SERVICE_ACCOUNT_NAMESPACE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

/* Takes the name at `at`, if the field is still empty. */
static void take_name(struct arena *arena, const char *at, size_t max_length, const char **field)
{
	size_t length = strspn(at, NAME_LETTERS);

	if (length > max_length)
		length = max_length;
	if (!*field && length && length <= NAME_MAX_LENGTH)
		*field = arena_strndup(arena, at, length);
}

/* The last one, since a container may be nested in another. */
static const char *find_id(const char *text)
{
	const char *found = NULL;

	for (const char *at = text + strcspn(text, HEX); *at; at += strcspn(at, HEX)) {
		size_t length = strspn(at, HEX);

		if (length == ID_LENGTH)
			found = at;
		at += length;
	}
	return found;
}

/* systemd's cgroup names have underscores for the dashes. A static pod's uid has neither. */
static void take_pod_uid(struct arena *arena, const char *at, struct container_identity *identity)
{
	size_t length = strspn(at, HEX "-_");
	char *uid = !identity->pod_uid && (length == 36 || length == 32) ? arena_strndup(arena, at, length)
									 : NULL;

	if (!uid)
		return;
	for (char *dash = uid; (dash = strchr(dash, '_'));)
		*dash = '-';
	identity->pod_uid = uid;
}

void container_read_cgroups(const char *memberships, struct arena *arena, struct container_identity *identity)
{
	const char *id = find_id(memberships);

	if (id)
		take_name(arena, id, ID_LENGTH, &identity->id);
	for (const char *at = memberships; (at = strstr(at, "pod")); at += 3)
		take_pod_uid(arena, at + 3, identity);
}

void container_read_mounts(const char *mounts, struct arena *arena, struct container_identity *identity)
{
	struct mount_entry mount;

	/* The host's own mounts name every container, so only those that an engine puts inside one count. */
	while (scan_mount(&mounts, &mount)) {
		const char *pod = strstr(mount.root, "/pods/"),
			   *container = strstr(mount.root, "containers/");

		if (strcmp(mount.point, "/etc/hosts") != 0 &&
		    strcmp(mount.point, "/dev/termination-log") != 0)
			continue;
		if (pod)
			take_pod_uid(arena, pod + strlen("/pods/"), identity);
		if (pod && container)
			take_name(arena, container + strlen("containers/"), SIZE_MAX, &identity->name);
		else if (container && find_id(container))
			take_name(arena, find_id(container), ID_LENGTH, &identity->id);
	}
}

/* Splits the entry of `root`/`folder` that holds `key`, and is named A_B_C, into three. */
static bool find_log(const char *root, const char *folder, const char *key, char name[NAME_MAX + 1],
		     const char *parts[3])
{
	char path[PATH_MAX];
	bool found = false;

	snprintf(path, sizeof(path), "%s/%s", root, folder);
	DIR *directory = key ? opendir(path) : NULL;
	if (!directory)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(directory));) {
		char *rest = name;

		snprintf(name, NAME_MAX + 1, "%s", entry->d_name);
		parts[0] = strsep(&rest, "_");
		parts[1] = strsep(&rest, "_");
		parts[2] = rest;
		found = rest && strstr(rest, key);
	}
	closedir(directory);
	return found;
}

void container_read_kubelet_logs(const char *log_root, struct arena *arena,
				 struct container_identity *identity)
{
	char name[NAME_MAX + 1];
	const char *parts[3];

	/* POD_NAMESPACE_CONTAINER-ID.log */
	if (find_log(log_root, "containers", identity->id, name, parts)) {
		size_t before_id = (size_t)(strstr(parts[2], identity->id) - parts[2]);

		take_name(arena, parts[0], SIZE_MAX, &identity->pod);
		take_name(arena, parts[1], SIZE_MAX, &identity->namespace);
		take_name(arena, parts[2], before_id ? before_id - 1 : 0, &identity->name);
	}
	/* NAMESPACE_POD_UID */
	if (find_log(log_root, "pods", identity->pod_uid, name, parts)) {
		take_name(arena, parts[0], SIZE_MAX, &identity->namespace);
		take_name(arena, parts[1], SIZE_MAX, &identity->pod);
	}
}

static void read_inside_pod(const struct process *process, struct arena *arena,
			    struct container_identity *identity)
{
	_cleanup_free_ char *hostname = NULL;
	_cleanup_close_ int fd = -1;
	char text[NAME_MAX_LENGTH + 1] = "";

	if (!identity->pod)
		error_destroy(process_getenv(process, "HOSTNAME", &hostname));
	if (hostname)
		take_name(arena, hostname, SIZE_MAX, &identity->pod);
	if (!identity->namespace)
		error_destroy(process_open_file(process, SERVICE_ACCOUNT_NAMESPACE, &fd));
	if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0)
		take_name(arena, text, SIZE_MAX, &identity->namespace);
}

static const char *entry_text(const struct process *process, const char *name, struct buffer *text)
{
	struct error *error = process_read_entry(process, name, text);
	const char *result = error ? "" : buffer_text(text);

	error_destroy(error);
	return result;
}

void container_identify(const struct process *process, struct arena *arena, struct container_identity *ret)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	*ret = (struct container_identity){ 0 };
	container_read_cgroups(entry_text(process, "cgroup", &text), arena, ret);
	container_read_mounts(entry_text(process, "mountinfo", &text), arena, ret);
	container_read_kubelet_logs("/var/log", arena, ret);
	if (ret->pod_uid)
		read_inside_pod(process, arena, ret);
}
