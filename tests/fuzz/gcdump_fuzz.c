/* A .gcdump, as far as the graph that is made of it. Keep its seeds small: a real one takes 25 ms a run. */
#include "heap/dumps/gcdump_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct heap_model model;
	struct gcdump_facts facts;
	heap_model_init(&model);
	_cleanup_error_ struct error *error = gcdump_read(data, size, &model, &facts);
	if (!error && graph_section.validate(&model.graph))
		abort();
	heap_model_deinit(&model);
	return 0;
}
