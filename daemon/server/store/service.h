/*
 * A service is what stays the same across the restarts and the replicas of a program: its name, its user,
 * and the names of its container and namespace. A container's id and a pod's name change with each deploy.
 */
#pragma once

#include "store/catalogue.h"

/* Equal for the targets of one service. It is stored, so its formula must not change. */
uint64_t service_key(const struct target_entry *target);

/* The same in every release, so it may be stored. */
uint64_t lasting_hash(const char *text, uint64_t seed);
