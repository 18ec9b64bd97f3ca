#include "heap/walk/gc_settings.h"

#include "base/unknown.h"
#include "base/util.h"
#include "model/capture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LOH_THRESHOLD = 85000, CONTAINER_PERCENT = 75, VALUE_SIZE = 256 };
#define MIN_CONTAINER_LIMIT (20 * MIB)

struct sources {
	const struct heap_reader_host *host;
	const struct gc_knobs *knobs;
	bool refreshed; /* as GC.RefreshMemoryLimit would see them */
};

/* Gives what follows the equals sign. */
static bool find_variable(const struct heap_reader_host *host, const char *prefix, const char *name,
			  char ret[VALUE_SIZE])
{
	char wanted[64];
	size_t length = (size_t)snprintf(wanted, sizeof(wanted), "%s%s=", prefix, name);
	for (size_t at = 0, size = 0; at < host->environment_size; at += size + 1) {
		const char *entry = host->environment + at;
		size = strnlen(entry, host->environment_size - at);
		if (size <= length || memcmp(entry, wanted, length) != 0)
			continue;
		snprintf(ret, VALUE_SIZE, "%.*s", (int)MIN(size - length, VALUE_SIZE - 1), entry + length);
		return true;
	}
	return false;
}

/* Variables are hexadecimal; a JSON setting is decimal unless it says otherwise. */
static uint64_t setting_or(const struct sources *sources, const char *name, uint64_t unset)
{
	char key[64], value[VALUE_SIZE];
	snprintf(key, sizeof(key), "GC%s", name);
	uint64_t refreshed = sources->refreshed ? sources->knobs->find_refreshed(sources->knobs, key) : 0;
	if (refreshed)
		return refreshed;
	if (find_variable(sources->host, "DOTNET_", key, value) ||
	    find_variable(sources->host, "COMPlus_", key, value))
		return strtoull(value, NULL, 16);
	snprintf(key, sizeof(key), "System.GC.%s", name);
	const char *text = sources->knobs ? sources->knobs->find(sources->knobs, key) : NULL;
	return text ? strtoull(text, NULL, 0) : unset;
}

static uint64_t setting(const struct sources *sources, const char *name)
{
	return setting_or(sources, name, 0);
}

static uint64_t hard_limit(const struct sources *sources)
{
	uint64_t container = known_or(sources->host->container_limit_bytes, 0);
	uint64_t host_total = known_or(sources->host->host_total_bytes, 0);
	uint64_t restricted = setting(sources, "TotalPhysicalMemory")
				      ?: !host_total || container < host_total ? container
									       : 0;
	uint64_t physical = restricted ?: host_total;

	uint64_t bytes = setting(sources, "HeapHardLimitSOH") + setting(sources, "HeapHardLimitLOH") +
			 setting(sources, "HeapHardLimitPOH");
	uint64_t percent = setting(sources, "HeapHardLimitSOHPercent") +
			   setting(sources, "HeapHardLimitLOHPercent") +
			   setting(sources, "HeapHardLimitPOHPercent");
	if (!bytes && !percent) {
		bytes = setting(sources, "HeapHardLimit");
		percent = setting(sources, "HeapHardLimitPercent");
	}
	if (bytes)
		return bytes;
	if (percent && percent < 100)
		return physical ? physical * percent / 100 : UNKNOWN;
	return restricted ? MAX(restricted * CONTAINER_PERCENT / 100, MIN_CONTAINER_LIMIT) : UNKNOWN;
}

/*
 * A program can have its GC read the limits again, and a container can be resized without that. So a limit
 * counts only if the runtime's variables hold it. A GC that is a library of its own keeps them elsewhere.
 */
static uint64_t limit_in_use(const struct heap_reader_host *host, const struct gc_knobs *knobs)
{
	char name[VALUE_SIZE];
	uint64_t at_start = hard_limit(&(struct sources){ host, knobs, false });
	if (!knobs->is_in_use)
		return at_start;
	uint64_t refreshed = hard_limit(&(struct sources){ host, knobs, true });
	if (find_variable(host, "DOTNET_", "GCName", name) ||
	    find_variable(host, "COMPlus_", "GCName", name) || knobs->find(knobs, "System.GC.Name") ||
	    knobs->is_in_use(knobs, refreshed))
		return refreshed;
	return knobs->is_in_use(knobs, at_start) ? at_start : UNKNOWN;
}

static uint32_t find_tuning(const struct sources *sources)
{
	char value[VALUE_SIZE], tunables[VALUE_SIZE] = "";
	find_variable(sources->host, "GLIBC_", "TUNABLES", tunables);
	uint32_t tuning = 0;
	if (setting(sources, "ConserveMemory"))
		tuning |= TUNED_CONSERVE_MEMORY;
	if (setting(sources, "gen0size") || setting(sources, "Gen0Size"))
		tuning |= TUNED_GEN0_SIZE;
	if (setting_or(sources, "DynamicAdaptationMode", sources->host->runtime_major >= 9))
		tuning |= TUNED_DYNAMIC_ADAPTATION;
	if (find_variable(sources->host, "MALLOC_", "ARENA_MAX", value) || strstr(tunables, "arena_max"))
		tuning |= TUNED_MALLOC_ARENAS;
	if (find_variable(sources->host, "MALLOC_", "TRIM_THRESHOLD_", value) ||
	    strstr(tunables, "trim_threshold"))
		tuning |= TUNED_MALLOC_TRIM;
	return tuning;
}

struct gc_settings gc_settings_derive(const struct heap_reader_host *host, const struct gc_knobs *knobs)
{
	struct sources sources = { host, knobs, false };
	uint64_t threshold = setting(&sources, "LOHThreshold");
	return (struct gc_settings){
		.hard_limit_bytes = host->environment && knobs ? limit_in_use(host, knobs) : UNKNOWN,
		.loh_threshold_bytes = MAX(threshold, DEFAULT_LOH_THRESHOLD),
		.tuning = find_tuning(&sources),
	};
}
