#include "model/async_method.h"

#include "base/text.h"
#include "base/unknown.h"

#include <string.h>

#define MACHINE_FIELD "StateMachine"
/* The compiler keeps the awaiter in a field "<>u__1", and clears that as the method goes on. */
#define AWAITER_FIELD "<>u__"

static uint32_t find_awaited(const struct graph *graph, const struct types *types, uint32_t machine)
{
	const struct type *type = &types->types[graph_type(graph, machine)];
	for (uint32_t edge = graph_first_edge(graph, machine); edge < graph_end_edge(graph, machine); edge++)
		if (strstr(type_field_name(type, graph_edge_slot(graph, edge)) ?: "", AWAITER_FIELD))
			return graph_edge_target(graph, edge);
	return NO_OBJECT;
}

struct async_wait async_wait_of(const struct graph *graph, const struct types *types,
				const struct counts *counts, uint32_t box)
{
	const struct type *type = &types->types[graph_type(graph, box)];
	/* The runtime zeroes the state machine of a method that has ended. Until then its builder refers to
	 * the box. */
	uint32_t machine = NO_OBJECT;
	for (uint32_t edge = graph_first_edge(graph, box);
	     machine == NO_OBJECT && edge < graph_end_edge(graph, box); edge++) {
		const char *field = type_field_name(type, graph_edge_slot(graph, edge)) ?: "";
		if (text_starts_with(field, MACHINE_FIELD))
			machine = field[strlen(MACHINE_FIELD)] ? box : graph_edge_target(graph, edge);
	}
	uint64_t await = machine == NO_OBJECT ? 0 : known_or(counts_of_object(counts, machine).count, 0);
	return (struct async_wait){ (uint32_t)await,
				    await ? find_awaited(graph, types, machine) : NO_OBJECT };
}
