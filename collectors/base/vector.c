#include "base/vector.h"

#include "base/util.h"

#include <string.h>

typedef VECTOR(char) any_vector;

void vector_deinit(void *vector)
{
	any_vector any;
	memcpy(&any, vector, sizeof(any));
	free(any.items);
	memset(vector, 0, sizeof(any));
}

bool vector_grow(void *vector, size_t wanted, size_t item_size)
{
	any_vector any;
	memcpy(&any, vector, sizeof(any));
	any.capacity = MAX(wanted, any.capacity + any.capacity / 2 + 8);
	any.items = reallocarray(any.items, any.capacity, item_size);
	if (!any.items)
		return false;
	memcpy(vector, &any, sizeof(any));
	return true;
}
