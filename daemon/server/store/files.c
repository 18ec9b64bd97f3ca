#include "store/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "model/counts.h"
#include "model/graph.h"
#include "store/cache.h"
#include "store/internal.h"
#include "store/values.h"

struct label {
	const char *target, *name, *cause_detail;
	uint64_t number;
	uint32_t cause;
};

static const struct field label_fields[] = {
	FIELD(struct label, target), FIELD(struct label, name),	 FIELD(struct label, cause_detail),
	FIELD(struct label, number), FIELD(struct label, cause),
};
static const struct record_type label_record = RECORD_TYPE(struct label, label_fields);
static const struct section_type label_section = { .name = "label", .record = &label_record };

struct file_name {
	char text[ID_SIZE + sizeof(SNAPSHOT_SUFFIX)];
};

static struct file_name name_of(const char *id, const char *suffix)
{
	struct file_name name;
	snprintf(name.text, sizeof(name.text), "%s%s", id, suffix);
	return name;
}

struct error *temporary_create(struct store *store, struct temporary *ret)
{
	char id[ID_SIZE];
	store_new_id('w', id);
	snprintf(ret->name, sizeof(ret->name), "%s" TEMPORARY_SUFFIX, id);
	ret->directory_fd = store->snapshots_fd;
	ret->fd = openat(ret->directory_fd, ret->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return ret->fd < 0 ? error_os(errno, "creating a snapshot file") : NULL;
}

void temporary_deinit(struct temporary *temporary)
{
	if (temporary->fd >= 0 && temporary->name[0])
		unlinkat(temporary->directory_fd, temporary->name, 0);
	closep(&temporary->fd);
}

struct error *temporary_sync(const struct temporary *temporary)
{
	return fdatasync(temporary->fd) < 0 ? error_os(errno, "syncing a snapshot file") : NULL;
}

struct error *temporary_install(struct temporary *temporary, const char *id, const char *suffix)
{
	if (renameat(temporary->directory_fd, temporary->name, temporary->directory_fd,
		     name_of(id, suffix).text) < 0)
		return error_os(errno, "renaming a snapshot file");
	temporary->name[0] = '\0';
	return fsync(temporary->directory_fd) < 0 ? error_os(errno, "syncing snapshots/") : NULL;
}

struct error *files_open(struct store *store, const char *id, const char *suffix, int *ret)
{
	*ret = openat(store->snapshots_fd, name_of(id, suffix).text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	return *ret < 0 ? error_os(errno, "opening snapshots/%s%s", id, suffix) : NULL;
}

struct error *files_parse(struct store *store, const char *id, const char *suffix, struct snapshot_file **ret)
{
	_cleanup_close_ int fd = -1;
	TRY(files_open(store, id, suffix, &fd));
	return snapshot_file_open(fd, ret);
}

uint64_t files_bytes(struct store *store, const char *id)
{
	struct stat snapshot = { 0 }, results = { 0 };
	fstatat(store->snapshots_fd, name_of(id, SNAPSHOT_SUFFIX).text, &snapshot, 0);
	fstatat(store->snapshots_fd, name_of(id, RESULTS_SUFFIX).text, &results, 0);
	return (uint64_t)(snapshot.st_size + results.st_size);
}

static bool is_among(const char *name, const struct new_section *sections, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(sections[i].type->name, name) == 0)
			return true;
	return false;
}

struct error *files_write(struct store *store, const char *id, const char *suffix,
			  const struct snapshot_file *from, const struct new_section *sections, size_t count)
{
	_cleanup_(temporary_deinit) struct temporary file = TEMPORARY_NONE;
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	TRY(temporary_create(store, &file));
	TRY(snapshot_writer_create(file.fd, &writer));
	for (size_t i = 0; from && i < snapshot_file_section_count(from); i++) {
		const char *name = snapshot_file_section_name(from, i);
		if (!is_among(name, sections, count))
			TRY(snapshot_writer_copy(writer, from, name));
	}
	for (size_t i = 0; i < count; i++)
		if (sections[i].value)
			TRY(snapshot_writer_add(writer, sections[i].type, sections[i].value));
	TRY(snapshot_writer_finish(writer));
	TRY(temporary_sync(&file));
	return temporary_install(&file, id, suffix);
}

struct error *files_drop_graph(struct store *store, const char *id)
{
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = NULL;
	TRY(files_parse(store, id, SNAPSHOT_SUFFIX, &file));
	TRY(files_write(store, id, SNAPSHOT_SUFFIX, file,
			(struct new_section[]){ { &graph_section, NULL }, { &counts_section, NULL } }, 2));
	cache_forget(store->cache, id);
	return store_change(
		store,
		QUERY("UPDATE snapshots SET file_bytes = ?2, has_graph = 0, graph_dropped = 1 WHERE id = ?1",
		      id, { (int64_t)files_bytes(store, id) }));
}

void files_remove_one(struct store *store, const char *id, const char *suffix)
{
	unlinkat(store->snapshots_fd, name_of(id, suffix).text, 0);
}

void files_remove(struct store *store, const char *id)
{
	store_values_delete(store, id);
	files_remove_one(store, id, SNAPSHOT_SUFFIX);
	files_remove_one(store, id, RESULTS_SUFFIX);
	files_remove_one(store, id, LABEL_SUFFIX);
	cache_forget(store->cache, id);
}

struct error *files_write_label(struct store *store, const struct snapshot_entry *entry)
{
	struct label label = { entry->target, entry->name, entry->cause_detail, entry->number, entry->cause };
	return files_write(store, entry->id, LABEL_SUFFIX, NULL,
			   &(struct new_section){ &label_section, &label }, 1);
}

struct error *files_read_label(struct store *store, struct snapshot_entry *entry)
{
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = NULL;
	_cleanup_arena_ struct arena arena = { 0 };
	const void *value;
	TRY(files_parse(store, entry->id, LABEL_SUFFIX, &file));
	TRY(snapshot_file_load(file, &label_section, &arena, &value));
	const struct label *label = value;
	TEXT_SET(entry->target, label->target);
	TEXT_SET(entry->name, label->name);
	TEXT_SET(entry->cause_detail, label->cause_detail);
	entry->number = label->number;
	entry->cause = label->cause;
	return NULL;
}
