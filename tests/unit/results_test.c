/* A snapshot is written once: what is added to it, what lies beside it, and how it all leaves and comes back.
 */
#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/io.h"
#include "model/findings.h"
#include "model/graph.h"
#include "model/identity.h"
#include "model/retention.h"
#include "store/files.h"
#include "store/internal.h"
#include "store/memory_check.h"
#include "store/results.h"
#include "store/transfer.h"
#include "support/stored.h"

#define MANUAL ((struct snapshot_label){ 0 })
#define ABSENT UINT32_MAX

static struct snapshot *opened(struct stored *stored, const char *id)
{
	struct snapshot *snapshot = NULL;
	assert_ok(snapshot_open(stored->store, id, &snapshot));
	return snapshot;
}

static struct snapshot_entry entry_of(struct stored *stored, const char *id)
{
	struct snapshot_entry entry;
	assert_ok(store_snapshot_get(stored->store, id, &entry));
	return entry;
}

static struct stat status_of(struct stored *stored, const char *id, const char *suffix)
{
	_cleanup_close_ int fd = -1;
	struct stat status;
	assert_ok(files_open(stored->store, id, suffix, &fd));
	assert_int_equal(fstat(fd, &status), 0);
	return status;
}

/* Findings are told apart here by `snapshots_wanted`. */
static void put_findings(struct stored *stored, const char *id, uint32_t mark, enum result_outcome outcome)
{
	_cleanup_snapshot_ struct snapshot *snapshot = opened(stored, id);
	assert_ok(snapshot_put_result(snapshot, &findings_section,
				      &(struct findings){ .snapshots_wanted = mark }, outcome));
	assert_ok(store_snapshot_set_examined(stored->store, id));
}

static void assert_findings(struct stored *stored, const char *id, uint32_t shown, bool current)
{
	_cleanup_snapshot_ struct snapshot *snapshot = opened(stored, id);
	const struct findings *findings;
	assert_ok(snapshot_optional_section(snapshot, &findings_section, &findings));
	assert_int_equal(findings ? findings->snapshots_wanted : ABSENT, shown);
	assert_ok(snapshot_current_result(snapshot, &findings_section, &findings));
	assert_int_equal(findings != NULL, current);
}

static bool is_settled(struct stored *stored, const char *id)
{
	struct snapshot_entry entry = entry_of(stored, id);
	return snapshot_entry_is_settled(&entry);
}

static struct snapshot_entry add_one(struct stored *stored, uint32_t objects)
{
	struct target_entry target = stored_add_target(stored, "shop");
	return stored_add_snapshot(stored, &target, MANUAL, objects);
}

static void a_draft_is_added_to_in_place_and_survives_a_failure(void **state)
{
	struct stored *stored = *state;
	struct target_entry target = stored_add_target(stored, "shop");
	struct snapshot *draft = stored_draft(stored, &target, 1000);
	struct stat before;
	struct rlimit limit;
	const struct identity *identity;
	assert_int_equal(fstat(snapshot_draft_fd(draft), &before), 0);

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ (rlim_t)before.st_size + 10, limit.rlim_max });
	struct error *error =
		snapshot_add_section(draft, &identity_section, &(struct identity){ .series = 6 });
	setrlimit(RLIMIT_FSIZE, &limit);
	assert_error(error, ERROR_NO_SPACE, "cannot store");

	assert_ok(snapshot_add_section(draft, &identity_section, &(struct identity){ .series = 7 }));
	assert_ok(snapshot_commit(draft, &(struct snapshot_label){ .target = target.id }));
	assert_error(snapshot_add_section(draft, &identity_section, &(struct identity){ 0 }), ERROR_CONFLICT,
		     "stored");
	struct snapshot_entry entry = *snapshot_entry(draft);
	snapshot_close(draft);
	stored_reopen(stored);

	_cleanup_snapshot_ struct snapshot *snapshot = opened(stored, entry.id);
	assert_ok(snapshot_section(snapshot, &identity_section, &identity));
	assert_int_equal(identity->series, 7);
	assert_int_equal(status_of(stored, entry.id, SNAPSHOT_SUFFIX).st_ino, before.st_ino);
}

