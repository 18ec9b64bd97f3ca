/* Methods under the names that their authors gave them. */
#pragma once

#include "base/buffer.h"

/*
 * Appends a method's name as its author wrote it, from the runtime's names for its type and for itself:
 *
 *	Shop.Cart+<AddAsync>d__3, MoveNext       Shop.Cart.AddAsync
 *	Shop.Cart+<>c, <Add>b__3_0               Shop.Cart.Add (lambda)
 *	Shop.Cart, <Add>g__Check|3_0             Shop.Cart.Add.Check
 *	Shop.Pool`1[System.__Canon], .ctor       Shop.Pool<T>.Pool
 */
void method_name_append(struct buffer *out, const char *type, const char *method);

/* The same for a type that is named as in C#: "Shop.Cart.<AddAsync>d__3", MoveNext. */
void method_name_append_csharp(struct buffer *out, const char *type, const char *method);

/*
 * If a type is an async method's state machine or the runtime's box around one, appends that method's name.
 * Iterators' state machines count too.
 */
bool method_name_of_state_machine(struct buffer *out, const char *type);

/* Whether this is the runtime's box around a state machine, which is also its task. */
bool is_state_machine_box(const char *type);
