/* A precopy and a fork of the same pause hold the same bytes, whatever the target did between the rounds. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "heap/page_cache.h"
#include "support/test.h"
#include "support/tracer_rig.h"
#include "tracer/deadline.h"
#include "tracer/image.h"
#include "tracer/precopy.h"
#include "tracer/reap.h"

enum { PAGE = 4096, SIGNAL_FRAMES_BYTES = 2 * PAGE };

struct twins {
	struct process process;
	struct process_identity identity;
	struct injector injector;
	struct freeze freeze;
	struct copy copy;
	struct precopy precopy;
	struct image image;
};

static void take_both(struct twins *twins, const struct sleeper_terms *terms, uint64_t *random,
		      unsigned longest_gap_ms)
{
	uint64_t bytes;
	assert_ok(precopy_begin(&twins->precopy, terms, &twins->copy));
	assert_ok(copy_init(&twins->copy, GIB));
	assert_ok(freeze_survey(&twins->freeze));
	for (uint64_t rounds = 1 + test_random_below(random, 4); rounds; rounds--) {
		assert_ok(precopy_round(&twins->precopy, &bytes));
		clock_sleep_ms((double)test_random_below(random, longest_gap_ms));
	}
	deadline_arm(RIG_BUDGET_NS, RIG_BUDGET_NS);
	assert_ok(freeze_stop(&twins->freeze));
	assert_ok(precopy_last_round(&twins->precopy, twins->freeze.threads.items[0].tid));
	assert_ok(image_clone(&twins->image, &twins->injector, &twins->freeze));
}

/* The clone was made through frames below a stack pointer, and the kernel notes the processor at a thread's
 * pointer. */
static bool is_changed_by_cloning(const struct twins *twins, uint64_t address)
{
	for (size_t i = 0; i < twins->freeze.states.count; i++) {
		const struct thread_state *thread = &twins->freeze.states.items[i];
		if (thread->sp - address - 1 < SIGNAL_FRAMES_BYTES || address - thread->tls < PAGE)
			return true;
	}
	return false;
}

/* Gives the pages that it compared. Those that the copy leaves out are read from the target, which is still
 * stopped. */
static size_t compare(const struct twins *twins)
{
	char path[32];
	size_t pages = 0;
	_cleanup_vector_ extent_list extents = { 0 };
	_cleanup_maps_ struct maps maps = { 0 };
	_cleanup_(layered_memory_close) struct layered_memory copy = layered_memory_empty();
	_cleanup_close_ int live = -1, frozen = -1;
	snprintf(path, sizeof(path), "/proc/%d/mem", twins->image.child.tid);
	frozen = open(path, O_RDONLY | O_CLOEXEC);
	struct memory_file image = memory_file(frozen);
	assert_ok(process_open_entry(&twins->process, "mem", O_RDONLY, &live));
	assert_ok(precopy_list(&twins->precopy, &extents));
	assert_ok(layered_memory_push(&copy, live, NULL, 0));
	assert_ok(layered_memory_push(&copy, twins->copy.fd, extents.items, extents.count));
	assert_ok(maps_read(&twins->process, MAPS_USAGE, &maps));

	for (const struct mapping *mapping = maps.items; mapping < maps.items + maps.count; mapping++) {
		for (uint64_t at = mapping->start;
		     mapping->readable && mapping->writable && at < mapping->end; at += PAGE, pages++) {
			char ours[PAGE], theirs[PAGE];
			assert_true(memory_peek(&image.reader, at, theirs, PAGE) &&
				    memory_peek(&copy.reader, at, ours, PAGE));
			for (size_t i = memcmp(ours, theirs, PAGE) ? 0 : PAGE; i < PAGE; i++) {
				if (ours[i] != theirs[i] && !is_changed_by_cloning(twins, at + i))
					fail_msg("the copy is stale at %#" PRIx64 " in \"%s\"", at + i,
						 mapping->path);
			}
		}
	}
	return pages;
}

static void assert_twins_agree(pid_t pid, uint64_t *random, unsigned longest_gap_ms)
{
	struct twins twins = { .process = PROCESS_INIT,
			       .freeze.process = &twins.process,
			       .copy = COPY_INIT,
			       .precopy = PRECOPY_INIT };
	const struct sleeper_terms terms = { &twins.injector, &twins.identity, RIG_BUDGET_NS, RIG_BUDGET_NS };
	assert_ok(process_open(pid, 0, &twins.process));
	assert_ok(process_read_identity(&twins.process, &twins.identity));
	assert_ok(injector_init(&twins.injector, &twins.process));
	take_both(&twins, &terms, random, longest_gap_ms);
	assert_true(compare(&twins) > 4096);

	freeze_resume(&twins.freeze);
	image_kill(&twins.image);
	assert_ok(reap_child(&terms, twins.image.inner_pid));
	precopy_deinit(&twins.precopy);
	copy_deinit(&twins.copy);
	freeze_deinit(&twins.freeze);
	process_close(&twins.process);
}

static void pages_that_are_given_back_mapped_again_or_moved_are_never_stale(void **state)
{
	struct rig *rig = *state;
	uint64_t random = 1;
	rig_require_precopy();
	rig_start_target(rig, NULL, "shuffle");
	for (int i = 0; i < 30; i++)
		assert_twins_agree(rig->target.pid, &random, 10);
	rig_assert_unharmed(rig);
}

static void gcs_between_the_rounds_leave_no_stale_page(void **state)
{
	struct rig *rig = *state;
	uint64_t random = 2;
	rig_require_precopy();
	const char *const collectors[] = { "DOTNET_gcServer=0", "DOTNET_gcServer=1" };
	for (size_t i = 0; i < ARRAY_SIZE(collectors); i++) {
		test_target_start(
			&(struct test_target_options){
				"KnownHeap", test_newest_runtime(),
				(const char *[]){ "busy=1", "full_gc_ms=40", "background_gc_ms=70", NULL },
				(const char *[]){ collectors[i], "DOTNET_GCgen0size=400000", NULL } },
			&rig->target);
		assert_string_equal(test_target_read(&rig->target), "ready");
		for (int run = 0; run < 3; run++)
			assert_twins_agree(rig->target.pid, &random, 80);
		assert_true(rig_status(rig, "gen2_gcs") > 3);
		test_target_stop(&rig->target);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			pages_that_are_given_back_mapped_again_or_moved_are_never_stale, rig_create,
			rig_destroy),
		cmocka_unit_test_setup_teardown(gcs_between_the_rounds_leave_no_stale_page, rig_create,
						rig_destroy),
	};
	alarm(600);
	_cleanup_error_ struct error *error = deadline_init();
	return error ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
