/* Whose an object is, in the words of the application's source. */
#pragma once

#include "analysis/heap_view.h"

struct buffer;

/* Whether a name belongs to .NET, or to a well-known library, whose fields the user cannot edit. */
bool is_framework_name(const char *name);

/* Flags each group whose one object a service provider keeps as a singleton. */
struct error *owners_mark_singletons(const struct graph *graph, const struct types *types,
				     struct paths *paths);

/* A field as its author wrote it: "items" for the "StateMachine.<items>5__2" of an async method, and "this".
 */
void owners_append_field(struct buffer *out, const char *field);

/* "Shop.Cart.lines", or for what the compiler made, "Shop.Cart.Add's local lines". NULL when memory runs out.
 */
const char *owners_describe_field(const struct type *type, const char *field, struct arena *arena);

/*
 * For each object, the application's field or static that refers straight to it, whichever path is the
 * shortest. A singleton that several fields share is named as that. NULL where there is no such name, and for
 * NO_OBJECT.
 */
struct error *owners_name(const struct heap_view *view, const uint32_t *objects, size_t count,
			  struct arena *arena, const char **ret);

/* The nearest field above a group that is not a collection's own, else its root. NULL when memory runs out.
 */
const char *owners_nearest_field(const struct heap_view *view, const struct path_group *group,
				 struct arena *arena);
