/* The line of source that the allocations recording blames. */
#include "analysis/findings/rule.h"

#include "base/map.h"
#include "base/text.h"

#include "base/buffer.h"
#include <ctype.h>
#include <string.h>

/* `by_site` has bytes. The frame that has most, among those of one function that have a line, or among all.
 */
static const struct allocation_frame *heaviest_frame(struct examination *exam, const uint64_t *by_site,
						     const struct allocation_frame *with_line_in)
{
	const struct allocations *allocations = exam->input->allocations;
	const struct allocation_frame *heaviest = NULL;
	_cleanup_map_ struct map weights = { 0 };
	uint64_t most = 0;
	for (size_t i = 0; i < allocations->site_count; i++) {
		const struct allocation_frame *frame =
			by_site[i] ? allocations_own_frame(allocations, allocations->sites[i].stack) : NULL;
		if (!frame || (with_line_in && (frame->function != with_line_in->function || !frame->line ||
						!frame->source_file)))
			continue;
		uint64_t *weight = map_slot(&weights, with_line_in ? frame->line : frame->function);
		exam->failed |= !weight;
		if (weight && (*weight += by_site[i]) > most) {
			most = *weight;
			heaviest = frame;
		}
	}
	return heaviest;
}

static const char *link_to(struct examination *exam, const char *level, const char *name, bool live)
{
	_cleanup_buffer_ struct buffer link = { 0 };
	buffer_printf(&link, "allocations?level=%s%s&filter=*", level, live ? "&live=true" : "");
	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		buffer_printf(&link, isalnum(*at) || strchr(".:_-", *at) ? "%c" : "%%%02X", *at);
	return phrase(exam, "%s", buffer_text(&link));
}

static struct allocating_line heaviest_line(struct examination *exam, const uint64_t *by_site, bool live)
{
	const struct allocation_frame *any = heaviest_frame(exam, by_site, NULL);
	const struct allocation_frame *exact = any ? heaviest_frame(exam, by_site, any) : NULL;
	if (!any)
		return (struct allocating_line){ 0 };
	const char *name = exact ? phrase(exam, "%s:%u", text_base_name(exact->source_file), exact->line)
				 : exam->input->allocations->functions[any->function].name;
	return (struct allocating_line){ name, link_to(exam, exact ? "line" : "function", name, live) };
}

/* NULL if there is no recording. */
static uint64_t *new_weights(struct examination *exam, struct arena *scratch)
{
	const struct allocations *allocations = exam->input->allocations;
	uint64_t *by_site = allocations ? arena_new(scratch, uint64_t, allocations->site_count) : NULL;
	exam->failed |= allocations && !by_site;
	return by_site;
}

struct allocating_line line_of_group(struct examination *exam, const struct path_group *group)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	uint64_t *by_site = new_weights(exam, &scratch);
	if (!by_site)
		return (struct allocating_line){ 0 };
	const struct allocations *allocations = exam->input->allocations;
	for (size_t i = 0; i < allocations->object_count; i++) {
		const struct allocation_object *recorded = &allocations->objects[i];
		if (recorded->object < exam->input->graph->object_count &&
		    lies_beneath(exam, paths_group_of(exam->input->paths, recorded->object), group))
			by_site[recorded->site] += recorded->weight_bytes;
	}
	return heaviest_line(exam, by_site, true);
}

struct allocating_line line_of_most_allocation(struct examination *exam, uint64_t least_object_bytes)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	uint64_t *by_site = new_weights(exam, &scratch);
	if (!by_site)
		return (struct allocating_line){ 0 };
	for (size_t i = 0; i < exam->input->allocations->site_count; i++) {
		struct allocation_amount amount = exam->input->allocations->sites[i].amount;
		by_site[i] =
			(double)amount.bytes >= amount.count * (double)least_object_bytes ? amount.bytes : 0;
	}
	return heaviest_line(exam, by_site, false);
}
