/* The module table: one row for each path that has ever been loaded. */
#include <dlfcn.h>
#include <string.h>

#include "unmanaged/tracker/tracker.h"

struct ledger_module ledger_modules[LEDGER_MODULES];

static unsigned row_outside_libraries = LEDGER_ROW_UNKNOWN;

static const struct {
	const char *prefix;
	uint32_t flags;
} roles[] = {
	{ "libc.so", LEDGER_MODULE_HELPER },	  { "ld-linux", LEDGER_MODULE_HELPER },
	{ "libstdc++.so", LEDGER_MODULE_HELPER }, { "libc++.so", LEDGER_MODULE_HELPER },
	{ "libc++abi.so", LEDGER_MODULE_HELPER }, { "libcoreclr.so", LEDGER_MODULE_RUNTIME },
	{ "libclrgc", LEDGER_MODULE_RUNTIME },	  { "libSystem.Native.so", LEDGER_MODULE_MANAGED },
};

static uint32_t role_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	for (size_t i = 0; i < sizeof(roles) / sizeof(roles[0]); i++)
		if (!strncmp(name, roles[i].prefix, strlen(roles[i].prefix)))
			return roles[i].flags;
	return 0;
}

/* The end of a path that is too long to keep whole. */
static const char *kept_path(const struct dl_phdr_info *info)
{
	size_t length = strlen(info->dlpi_name);
	return info->dlpi_name + (length < LEDGER_PATH_BYTES ? 0 : length - (LEDGER_PATH_BYTES - 1));
}

static bool find_object(const struct dl_phdr_info *info, struct dl_find_object *ret)
{
	const ElfW(Phdr) *segment = dynamic_segment(info, PT_LOAD, 0);
	return segment && _dl_find_object((void *)(info->dlpi_addr + segment->p_vaddr), ret) == 0;
}

bool modules_ready(const struct dl_phdr_info *info)
{
	struct dl_find_object object;
	return find_object(info, &object);
}

unsigned modules_row(const struct dl_phdr_info *info)
{
	const char *path = kept_path(info);
	for (unsigned i = LEDGER_FIRST_LIBRARY; i < ledger.module_count; i++)
		if (ledger_modules[i].bias == info->dlpi_addr && !strcmp(ledger_modules[i].path, path))
			return i;
	return LEDGER_ROW_UNKNOWN;
}

static int note_present(struct dl_phdr_info *info, size_t size, void *present)
{
	(void)size;
	((bool *)present)[modules_row(info)] = true;
	return 0;
}

/* The row that an unloaded library of this path left behind, or else a new one. */
static unsigned take_row(const char *path)
{
	for (unsigned i = LEDGER_FIRST_LIBRARY; i < ledger.module_count; i++)
		if (!(ledger_modules[i].flags & LEDGER_MODULE_LOADED) &&
		    !strcmp(ledger_modules[i].path, path))
			return i;
	unsigned row = ledger.module_count;
	if (row == LEDGER_MODULES)
		return LEDGER_ROW_UNKNOWN;
	memcpy(ledger_modules[row].path, path, strlen(path) + 1);
	__atomic_store_n(&ledger.module_count, row + 1, __ATOMIC_RELEASE);
	return row;
}

static int note_loaded(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	struct dl_find_object object;
	unsigned row = modules_row(info);
	if ((ledger_modules[row].flags & LEDGER_MODULE_LOADED) || !find_object(info, &object))
		return 0;
	if (row == LEDGER_ROW_UNKNOWN && (row = take_row(kept_path(info))) == LEDGER_ROW_UNKNOWN)
		return 0;

	struct ledger_module *module = &ledger_modules[row];
	module->bias = info->dlpi_addr;
	module->start = (uintptr_t)object.dlfo_map_start;
	module->end = (uintptr_t)object.dlfo_map_end;
	__atomic_store_n(&module->flags, role_of(module->path) | LEDGER_MODULE_LOADED, __ATOMIC_RELEASE);
	if (module->flags & LEDGER_MODULE_RUNTIME)
		modules_expect_managed_code();
	return 0;
}

void modules_refresh(void)
{
	bool present[LEDGER_MODULES] = { false };
	dl_iterate_phdr(note_present, present);
	for (unsigned i = LEDGER_FIRST_LIBRARY; i < ledger.module_count; i++)
		if (!present[i])
			ledger_modules[i].flags &= ~(uint32_t)(LEDGER_MODULE_LOADED | LEDGER_MODULE_PATCHED);
	dl_iterate_phdr(note_loaded, NULL);
}

unsigned modules_at(uintptr_t address)
{
	unsigned count = __atomic_load_n(&ledger.module_count, __ATOMIC_ACQUIRE);
	for (unsigned i = LEDGER_FIRST_LIBRARY; i < count; i++) {
		const struct ledger_module *module = &ledger_modules[i];
		if (address >= module->start && address < module->end &&
		    (module->flags & LEDGER_MODULE_LOADED))
			return i;
	}
	struct dl_find_object object;
	return _dl_find_object((void *)address, &object) == 0 ? LEDGER_ROW_UNKNOWN : row_outside_libraries;
}

void modules_expect_managed_code(void)
{
	row_outside_libraries = LEDGER_ROW_MANAGED;
}
