#include "analysis/owners.h"

#include "analysis/roots.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/text.h"
#include "base/util.h"

#include <string.h>

bool is_framework_name(const char *name)
{
	static const char *const prefixes[] = {
		"System.",     "Microsoft.",   "Internal.",   "Interop.",	"Amazon.",
		"Autofac.",    "AutoMapper.",  "Azure.",      "Castle.",	"Confluent.",
		"Dapper.",     "Datadog.",     "Google.",     "Grpc.",		"Hangfire.",
		"log4net.",    "MassTransit.", "MongoDB.",    "MySql.",		"MySqlConnector.",
		"Newtonsoft.", "NHibernate.",  "NLog.",	      "Npgsql.",	"OpenTelemetry.",
		"Oracle.",     "Polly.",       "Prometheus.", "Quartz.",	"RabbitMQ.",
		"RestSharp.",  "Sentry.",      "Serilog.",    "StackExchange.",
	};
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (*name == *prefixes[i] && text_starts_with(name, prefixes[i]))
			return true;
	return false;
}

static bool is_call_site(const char *name)
{
	return text_starts_with(name, "Microsoft.Extensions.DependencyInjection.ServiceLookup.") &&
	       text_ends_with(name, "CallSite");
}

struct error *owners_mark_singletons(const struct graph *graph, const struct types *types,
				     struct paths *paths)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	const struct heap_view view = { graph, types, .paths = paths };
	const bool *sites = view_pick_types(&view, is_call_site, &scratch);
	TRY_ALLOC(sites);
	if (!memchr(sites, true, types->type_count))
		return NULL;
	for (uint32_t object = 0; object < graph->object_count; object++) {
		uint32_t service =
			sites[graph_type(graph, object)] ? view_follow(&view, object, "Value") : NO_OBJECT;
		const struct path_group *group = service == NO_OBJECT ? NULL : paths_group_of(paths, service);
		if (group && group->count == 1)
			paths->groups[group - paths->groups].singleton = true;
	}
	return NULL;
}

void owners_append_field(struct buffer *out, const char *field)
{
	field += text_starts_with(field, "StateMachine.") ? strlen("StateMachine.") : 0;
	const char *close = field[0] == '<' ? strchr(field, '>') : NULL;
	if (!close)
		buffer_puts(out, field);
	else if (close > field + 1)
		buffer_printf(out, "%.*s%s", (int)(close - field - 1), field + 1, strchr(close, '.') ?: "");
	else
		buffer_puts(out, strstr(field, "__this") ? "this"
				 : strstr(field, "u__")	 ? "(awaited)"
							 : "(temporary)");
}

const char *owners_describe_field(const struct type *type, const char *field, struct arena *arena)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	const char *remark = type->method_label ? strrchr(type->method_label, '(') : NULL;
	if (remark && remark > type->method_label)
		buffer_printf(&text, "%.*s's local ", (int)(remark - 1 - type->method_label),
			      type->method_label);
	else
		buffer_printf(&text, "%s.", type->name);
	owners_append_field(&text, field);
	return text.failed ? NULL : arena_strdup(arena, text.data);
}

/* The later, the better a name. */
enum referrer_rank { NO_REFERRER, BY_LOCAL, BY_FIELD, BY_STATIC };

struct referrer {
	enum referrer_rank rank;
	const struct type *type; /* NULL for a static */
	const char *field;
	bool shared; /* another field is as good */
};

static void consider(struct referrer *best, struct referrer found)
{
	if (found.rank > best->rank)
		*best = found;
	else if (found.rank == best->rank)
		best->shared |= found.type != best->type || !text_equal(found.field, best->field);
}

static struct error *find_referrers(const struct heap_view *view, const struct map *wanted,
				    struct referrer *best)
{
	const struct graph *graph = view->graph;
	_cleanup_arena_ struct arena scratch = { 0 };
	bool *own = arena_new(&scratch, bool, view->types->type_count);
	uint8_t *is_wanted = arena_new(&scratch, uint8_t, graph->object_count / 8 + 1);
	TRY_ALLOC(own && is_wanted);
	for (size_t i = 0; i < view->types->type_count; i++)
		own[i] = !view->types->types[i].is_array &&
			 !is_framework_name(type_label(&view->types->types[i]));
	map_for_each(entry, wanted)
		is_wanted[entry->key / 8] |= 1 << entry->key % 8;

	for (const struct root *root = graph->roots; root < graph->roots + graph->root_count; root++) {
		const uint64_t *index = root->kind <= ROOT_THREAD_STATIC && root->name
						? map_find(wanted, root->object)
						: NULL;
		if (index && !is_framework_name(root->name))
			consider(&best[*index], (struct referrer){ BY_STATIC, .field = root->name });
	}
	for (uint32_t from = 0; from < graph->object_count; from++) {
		if (!own[graph_type(graph, from)])
			continue;
		for_each_edge(edge, graph, from) {
			uint32_t to = graph_edge_target(graph, edge);
			const char *field =
				is_wanted[to / 8] >> to % 8 & 1 ? view_edge_field(view, from, edge) : "";
			const struct type *type = view_type(view, from);
			if (*field && !strstr(field, "<>"))
				consider(&best[*map_find(wanted, to)],
					 (struct referrer){ type->method_label ? BY_LOCAL : BY_FIELD, type,
							    .field = field });
		}
	}
	return NULL;
}

struct error *owners_name(const struct heap_view *view, const uint32_t *objects, size_t count,
			  struct arena *arena, const char **ret)
{
	_cleanup_map_ struct map wanted = { 0 };
	_cleanup_arena_ struct arena scratch = { 0 };
	struct referrer *best = arena_new(&scratch, struct referrer, count);
	TRY_ALLOC(best);
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(objects[i] == NO_OBJECT || map_put(&wanted, objects[i], i));
	if (wanted.count)
		TRY(find_referrers(view, &wanted, best));

	for (size_t i = 0; i < count; i++) {
		ret[i] = NULL;
		if (objects[i] == NO_OBJECT)
			continue;
		const struct referrer *found = &best[*map_find(&wanted, objects[i])];
		const struct path_group *group = paths_group_of(view->paths, objects[i]);
		if (group && group->singleton && (found->rank < BY_FIELD || found->shared))
			TRY_ALLOC(ret[i] = arena_printf(arena, "the singleton %s",
							view_type(view, objects[i])->name));
		else if (found->rank)
			TRY_ALLOC(ret[i] = found->type
						   ? owners_describe_field(found->type, found->field, arena)
						   : arena_printf(arena, "static %s", found->field));
	}
	return NULL;
}

const char *owners_nearest_field(const struct heap_view *view, const struct path_group *group,
				 struct arena *arena)
{
	for (const struct path_group *parent; (parent = paths_parent(view->paths, group)); group = parent) {
		const struct type *type = view_group_type(view, parent);
		const char *field = view_field_into(view, group);
		if (field && !type->is_array && !text_starts_with(type->name, "System.Collections."))
			return owners_describe_field(type, field, arena);
	}
	_cleanup_buffer_ struct buffer root = { 0 };
	root_describe(&view->graph->roots[group->root], &root);
	return arena_strdup(arena, group->cut_short ? "paths too varied to group" : buffer_text(&root));
}
