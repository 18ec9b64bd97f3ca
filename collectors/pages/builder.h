/* Builds a page map, one process at a time. Like the region pass that it rests on, it can run confined. */
#pragma once

#include "model/page_map.h"
#include "regions/source.h"

/* Enough for 256 GiB of resident memory. */
#define PAGE_MAP_MAX_LINES (4 << 20)

struct page_builder;

struct error *page_builder_create(struct page_builder **ret);
void page_builder_destroy(struct page_builder *builder);
DEFINE_CLEANUP(struct page_builder *, page_builder_destroy)

/* A process that ends meanwhile is ERROR_GONE, and leaves no trace in the map. */
struct error *page_builder_add(struct page_builder *builder, const struct regions_source *source);
struct error *page_builder_note(struct page_builder *builder, const char *note);

/* The builder owns the result. */
struct error *page_builder_finish(struct page_builder *builder, struct page_map *ret);
