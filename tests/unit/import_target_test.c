/* Which imported files share a target: see docs/dumps.md. */
#include "model/capture.h"
#include "model/regions.h"
#include "model/snapshot_file.h"
#include "store/transfer.h"
#include "support/stored.h"
#include "support/test.h"

enum { RUNTIME_PAGE = 0x7f000 };

/* What is left out is the same in every file. */
struct file {
	enum capture_method method;
	uint64_t mark;
	uint32_t pid;
	const char *name, *version;
	bool is_older_than_the_process;
};

#define SNAPSHOT(...) ((struct file){ .method = CAPTURE_FORK, __VA_ARGS__ })
#define CORE(...) ((struct file){ .method = CAPTURE_CORE, __VA_ARGS__ })
#define GCDUMP(...) ((struct file){ .method = CAPTURE_GCDUMP, __VA_ARGS__ })

static struct snapshot_entry import(struct stored *stored, struct file file)
{
	static const int64_t started_at_ms = 1600000000000;
	_cleanup_snapshot_ struct snapshot *draft = NULL;
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	bool is_snapshot = file.method == CAPTURE_FORK;
	struct capture capture = {
		.process = { .id = { file.pid ?: 77, file.mark + (file.method == CAPTURE_CORE ? RUNTIME_PAGE : file.method) },
			     .name = file.name ?: "Shop",
			     .runtime_version = file.method == CAPTURE_GCDUMP ? NULL : file.version ?: "10.0.1",
			     .boot_id = is_snapshot ? "boot" : NULL,
			     .started_at_ms = is_snapshot ? started_at_ms : 0 },
		.taken_at_ms = file.is_older_than_the_process ? started_at_ms - 1 : (stored->clock_ms += 1000),
		.method = file.method,
	};
	struct native_module runtime = { "/libcoreclr.so", .start = (uint64_t)RUNTIME_PAGE << 12 };
	assert_ok(snapshot_draft(stored->store, &draft));
	assert_ok(snapshot_writer_create(snapshot_draft_fd(draft), &writer));
	assert_ok(snapshot_writer_add(writer, &capture_section, &capture));
	if (is_snapshot)
		assert_ok(snapshot_writer_add(writer, &modules_section, &(struct modules){ &runtime, 1 }));
	assert_ok(snapshot_writer_finish(writer) ?: snapshot_import(draft, NULL, true, &(bool){ false }));
	return *snapshot_entry(draft);
}

/* Imports them in order. `expected` has a letter for each, the same for those that share a target. */
static void assert_targets(struct stored *stored, const char *expected, const struct file *files)
{
	struct snapshot_entry entries[4];
	char found[ARRAY_SIZE(entries) + 1] = "", next = 'a';
	size_t count = strlen(expected);
	for (size_t i = 0; i < count; i++) {
		size_t same = 0;
		entries[i] = import(stored, files[i]);
		while (strcmp(entries[same].target, entries[i].target) != 0)
			same++;
		found[i] = (char)(same < i ? found[same] : next++);
	}
	assert_string_equal(found, expected);
	for (size_t i = 0; i < count; i++)
		if (strchr(found, found[i]) == &found[i])
			assert_ok(store_target_delete(stored->store, entries[i].target));
}

#define ASSERT_TARGETS(expected, ...) assert_targets(*state, expected, (struct file[]){ __VA_ARGS__ })

static void files_of_one_process_share_a_target(void **state)
{
	ASSERT_TARGETS("aaaa", SNAPSHOT(), CORE(), GCDUMP(), CORE());
	ASSERT_TARGETS("aaaa", GCDUMP(), CORE(), SNAPSHOT(), SNAPSHOT());
	ASSERT_TARGETS("aa", CORE(.pid = 1), CORE(.pid = 1));
}

static void a_file_that_may_be_of_another_process_stays_apart(void **state)
{
	ASSERT_TARGETS("ab", CORE(), CORE(.mark = 1));
	ASSERT_TARGETS("abc", SNAPSHOT(), CORE(.pid = 78), GCDUMP(.name = "Till"));
	ASSERT_TARGETS("abc", SNAPSHOT(.pid = 1), CORE(.pid = 1), GCDUMP(.pid = 1));
	ASSERT_TARGETS("ab", SNAPSHOT(), CORE(.version = "10.0.2"));
	ASSERT_TARGETS("ab", SNAPSHOT(), GCDUMP(.is_older_than_the_process = true));
	ASSERT_TARGETS("ab", GCDUMP(.is_older_than_the_process = true), SNAPSHOT());
	ASSERT_TARGETS("ab", SNAPSHOT(), CORE(.mark = 1));
	ASSERT_TARGETS("ab", CORE(.mark = 1), SNAPSHOT());
}

static void one_doubt_is_enough(void **state)
{
	ASSERT_TARGETS("aaba", SNAPSHOT(), GCDUMP(), GCDUMP(.mark = 9), GCDUMP());
	ASSERT_TARGETS("abc", CORE(), CORE(.mark = 1), GCDUMP());
	ASSERT_TARGETS("aba", CORE(), CORE(.mark = 1), SNAPSHOT());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORED_TEST(files_of_one_process_share_a_target),
		STORED_TEST(a_file_that_may_be_of_another_process_stays_apart),
		STORED_TEST(one_doubt_is_enough),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
