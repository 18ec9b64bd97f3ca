#include "diagnostics/event_queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

void event_queue_deinit(struct event_queue *queue)
{
	for (size_t i = 0; i < queue->heap.count; i++)
		free(queue->heap.items[i].event);
	vector_deinit(&queue->heap);
	free(queue->taken);
}

static bool precedes(const struct queued_event *a, const struct queued_event *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->order < b->order;
}

static size_t copy_size(const struct nettrace_event *event)
{
	return sizeof(*event) + event->frame_count * sizeof(uint64_t) + event->payload_size;
}

struct error *event_queue_add(struct event_queue *queue, const struct nettrace_event *event)
{
	_cleanup_free_ struct nettrace_event *copy = malloc(copy_size(event));
	if (!copy)
		return error_no_memory();
	uint64_t *frames = (uint64_t *)(copy + 1);
	*copy = *event;
	copy->frames = frames;
	copy->payload = (uint8_t *)(frames + event->frame_count);
	if (event->frame_count)
		memcpy(frames, event->frames, event->frame_count * sizeof(*frames));
	memcpy(frames + event->frame_count, event->payload, event->payload_size);

	struct queued_event entry = { event->time_ns, queue->added++, copy };
	TRY_ALLOC(vector_push(&queue->heap, entry));
	queue->bytes += copy_size(TAKE_PTR(copy));
	struct queued_event *heap = queue->heap.items;
	size_t at = queue->heap.count - 1;
	for (; at && precedes(&entry, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = entry;
	return NULL;
}

const struct nettrace_event *event_queue_take(struct event_queue *queue, uint64_t until_ns)
{
	struct queued_event *heap = queue->heap.items;
	if (!queue->heap.count || heap[0].time_ns > until_ns)
		return NULL;
	free(queue->taken);
	queue->taken = heap[0].event;
	queue->bytes -= copy_size(queue->taken);

	size_t count = --queue->heap.count;
	struct queued_event last = heap[count];
	size_t at = 0;
	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return queue->taken;
}
