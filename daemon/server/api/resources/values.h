/* What the resources that show values share. */
#pragma once

#include "analysis/values/value.h"
#include "api/request.h"
#include "store/values.h"

/* Of the request's snapshot. The view is valid until `*ret_kept` is released. */
struct error *request_values(struct request *request, struct kept_values **ret_kept, struct value_view *ret);

/* What the route's {object} names, if its values were kept. */
struct error *request_kept_object(struct request *request, const struct value_view *view, uint32_t *ret);
