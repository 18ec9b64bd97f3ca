#include <string.h>

#include "api/resources/targets.h"
#include "api/value.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/start_warden.h"
#include "warden_client/processes.h"

enum { PID, NAME, RUNTIME, USER, RESIDENT, CONTAINER, HEAP, FORCE_GC, RECORD, COLUMNS };

typedef const char *row[COLUMNS];

static const row headings = { "PID",	   "NAME", "RUNTIME",  "USER",	"RESIDENT",
			      "CONTAINER", "HEAP", "FORCE GC", "RECORD" };

static bool can(const struct process_description *process, const char *name)
{
	for (size_t i = 0; i < process->capability_count; i++)
		if (!strcmp(process->capabilities[i].name, name))
			return process->capabilities[i].available;
	return false;
}

static const char *printable(const char *text, struct arena *arena)
{
	_cleanup_buffer_ struct buffer clean = { 0 };

	text_append_printable(&clean, text ?: "-");
	return arena_strdup(arena, buffer_text(&clean)) ?: "?";
}

static const char *container_label(const struct container_identity *container, struct arena *arena)
{
	if (container->pod && container->namespace)
		return arena_printf(arena, "%s/%s", container->namespace, container->pod);
	return container->pod ?: container->id ? arena_strndup(arena, container->id, 12) : NULL;
}

static void fill_row(const struct process_description *process, struct arena *arena, row cells)
{
	cells[PID] = printable(arena_printf(arena, "%u", process->id.pid), arena);
	cells[NAME] = printable(process->name, arena);
	cells[RUNTIME] = printable(process->runtime_version, arena);
	cells[USER] = printable(process->user ?: arena_printf(arena, "%u", process->uid), arena);
	cells[RESIDENT] = printable(units_size(process->resident_bytes).text, arena);
	cells[CONTAINER] = printable(container_label(&process->container, arena), arena);
	cells[HEAP] = can(process, "heap_precopy")  ? "precopy"
		      : can(process, "heap_fork")   ? "fork"
		      : can(process, "heap_copy")   ? "copy"
		      : can(process, "heap_events") ? "events"
						    : "no";
	cells[FORCE_GC] = can(process, "force_gc") ? "yes" : "no";
	cells[RECORD] = can(process, "recordings") ? "yes" : "no";
}

static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void write_rows(row *rows, size_t count, struct buffer *out)
{
	int widths[COLUMNS] = { 0 };

	for (size_t i = 0; i < count; i++)
		for (int column = 0; column < COLUMNS; column++)
			widths[column] = MAX(widths[column], width_of(rows[i][column]));
	for (size_t i = 0; i < count; i++) {
		for (int column = 0; column < COLUMNS - 1; column++) {
			int padding = widths[column] - width_of(rows[i][column]);
			int before = column == PID || column == RESIDENT ? padding : 0;

			buffer_printf(out, "%*s%s%*s  ", before, "", rows[i][column], padding - before, "");
		}
		buffer_printf(out, "%s\n", rows[i][COLUMNS - 1]);
	}
}

/* One note for each reason, with the capabilities that it stands in the way of. */
static void write_notes(const struct process_description *process, struct arena *arena, struct buffer *out)
{
	const struct capability *all = process->capabilities, *end = all + process->capability_count;

	for (const struct capability *capability = all; capability < end; capability++) {
		const struct capability *same = all;

		while (!text_equal(same->reason, capability->reason))
			same++;
		if (capability->available || same != capability)
			continue;
		buffer_printf(out, "\n%u lacks %s", process->id.pid, capability->name);
		while (++same < end)
			if (text_equal(same->reason, capability->reason))
				buffer_printf(out, ", %s", same->name);
		buffer_printf(out, ":\n  %s\n  %s\n", printable(capability->reason, arena),
			      printable(capability->remedy, arena));
	}
}

static struct error *print_table(const struct process_list *list, struct arena *arena)
{
	_cleanup_buffer_ struct buffer out = { 0 };
	row *rows = arena_new(arena, row, list->count + 1);

	TRY_ALLOC(rows);
	memcpy(rows[0], headings, sizeof(headings));
	for (size_t i = 0; i < list->count; i++)
		fill_row(&list->items[i], arena, rows[i + 1]);
	write_rows(rows, list->count + 1, &out);
	for (size_t i = 0; i < list->count; i++)
		write_notes(&list->items[i], arena, &out);
	TRY(command_print(&out));
	if (!list->count)
		fputs("No .NET process is running here.\n", stderr);
	return NULL;
}

static json_t *process_json(const struct process_description *process)
{
	json_t *capabilities = json_array();

	for (size_t i = 0; i < process->capability_count; i++) {
		const struct capability *capability = &process->capabilities[i];

		value_append(&capabilities,
			     json_pack("{ss sb so so}", "name", capability->name, "available",
				       capability->available, "reason", value_text(capability->reason),
				       "remedy", value_text(capability->remedy)));
	}
	return json_pack("{so so so so so so so so sb so}", "pid", value_number(process->id.pid), "name",
			 value_text(process->name), "command", value_text(process->executable), "user",
			 value_text(process->user), "runtime", value_runtime(true, process->runtime_version),
			 "container", value_container(&process->container), "started_at",
			 value_time(process->started_at_ms), "resident_bytes",
			 value_number(process->resident_bytes), "ignored", process->ignored, "capabilities",
			 capabilities);
}

static struct error *list_processes(const struct settings *settings, char **operands, int *status)
{
	_cleanup_(warden_destroyp) struct warden *warden = NULL;
	_cleanup_arena_ struct arena arena = { 0 };
	struct process_list list;

	(void)operands, (void)status;
	struct warden_options options = { .server_user = { geteuid(), getegid() },
					  .dac = dac_places_of(settings) };
	TRY(warden_start(&options, &warden));
	TRY(warden_list_processes(warden,
				  &(struct process_query){ .with_capabilities = true, .with_denied = true },
				  &arena, &list));
	if (!settings->json)
		return print_table(&list, &arena);

	json_auto_t *items = json_array();
	for (size_t i = 0; i < list.count; i++)
		value_append(&items, process_json(&list.items[i]));
	return command_print_json(items);
}

static const struct command ps_command = {
	.name = "ps",
	.rank = 3,
	.operands = "",
	.groups = FOR_PS,
	.summary = "list .NET processes, and what would work on each",
	.description = "Lists the .NET processes on this host, with the best way to capture each one's heap, "
		       "and the "
		       "reason and the remedy for whatever would not work. It stops none of them.",
	.examples = "  sudo heapwatch ps\n"
		    "  sudo heapwatch ps --json | jq '.[].pid'\n",
	.run = list_processes,
};
REGISTER(commands, ps_command);
