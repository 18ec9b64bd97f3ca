/* Which imported target a file belongs under. docs/dumps.md has the rule. */
#pragma once

#include "store/catalogue.h"
#include "store/snapshot.h"

/* Gives an entry with no id if the draft needs a target of its own. */
struct error *import_target_find(struct store *store, struct snapshot *draft, struct target_entry *ret);
