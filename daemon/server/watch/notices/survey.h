/* Comparing the targets' findings and ends with what has been told of them. */
#pragma once

#include <jansson.h>

#include "watch/watch.h"

/* Brings `told`, an object, up to date, and appends a notice to `notices` for each change. */
struct error *notices_survey(struct watch *watch, int64_t now, json_t *told, json_t *notices);
