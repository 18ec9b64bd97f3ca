#include "support/test.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/util.h"
#include "store/cache.h"
#include "store/fixed_text.h"

static atomic_int loads, alive;
static sem_t loading, may_finish;
static struct cache *cache;

static void destroy(void *data)
{
	alive--;
	free(data);
}

static struct error *load(void *context, struct cache_value *ret)
{
	(void)context;
	loads++;
	alive++;
	*ret = (struct cache_value){ malloc(1), MIB, destroy };
	return NULL;
}

static struct error *load_slowly(void *context, struct cache_value *ret)
{
	sem_post(&loading);
	sem_wait(&may_finish);
	return load(context, ret);
}

static struct error *fail_to_load(void *context, struct cache_value *ret)
{
	(void)context, (void)ret;
	return error_new(ERROR_CORRUPT, "damaged");
}

static struct cache_entry *get(const char *snapshot, const char *baseline, cache_loader *loader)
{
	struct cache_key key = { 0 };
	TEXT_SET(key.snapshot, snapshot);
	TEXT_SET(key.baseline, baseline);
	struct cache_entry *entry = NULL;
	error_destroy(cache_get(cache, &key, loader, NULL, &entry));
	return entry;
}

static bool touch(const char *snapshot, cache_loader *loader)
{
	struct cache_entry *entry = get(snapshot, "", loader);
	if (entry)
		cache_release(cache, entry);
	return entry != NULL;
}

static int set_up(void **state)
{
	(void)state;
	loads = 0;
	assert_ok(cache_create(3 * MIB + 4 * KIB, &cache));
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	cache_destroy(cache);
	return alive;
}

static void drops_the_least_recently_used_but_never_a_held_one(void **state)
{
	(void)state;
	struct cache_entry *held = get("held", "", load);
	touch("a", load);
	touch("b", load);
	touch("a", load);
	touch("c", load);
	assert_int_equal(loads, 4);
	assert_true(touch("a", NULL) && touch("c", NULL) && !touch("b", NULL));

	cache_expire(cache, 1e9);
	assert_int_equal(alive, 3);
	cache_expire(cache, 0);
	assert_int_equal(alive, 1);
	cache_release(cache, held);
	cache_expire(cache, 0);
	assert_int_equal(cache_bytes(cache), 0);
}

static void forgets_a_snapshot_once_it_is_released(void **state)
{
	(void)state;
	struct cache_entry *held = get("b", "a", load);
	touch("a", load);
	touch("b", load);
	cache_forget(cache, "a");
	assert_int_equal(alive, 2);
	assert_null(get("b", "a", NULL));
	cache_release(cache, held);
	assert_int_equal(alive, 1);
	assert_false(touch("a", fail_to_load));
	assert_true(touch("a", load));
}

static void *want_slow(void *unused)
{
	touch("slow", load_slowly);
	return unused;
}

static void a_load_runs_once_and_holds_up_no_other(void **state)
{
	(void)state;
	pthread_t threads[4];
	sem_init(&loading, 0, 0);
	sem_init(&may_finish, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_create(&threads[i], NULL, want_slow, NULL);
	sem_wait(&loading);
	assert_true(touch("quick", load));
	assert_false(touch("slow", NULL));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		sem_post(&may_finish);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(loads, 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(drops_the_least_recently_used_but_never_a_held_one),
		TEST(forgets_a_snapshot_once_it_is_released),
		TEST(a_load_runs_once_and_holds_up_no_other),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
