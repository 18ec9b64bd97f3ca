#include "heap/walk/gc_settings.h"

#include "base/unknown.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LOH_THRESHOLD = 85000, CONTAINER_PERCENT = 75 };
#define MIN_CONTAINER_LIMIT (20 * MIB)

struct sources {
	const struct heap_reader_host *host;
	const struct gc_knobs *knobs;
};

static bool from_environment(const struct heap_reader_host *host, const char *prefix, const char *name,
			     uint64_t *ret)
{
	char wanted[64], value[32];
	size_t length = (size_t)snprintf(wanted, sizeof(wanted), "%sGC%s=", prefix, name);
	for (size_t at = 0, size = 0; at < host->environment_size; at += size + 1) {
		const char *entry = host->environment + at;
		size = strnlen(entry, host->environment_size - at);
		if (size <= length || memcmp(entry, wanted, length) != 0)
			continue;
		snprintf(value, sizeof(value), "%.*s", (int)MIN(size - length, sizeof(value) - 1),
			 entry + length);
		*ret = strtoull(value, NULL, 16);
		return true;
	}
	return false;
}

/* 0 where it is not set. Variables are hexadecimal; a JSON setting is decimal unless it says otherwise. */
static uint64_t setting(const struct sources *sources, const char *name)
{
	uint64_t value = 0;
	if (from_environment(sources->host, "DOTNET_", name, &value) ||
	    from_environment(sources->host, "COMPlus_", name, &value) || !sources->knobs)
		return value;
	char key[64];
	snprintf(key, sizeof(key), "System.GC.%s", name);
	const char *text = sources->knobs->find(sources->knobs, key);
	return text ? strtoull(text, NULL, 0) : 0;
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

struct gc_settings gc_settings_derive(const struct heap_reader_host *host, const struct gc_knobs *knobs)
{
	struct sources sources = { host, knobs };
	uint64_t threshold = setting(&sources, "LOHThreshold");
	return (struct gc_settings){
		.hard_limit_bytes = host->environment && knobs ? hard_limit(&sources) : UNKNOWN,
		.loh_threshold_bytes = MAX(threshold, DEFAULT_LOH_THRESHOLD),
	};
}
