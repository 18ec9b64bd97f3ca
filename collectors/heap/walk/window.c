#include "heap/walk/window.h"

#include "base/util.h"

void window_move(struct window *window, uint64_t address, size_t size)
{
	const struct memory_reader *memory = window->memory;
	/* After a leap over a large array, another is likely: read little, and more as the walk goes on. */
	bool leapt = address - window->start > window->size + 4 * (uint64_t)WINDOW_MAX_SPAN;
	size_t wanted = leapt ? WINDOW_MAX_SPAN : MIN(4 * window->size + WINDOW_MAX_SPAN, WINDOW_BYTES);
	wanted = MAX(size, MIN(wanted, subtract_or_zero(window->limit, address)));

	size_t viewed = 0;
	window->start = address;
	window->bytes = memory->view ? memory->view(memory, address, &viewed) : NULL;
	window->size = viewed;
	if (window->bytes && viewed >= size)
		return;
	/* The span lies across two views, and the next begins in the second. */
	wanted = window->bytes ? size : wanted;
	window->bytes = window->buffer;
	window->size = wanted;
	if (window->failed_at || memory->read(memory, address, window->buffer, wanted) != wanted) {
		window->failed_at = window->failed_at ?: address;
		memset(window->buffer, 0, wanted);
	}
}
