/* How full a collection or an array is. */
#pragma once

#include "analysis/heap_view.h"

enum collection_kind {
	NO_COLLECTION,
	COLLECTION_COUNTED, /* the capture has read its count */
	COLLECTION_ARRAY,   /* of references, whose count is of those that are not null */
	COLLECTION_CONCURRENT_DICTIONARY,
	COLLECTION_CONCURRENT_QUEUE,
};

enum collection_kind collection_kind_of(const struct types *types, uint32_t type);

/* Of a live object, whose type is of this kind. Either figure may be UNKNOWN. */
struct fill collection_fill(const struct heap_view *view, enum collection_kind kind, uint32_t object);
