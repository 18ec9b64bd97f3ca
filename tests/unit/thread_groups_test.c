/* Which stacks make one row. */
#include <inttypes.h>
#include <string.h>

#include "analysis/thread_groups.h"
#include "support/test.h"

#include "base/text.h"
#include "base/util.h"

enum { MAX_THREADS = 3, MAX_FRAMES = 8 };

static const char *methods[] = { "System.Wait",
				 "System.Wait.__PInvoke",
				 "ILStubClass.IL_STUB_PInvoke",
				 "System.Gate",
				 "System.Sleep",
				 "Shop.Take",
				 "Shop.Retry",
				 "Shop.Loop" };
static const char letters[] = "wpigsTRL"; /* stand for those, innermost first */

static const struct {
	const char *stacks[MAX_THREADS], *rows;
} examples[] = {
	{ { "pwL", "ipL", "wL" }, "3 System.Wait < Shop.Loop;" },
	{ { "wTL", "wgTL", "wgTRL" }, "3 System.Wait < System.Gate < Shop.Take < Shop.Retry < Shop.Loop;" },
	{ { "TTL", "TTL" }, "2 Shop.Take < Shop.Take < Shop.Loop;" },
	/* Another wait, none at all, another method of the application's, and another beginning. */
	{ { "wL", "wL", "swL" }, "2 System.Wait < Shop.Loop;1 *" },
	{ { "L", "L", "wL" }, "2 Shop.Loop;1 *" },
	{ { "wL", "wL", "wTL" }, "2 System.Wait < Shop.Loop;1 *" },
	{ { "wT", "wT", "wTL" }, "2 System.Wait < Shop.Take;1 *" },
	/* Too much is missing, and it could be either of two. */
	{ { "wL", "wL", "wggggL" }, "2 System.Wait < Shop.Loop;1 *" },
	{ { "wL", "wgL", "wsL" }, "1 *;1 *;1 *" },
};

static void groups_each_example(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		_cleanup_arena_ struct arena arena = { 0 };
		uint32_t frames[MAX_THREADS][MAX_FRAMES];
		struct managed_thread threads[MAX_THREADS];
		struct managed_threads all = { threads, 0, methods, ARRAY_SIZE(methods) };
		for (uint32_t tid = 0; tid < MAX_THREADS && examples[i].stacks[tid]; tid++) {
			const char *stack = examples[i].stacks[tid];
			for (size_t j = 0; stack[j]; j++)
				frames[tid][j] = (uint32_t)(strchr(letters, stack[j]) - letters);
			threads[all.thread_count++] = (struct managed_thread){ tid + 1, "worker", true,
									       frames[tid], strlen(stack) };
		}
		struct thread_group *groups;
		size_t count;
		const char *rows = "";
		assert_ok(thread_groups_list(&all, NULL, &arena, &groups, &count));
		for (size_t j = 0; j < count; j++)
			rows = arena_printf(&arena, "%s%" PRIu64 " %s;", rows, groups[j].count,
					    groups[j].stack);
		if (!text_glob(examples[i].rows, rows))
			fail_msg("\"%s\" is not \"%s\"", rows, examples[i].rows);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(groups_each_example) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
