/* What many strings begin with. A prefix ends at punctuation or a space. */
#pragma once

#include "analysis/values/tally.h"

/* Fills in the tally's prefixes, and sorts its rows by their text. */
struct error *prefixes_find(struct tally *tally, struct arena *arena);
