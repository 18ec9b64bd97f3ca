#include "cli/holders.h"

#include "analysis/folded_path.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "cli/command.h"
#include "export/terminal.h"
#include "watch/heap_analysis.h"

struct holder {
	const char *path;
	struct type_totals held;
};

struct error *holders_find_class(struct snapshot *snapshot, const char *typed, struct arena *arena,
				 struct found_class *ret)
{
	const struct types *types;
	const struct loaded_classes *loaded;

	TRY(snapshot_section(snapshot, &types_section, &types));
	TRY(snapshot_optional_section(snapshot, &loaded_classes_section, &loaded));
	return class_lookup(types, loaded, typed, arena, ret);
}

static int most_first(const void *a, const void *b)
{
	return COMPARE(((const struct holder *)b)->held.count, ((const struct holder *)a)->held.count);
}

/* Paths that fold to the same text are one. */
static struct error *list_holders(const struct heap_view *view, const bool *members, struct arena *arena,
				  struct holder *holders, size_t *count)
{
	_cleanup_map_ struct map places = { 0 };

	for (const struct path_group *group = view->paths->groups;
	     group < view->paths->groups + view->paths->group_count; group++) {
		_cleanup_buffer_ struct buffer path = { 0 };

		if (!members[group->type])
			continue;
		TRY(path_describe_folded(view, group, &path));
		uint64_t *place = map_slot(&places, map_hash(buffer_text(&path), path.size));
		TRY_ALLOC(place);
		if (!*place) {
			TRY_ALLOC(holders[*count].path = arena_strdup(arena, buffer_text(&path)));
			*place = ++*count;
		}
		holders[*place - 1].held.count += group->count;
		holders[*place - 1].held.bytes += group->bytes;
	}
	qsort(holders, *count, sizeof(*holders), most_first);
	return NULL;
}

struct error *holders_write(struct snapshot *snapshot, const struct found_class *class, size_t limit,
			    struct buffer *out)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct heap_view view;
	size_t count = 0;

	terminal_paragraph(out, "", "%s: %s live, %s", class->name, units_count(class->live.count).text,
			   units_size(class->live.bytes).text);
	if (!class->live.count)
		return NULL;
	TRY(heap_analysis_view(snapshot, &view));
	struct holder *holders = arena_new(&arena, struct holder, view.paths->group_count);
	TRY_ALLOC(holders);
	TRY(list_holders(&view, class->members, &arena, holders, &count));
	terminal_named_row(out, CELLS("objects", "size"), "path");
	for (const struct holder *holder = holders; holder < holders + MIN(count, limit); holder++)
		terminal_named_row(
			out, CELLS(units_count(holder->held.count).text, units_size(holder->held.bytes).text),
			holder->path);
	if (count > limit)
		terminal_paragraph(out, "  ", "Paths that hold fewer: %s.", units_count(count - limit).text);
	return NULL;
}

struct error *holders_print_after_report(const struct buffer *text, const struct settings *settings)
{
	if (!settings->json && (!settings->format || settings->format == &terminal_format))
		return command_print(text);
	fputs(buffer_text(text), stderr);
	return NULL;
}
