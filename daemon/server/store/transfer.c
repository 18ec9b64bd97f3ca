#include "store/transfer.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "store/handle.h"
#include "store/memory_check.h"

struct exported_name {
	const char *name;
};

static const struct field name_fields[] = { FIELD(struct exported_name, name) };
static const struct record_type name_record = RECORD_TYPE(struct exported_name, name_fields);
static const struct section_type name_section = { .name = "name", .record = &name_record };

struct error *snapshot_export(struct snapshot *snapshot, struct snapshot_splice **ret)
{
	_cleanup_(snapshot_splice_destroyp) struct snapshot_splice *splice = NULL;
	TRY(snapshot_splice_create(&splice));
	TRY(handle_splice(snapshot, &name_section, splice));
	if (snapshot->entry.name[0])
		TRY(snapshot_splice_add(splice, &name_section,
					&(struct exported_name){ snapshot->entry.name }));
	TRY(snapshot_splice_finish(splice));
	*ret = TAKE_PTR(splice);
	return NULL;
}

static struct error *check_sections(struct snapshot *draft)
{
	if (draft->entry.has_graph)
		TRY(memory_check(draft, GRAPH_MEMORY_COST));
	uint64_t allowance = room_allowance();
	return snapshot_file_validate(draft->file, is_known(allowance) ? allowance + 1 : 0);
}

static struct error *check_import(struct snapshot *draft, const char *name, bool was_converted)
{
	const struct exported_name *exported;
	TRY(snapshot_seal(draft));
	struct stat about;
	if (fstat(snapshot_draft_fd(draft), &about) == 0 &&
	    (uint64_t)about.st_size > draft->store->max_disk_bytes)
		return error_new(ERROR_LIMIT, "its snapshot is larger than --max-disk");
	TRY(was_converted ? NULL : check_sections(draft));
	TRY(snapshot_optional_section(draft, &name_section, &exported));
	name = name ?: exported ? exported->name : NULL;
	TRY(store_check_snapshot_name(name));
	TEXT_SET(draft->entry.name, name);
	return NULL;
}

/* Gives an entry with no id if the draft's target has no snapshot of the same moment. */
static struct error *find_twin(struct snapshot *draft, struct snapshot_entry *ret)
{
	const struct snapshot_entry *entry = &draft->entry;
	_cleanup_free_ struct snapshot_entry *others = NULL;
	size_t count;
	TRY(store_snapshots(draft->store, entry->target, &others, &count));
	*ret = (struct snapshot_entry){ 0 };
	for (const struct snapshot_entry *other = others; other < others + count; other++)
		if (other->taken_at == entry->taken_at && other->live_bytes == entry->live_bytes &&
		    other->live_objects == entry->live_objects &&
		    other->resident_bytes == entry->resident_bytes)
			*ret = *other;
	return NULL;
}

static bool is_sound(struct store *store, const char *id)
{
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = NULL;
	_cleanup_error_ struct error *error =
		files_parse(store, id, SNAPSHOT_SUFFIX, &file) ?: snapshot_file_check(file);
	return !error;
}

static struct error *add_import(struct snapshot *draft, bool *ret_is_new)
{
	struct store *store = draft->store;
	struct snapshot_entry *entry = &draft->entry, twin;
	STORE_LOCK_SCOPE(store, LOCK_IMPORTS);
	entry->cause = CAUSE_IMPORTED;
	TRY(handle_provide_target(draft));
	TRY(find_twin(draft, &twin));
	/* Importing it again is how a dropped graph or a damaged file comes back. */
	*ret_is_new = !twin.id[0] || (entry->has_graph && !twin.has_graph) || !is_sound(store, twin.id);
	if (!*ret_is_new) {
		if (entry->name[0])
			TRY(store_snapshot_rename(store, twin.id, entry->name));
		return handle_open(draft, twin.id);
	}
	if (!entry->name[0])
		TEXT_SET(entry->name, twin.name);
	/* It takes its twin's place, in the labels and in the catalogue. Ordering changes only the catalogue.
	 */
	struct snapshot_entry labelled = twin;
	if (twin.id[0])
		error_destroy(files_read_label(store, &labelled));
	entry->number = labelled.number;
	TRY(handle_install(draft));
	if (twin.id[0]) {
		entry->number = twin.number;
		TRY(store_snapshot_delete(store, twin.id));
		TRY(catalogue_put_snapshot(store, entry));
	}
	TRY(catalogue_order_imports(store));
	char id[ID_SIZE];
	TEXT_SET(id, entry->id);
	return store_snapshot_get(store, id, entry);
}

struct error *snapshot_import(struct snapshot *draft, const char *name, bool was_converted, bool *ret_is_new)
{
	_cleanup_error_ struct error *error = check_import(draft, name, was_converted);
	if (error) /* damage here is the caller's bad input, and no fault of the store */
		return error_new(error->code == ERROR_CORRUPT ? ERROR_INVALID : error->code,
				 "cannot import the file: %s", error->message);
	TRY(add_import(draft, ret_is_new));
	disk_limit_apply(draft->store, draft->entry.id);
	return NULL;
}

struct error *store_create_spool(struct store *store, int *ret_fd, uint64_t *ret_max_bytes)
{
	_cleanup_(temporary_deinit) struct temporary file = TEMPORARY_NONE;
	struct statfs disk;
	TRY(store_note_failure(store, temporary_create(store, &file)));
	if (fstatfs(file.fd, &disk) < 0 || (*ret_fd = fcntl(file.fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_os(errno, "making a temporary file");
	/* Half, so that it fills no disk that the target writes to. */
	*ret_max_bytes = disk.f_bavail * (uint64_t)disk.f_bsize / 2;
	return NULL;
}
