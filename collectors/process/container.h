/*
 * Which container and pod a process is in, from what the node itself tells. No engine or API server is asked.
 */
#pragma once

#include "base/arena.h"
#include "process/process.h"

/* Gives what it can find. Apart from the cgroup path, the clues are ones that the process could forge. */
void container_identify(const struct process *process, struct arena *arena, struct container_identity *ret);

/* Its steps. Each fills only what `identity` still lacks. */
void container_read_cgroups(const char *memberships, struct arena *arena,
			    struct container_identity *identity);
void container_read_mounts(const char *mounts, struct arena *arena, struct container_identity *identity);
/* `log_root` holds the kubelet's folders `containers` and `pods`. */
void container_read_kubelet_logs(const char *log_root, struct arena *arena,
				 struct container_identity *identity);
