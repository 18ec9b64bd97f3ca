#include "cli/sections.h"

#include <string.h>

#include "base/text.h"

#define SETS(line, member) ((line)->setting->offset == offsetof(struct settings, target.member))

struct error *sections_load(struct settings *settings, const assignment_vector *lines)
{
	struct assignment *kept = arena_new(&settings->arena, struct assignment, lines->count);
	struct name_switch *observing = &settings->observe_only, *allowing = &settings->allow_values;

	observing->rules = arena_new(&settings->arena, struct name_rule, lines->count);
	allowing->rules = arena_new(&settings->arena, struct name_rule, lines->count);
	TRY_ALLOC(kept && observing->rules && allowing->rules);
	settings->section_lines = kept;
	vector_for_each(line, lines) {
		struct settings scratch = settings_default();

		if (!line->target)
			continue;
		TRY(assignment_apply(line, settings->config, &settings->arena, &scratch));
		kept[settings->section_line_count++] = *line;
		/* As a promise for the whole daemon, observe-only allows no exception. */
		if (SETS(line, observe_only) && !settings->target.observe_only)
			observing->rules[observing->rule_count++] =
				(struct name_rule){ line->target, scratch.target.observe_only };
		if (SETS(line, allow_values))
			allowing->rules[allowing->rule_count++] =
				(struct name_rule){ line->target, scratch.target.allow_values };
	}
	return NULL;
}

static const struct assignment *line_for(const struct settings *settings, const struct setting *setting,
					 const char *name)
{
	const struct assignment *chosen = NULL;

	for (size_t i = 0; i < settings->section_line_count; i++) {
		const struct assignment *line = &settings->section_lines[i];

		if (line->setting == setting && text_glob(line->target, name) &&
		    (!chosen || glob_is_narrower(line->target, chosen->target)))
			chosen = line;
	}
	return chosen;
}

struct error *sections_resolve(const struct settings *settings, const char *name, struct arena *arena,
			       struct target_settings *ret)
{
	struct settings scratch = { .target = settings->target };

	for (const struct setting *setting = setting_table; setting->name; setting++) {
		const struct assignment *line = line_for(settings, setting, name);

		if (line)
			TRY(assignment_apply(line, settings->config, arena, &scratch));
	}
	*ret = scratch.target;
	ret->observe_only = name_switch_get(&settings->observe_only, name, true);
	ret->allow_values = name_switch_get(&settings->allow_values, name, false);
	return NULL;
}

struct error *sections_list(const struct settings *settings, struct arena *arena,
			    const struct named_settings **ret, size_t *ret_count)
{
	struct named_settings *named = arena_new(arena, struct named_settings, settings->section_line_count);

	TRY_ALLOC(named);
	for (size_t count = 0; count < settings->section_line_count; count++) {
		const char *glob = settings->section_lines[count].target;
		size_t at = 0;

		while (at < count && !glob_is_narrower(glob, named[at].name_glob))
			at++;
		memmove(&named[at + 1], &named[at], (count - at) * sizeof(*named));
		named[at].name_glob = glob;
		TRY(sections_resolve(settings, glob, arena, &named[at].settings));
	}
	*ret = named;
	*ret_count = settings->section_line_count;
	return NULL;
}
