/* What `snapshot --json` and `diff --json` print: all that the text report says, with no daemon to ask. */
#pragma once

#include <jansson.h>

#include "store/snapshot.h"

/* The API's summary, with `findings`, `account` and `types`. `baseline` may be NULL. */
struct error *report_json(struct snapshot *snapshot, struct snapshot *baseline, json_t **ret);
