#include "store/service.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

#include "base/util.h"

uint64_t lasting_hash(const char *text, uint64_t seed)
{
	return XXH64(text, strlen(text), seed);
}

uint64_t service_key(const struct target_entry *target)
{
	const char *const names[] = { target->name, target->container_name, target->pod_namespace };
	uint64_t key = target->uid;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		key = lasting_hash(names[i], key);
	return key;
}
