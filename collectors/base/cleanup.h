/* Scope guards. Initialise a guarded variable where it is declared. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define _cleanup_(function) __attribute__((cleanup(function)))

/* Defines `destroy##p`, for `_cleanup_(destroy##p) type variable = NULL;`. */
#define DEFINE_CLEANUP(type, destroy)                                                                        \
	static inline void destroy##p(__typeof__(type) *guarded)                                             \
	{                                                                                                    \
		if (*guarded)                                                                                \
			destroy(*guarded);                                                                   \
	}

DEFINE_CLEANUP(DIR *, closedir)
DEFINE_CLEANUP(pthread_mutex_t *, pthread_mutex_unlock)

static inline void freep(void *guarded)
{
	free(*(void **)guarded);
}

/* Closes an open descriptor and leaves -1, keeping errno. */
static inline void closep(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

#define _cleanup_free_ _cleanup_(freep)
#define _cleanup_close_ _cleanup_(closep)
#define _cleanup_closedir_ _cleanup_(closedirp)

/* Hand ownership over: give the value, and leave nothing for the guard. */
#define TAKE(variable, empty)                                                                                \
	({                                                                                                   \
		__typeof__(variable) taken = (variable);                                                     \
		(variable) = empty;                                                                          \
		taken;                                                                                       \
	})
#define TAKE_PTR(variable) TAKE(variable, NULL)
#define TAKE_FD(variable) TAKE(variable, -1)

static inline pthread_mutex_t *mutex_locked(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

/* Holds a mutex until the end of the scope. */
#define LOCK_SCOPE(mutex)                                                                                    \
	_cleanup_(pthread_mutex_unlockp) __attribute__((unused)) pthread_mutex_t *scope_lock =               \
		mutex_locked(mutex)