static void results_lie_beside_and_a_failed_one_is_made_again(void **state)
{
	struct stored *stored = *state;
	struct snapshot_entry entry = add_one(stored, 1000);
	struct stat before = status_of(stored, entry.id, SNAPSHOT_SUFFIX);
	struct snapshot *early = opened(stored, entry.id);
	assert_findings(stored, entry.id, ABSENT, false);

	put_findings(stored, entry.id, 1, RESULT_FAILED);
	/* A handle from before must not take that result away with its own. */
	assert_ok(snapshot_put_result(early, &retention_section, &(struct retention){ 0 }, RESULT_COMPLETE));
	snapshot_close(early);
	stored_reopen(stored);
	assert_findings(stored, entry.id, 1, false);
	assert_true(entry_of(stored, entry.id).examined && !is_settled(stored, entry.id));

	put_findings(stored, entry.id, 2, RESULT_COMPLETE);
	assert_findings(stored, entry.id, 2, true);
	assert_true(is_settled(stored, entry.id));
	struct stat after = status_of(stored, entry.id, SNAPSHOT_SUFFIX);
	assert_true(after.st_ino == before.st_ino && after.st_size == before.st_size);
	assert_int_equal(entry_of(stored, entry.id).file_bytes,
			 after.st_size + status_of(stored, entry.id, RESULTS_SUFFIX).st_size);
}

static void an_old_result_is_made_again_only_while_the_graph_is_there(void **state)
{
	struct version {
		const char *section;
		uint32_t version;
	} other = { "findings", result_version(&findings_section) + 1 };
	struct versions {
		struct version *items;
		size_t count;
	};
	const struct field item_fields[] = { FIELD(struct version, section), FIELD(struct version, version) };
	const struct record_type item = RECORD_TYPE(struct version, item_fields);
	const struct field list_fields[] = { FIELD_LIST(struct versions, items, count, &item) };
	const struct record_type list = RECORD_TYPE(struct versions, list_fields);
	const struct new_section sections[] = {
		{ &findings_section, &(struct findings){ .snapshots_wanted = 3 } },
		{ &(struct section_type){ .name = "versions", .record = &list },
		  &(struct versions){ &other, 1 } },
	};
	struct stored *stored = *state;
	struct snapshot_entry entry = add_one(stored, 10);
	assert_ok(files_write(stored->store, entry.id, RESULTS_SUFFIX, NULL, sections, ARRAY_SIZE(sections)));
	assert_findings(stored, entry.id, 3, false);
	assert_ok(files_drop_graph(stored->store, entry.id));
	assert_findings(stored, entry.id, 3, true);
}

static void damaged_results_cost_only_themselves(void **state)
{
	struct stored *stored = *state;
	struct snapshot_entry entry = add_one(stored, 10);
	char path[512];
	snprintf(path, sizeof(path), "%s/snapshots/%s" RESULTS_SUFFIX, stored->path, entry.id);
	/* The file's header, the findings, and their version. */
	for (off_t offset = 0; offset < 300; offset += offset ? 170 : 80) {
		put_findings(stored, entry.id, 1, RESULT_COMPLETE);
		stored_reopen(stored);
		_cleanup_close_ int fd = open(path, O_WRONLY | O_CLOEXEC);
		assert_int_equal(pwrite(fd, "\xa5\xa5", 2, offset), 2);
		assert_findings(stored, entry.id, ABSENT, false);
		assert_false(is_settled(stored, entry.id));
	}
	put_findings(stored, entry.id, 2, RESULT_COMPLETE);
	assert_findings(stored, entry.id, 2, true);
}

static void writing_one_snapshot_holds_up_no_other(void **state)
{
	struct stored *stored = *state;
	struct snapshot_entry busy = add_one(stored, 10);
	STORE_LOCK_SCOPE(stored->store, busy.id);
	struct snapshot_entry other = add_one(stored, 10);
	put_findings(stored, other.id, 1, RESULT_COMPLETE);
	assert_ok(store_snapshot_rename(stored->store, other.id, "named"));
	assert_ok(store_target_delete(stored->store, other.target));
	assert_findings(stored, busy.id, ABSENT, false);
}

static struct snapshot_splice *exported(struct stored *stored, const char *id)
{
	_cleanup_snapshot_ struct snapshot *snapshot = opened(stored, id);
	struct snapshot_splice *file = NULL;
	assert_ok(snapshot_export(snapshot, &file));
	return file;
}

static struct snapshot_entry imported(struct stored *stored, const struct snapshot_splice *file,
				      bool expect_new)
{
	_cleanup_snapshot_ struct snapshot *draft = NULL;
	bool is_new = !expect_new;
	assert_ok(snapshot_draft(stored->store, &draft));
	assert_ok(snapshot_splice_write(file, snapshot_draft_fd(draft)));
	assert_ok(snapshot_import(draft, NULL, false, &is_new));
	assert_int_equal(is_new, expect_new);
	return *snapshot_entry(draft);
}

