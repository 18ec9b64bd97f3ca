#include "heap/walk/heap_model.h"

#include "model/snapshot_file.h"

void heap_model_init(struct heap_model *model)
{
	*model = (struct heap_model){ 0 };
	record_init_unknown(heap_section.record, &model->heap);
}

void heap_model_deinit(struct heap_model *model)
{
	arena_deinit(&model->arena);
	vector_deinit(&model->roots);
	vector_deinit(&model->finalizable);
}

/* Whole blocks, which the compiler does many at a time. */
void heap_model_keep_states(struct heap_model *model, uint8_t bits)
{
	uint8_t *block = model->graph.states;
	for (const uint8_t *end = block + model->graph.object_count; block < end; block += PACKED_BLOCK)
		for (size_t i = 0; i < PACKED_BLOCK; i++)
			block[i] &= bits;
}

struct error *heap_model_write(const struct heap_model *model, struct snapshot_writer *writer)
{
	TRY(snapshot_writer_add(writer, &heap_section, &model->heap));
	TRY(snapshot_writer_add(writer, &types_section, &model->types));
	if (!model->graph.places_unknown) {
		TRY(snapshot_writer_add(writer, &loh_fragments_section, &model->fragments));
		TRY(snapshot_writer_add(writer, &assemblies_section, &model->assemblies));
	}
	TRY(model->counts.objects ? snapshot_writer_add(writer, &counts_section, &model->counts) : NULL);
	TRY(model->loaded_classes.name_count
		    ? snapshot_writer_add(writer, &loaded_classes_section, &model->loaded_classes)
		    : NULL);
	TRY(model->threads.threads ? snapshot_writer_add(writer, &threads_section, &model->threads) : NULL);
	return snapshot_writer_add(writer, &graph_section, &model->graph);
}
