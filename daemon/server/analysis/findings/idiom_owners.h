/* The ways in which the rows of idioms.c find their owners. */
#pragma once

#include "analysis/findings/rule.h"

/* Gives the owner's name, or NULL if the idiom does not apply after all. `step` is the one that matched.
 */
typedef const char *owner_finder(struct examination *exam, const struct growth *growth,
				 const struct path_group *step);

owner_finder field_above, field_of, async_method_above, if_chained, if_many, if_continuations_multiply,
	if_scope_lasts, if_slots_multiply, if_entry_swells, if_waiters_multiply, if_in_one_context,
	if_own_field, thread_local_field, if_rooted_by_handle, if_interned, if_dependent, if_one, if_above,
	if_linked, if_linked_in_field, context_of_tracker, if_disposables_multiply, if_awaits_itself,
	if_wrapping, if_work_multiplies;

/* See owners_name(). */
const char *name_of_object(struct examination *exam, uint32_t object);

/* How full a bounded holder is. The capacity is UNKNOWN if it has no bound. */
struct fill cache_fill(const struct heap_view *view, uint32_t cache);
struct fill channel_fill(const struct heap_view *view, uint32_t channel);