static void an_export_carries_the_name_and_the_results(void **state)
{
	struct stored *stored = *state;
	struct snapshot_entry entry = add_one(stored, 50000);
	struct target_entry target;
	assert_ok(store_snapshot_rename(stored->store, entry.id, "après le déploiement"));
	put_findings(stored, entry.id, 1, RESULT_FAILED);
	struct snapshot_splice *file = exported(stored, entry.id);
	assert_ok(store_snapshot_delete(stored->store, entry.id));

	struct snapshot_entry copy = imported(stored, file, true);
	snapshot_splice_destroy(file);
	assert_string_equal(copy.name, "après le déploiement");
	assert_findings(stored, copy.id, 1, false);
	assert_ok(store_target_get(stored->store, copy.target, &target));
	assert_true(target.imported && copy.live_objects == 50000);

	/* What was changed since the import takes the place of what came with it. */
	put_findings(stored, copy.id, 2, RESULT_COMPLETE);
	assert_ok(store_snapshot_rename(stored->store, copy.id, NULL));
	file = exported(stored, copy.id);
	assert_ok(store_target_delete(stored->store, copy.target));
	copy = imported(stored, file, true);
	snapshot_splice_destroy(file);
	assert_string_equal(copy.name, "");
	assert_findings(stored, copy.id, 2, true);
}

static void imports_go_by_their_own_time_and_are_not_doubled(void **state)
{
	struct stored *stored = *state;
	struct target_entry target = stored_add_target(stored, "shop");
	struct snapshot_splice *files[3];
	struct snapshot_entry copies[3];
	for (uint32_t i = 0; i < 3; i++)
		files[i] = exported(stored, stored_add_snapshot(stored, &target, MANUAL, 10 + i).id);
	for (size_t i = 2; i < 5; i++)
		copies[i % 3] = imported(stored, files[i % 3], true);
	assert_string_equal(imported(stored, files[1], false).id, copies[1].id);
	assert_ok(files_drop_graph(stored->store, copies[0].id));
	copies[0] = imported(stored, files[0], true);
	assert_true(copies[0].has_graph && copies[0].number == 1);
	for (size_t i = 0; i < 3; i++)
		snapshot_splice_destroy(files[i]);

	for (int rebuilt = 0; rebuilt < 2; rebuilt++) {
		assert_int_equal(store_snapshot_count(stored->store, copies[0].target), 3);
		for (size_t i = 0; i < 3; i++)
			assert_int_equal(entry_of(stored, copies[i].id).number, i + 1);
		assert_ok(database_script(stored->store->database, "DELETE FROM snapshots"));
		stored_reopen(stored);
	}
}

static uint64_t one_mebibyte(void)
{
	return MIB;
}

static void no_graph_is_loaded_without_room(void **state)
{
	struct stored *stored = *state;
	struct target_entry target = stored_add_target(stored, "shop");
	struct snapshot *drafts[2];
	const struct graph *graph;
	for (size_t i = 0; i < 2; i++)
		drafts[i] = stored_draft(stored, &target, 50000);
	assert_ok(snapshot_commit(drafts[0], &(struct snapshot_label){ .target = target.id }));

	room_use_gauge(one_mebibyte);
	struct error *stored_one = snapshot_section(drafts[0], &graph_section, &graph);
	struct error *as_a_recorder = snapshot_optional_section(drafts[1], &graph_section, &graph);
	struct error *import = snapshot_import(drafts[1], NULL, false, &(bool){ false });
	room_use_gauge(NULL);
	assert_error(stored_one, ERROR_BUSY, "half of the 1");
	assert_error(as_a_recorder, ERROR_BUSY, "half of the");
	assert_error(import, ERROR_BUSY, "half of the");
	assert_ok(snapshot_section(drafts[0], &graph_section, &graph));
	for (size_t i = 0; i < 2; i++)
		snapshot_close(drafts[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORED_TEST(a_draft_is_added_to_in_place_and_survives_a_failure),
		STORED_TEST(results_lie_beside_and_a_failed_one_is_made_again),
		STORED_TEST(an_old_result_is_made_again_only_while_the_graph_is_there),
		STORED_TEST(damaged_results_cost_only_themselves),
		STORED_TEST(writing_one_snapshot_holds_up_no_other),
		STORED_TEST(an_export_carries_the_name_and_the_results),
		STORED_TEST(imports_go_by_their_own_time_and_are_not_doubled),
		STORED_TEST(no_graph_is_loaded_without_room),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
