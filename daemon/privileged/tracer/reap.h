/* Removing dead images. Only its parent can remove a zombie, so a sleeping thread of the target is borrowed
 * for that. */
#pragma once

#include "tracer/sleeper.h"

struct error *reap_child(const struct sleeper_terms *terms, pid_t inner_pid);
/* Finds those that earlier tracers left when they were killed. `*ret_live` says whether one has not ended. */
struct error *reap_strays(const struct sleeper_terms *terms, bool *ret_live);
