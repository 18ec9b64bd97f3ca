/* What every kind of child process of ours needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* In a child: closes every descriptor above 2 but those in `keep`. */
void child_close_descriptors(const int *keep, size_t count);

/* In a child: arranges for SIGKILL when the parent ends, and exits at once if it has. */
void child_die_with(pid_t parent);

/* In a child: unblocks every signal, and gives each its default action. */
void child_reset_signals(void);

/* Returns false if the child has not ended in time. A negative timeout waits for ever. */
bool child_wait(pid_t pid, int timeout_ms, int *status);

/* Kills and reaps it. One that the kernel holds in uninterruptible sleep is abandoned after a while. */
void child_kill(pid_t pid, int *status);

/* Such as "exited with status 3" or "was killed by SIGSEGV". Gives `text`. */
const char *child_describe_status(int status, char text[64]);
