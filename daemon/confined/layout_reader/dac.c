#include "layout_reader/dac.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/util.h"
#include "heap/layout/protocol.h"
#include "layout_reader/musl.h"

#include <dlfcn.h>
#include <string.h>

#ifdef __aarch64__
#define IMAGE_MACHINE 0xaa64
#else
#define IMAGE_MACHINE 0x8664
#endif

static int32_t target_query(struct dac *dac, const struct com_guid *interface, void **ret)
{
	bool is_unknown = interface->a == 0;
	*ret = is_unknown || interface->a == IID_DATA_TARGET->a ? dac : NULL;
	return *ret ? 0 : COM_NO_INTERFACE;
}

static uint32_t target_count_reference(void)
{
	return 1;
}

static int32_t target_refuse(void)
{
	return COM_NOT_IMPLEMENTED;
}

static int32_t target_machine(struct dac *dac, uint32_t *ret)
{
	(void)dac;
	*ret = IMAGE_MACHINE;
	return 0;
}

static int32_t target_pointer_size(struct dac *dac, uint32_t *ret)
{
	(void)dac;
	*ret = sizeof(uint64_t);
	return 0;
}

static int32_t target_image_base(struct dac *dac, const uint16_t *name, uint64_t *ret)
{
	(void)name;
	*ret = dac->runtime_base;
	return 0;
}

static int32_t target_read(struct dac *dac, uint64_t address, void *out, uint32_t size, uint32_t *ret_size)
{
	size_t done = dac->memory->read(dac->memory, address, out, size);
	dac->last_address = address;
	if (done == sizeof(uint32_t))
		dac->last_u32 = out;
	if (done == sizeof(uint64_t) && dac->on_pointer)
		dac->on_pointer(dac, address, memory_word(dac->memory, address));
	if (ret_size)
		*ret_size = (uint32_t)done;
	return done || !size ? 0 : COM_FAILED;
}

/* By default they point at no managed code, so that a stack walk starts from the thread's first frame. */
static int32_t target_registers(struct dac *dac, uint32_t tid, uint32_t flags, uint32_t size, char *out)
{
	const uint64_t *thread = dac->walked_thread;
	memset(out, 0, size);
	if (!thread || thread[SUBJECT_TID] != tid || !thread[SUBJECT_IP] || size < CONTEXT_SIZE)
		return 0;
	memcpy(out + CONTEXT_FLAGS_AT, &flags, sizeof(flags));
	memcpy(out + CONTEXT_IP, &thread[SUBJECT_IP], sizeof(*thread));
	memcpy(out + CONTEXT_SP, &thread[SUBJECT_SP], sizeof(*thread));
	memcpy(out + CONTEXT_FP, &thread[SUBJECT_FP], sizeof(*thread));
	return 0;
}

/* ICLRDataTarget. The rest writes, or concerns thread-local storage. */
static void *const target_methods[] = {
	target_query,	target_count_reference, target_count_reference,
	target_machine, target_pointer_size,	target_image_base,
	target_read,	target_refuse,		target_refuse,
	target_refuse,	target_refuse,		target_registers,
	target_refuse,	target_refuse,
};

void *com_query(void *object, const struct com_guid *interface)
{
	void *found = NULL;
	return COM_OK(object, COM_QUERY, interface, &found) ? found : NULL;
}

struct error *dac_load(struct dac *dac, const char *library_path)
{
	*dac = (struct dac){ .target_methods = target_methods, .layers = layered_memory_empty() };
	dac->cache = page_cache_over(&dac->layers.reader);
	dac->memory = &dac->cache.reader;

	void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL | musl_load_flags(library_path));
	if (!library)
		return error_new(ERROR_UNSUPPORTED, "loading the runtime's data access library: %s",
				 dlerror());
	int (*start)(void *library, uint32_t reason, void *reserved) = dlsym(library, "DllMain");
	dac->create = dlsym(library, "CLRDataCreateInstance");
	if (!dac->create || (start && !start(library, 1, NULL)))
		return error_new(ERROR_UNSUPPORTED, "the runtime's data access library does not start");
	return NULL;
}

static struct error *create_interfaces(struct dac *dac)
{
	void *process = NULL;
	int32_t result = dac->create(IID_PROCESS, dac, &process);
	if (result < 0)
		return error_new(ERROR_UNSUPPORTED,
				 "the data access library does not know this runtime (0x%08x)",
				 (unsigned)result);
	dac->sos = com_query(process, IID_SOS);
	dac->sos6 = com_query(process, IID_SOS6);
	dac->sos8 = com_query(process, IID_SOS8);
	dac->sos12 = com_query(process, IID_SOS12);
	dac->sos13 = com_query(process, IID_SOS13);
	dac->sos14 = com_query(process, IID_SOS14);
	if (!dac->sos || !dac->sos6 || !dac->sos8)
		return error_new(ERROR_UNSUPPORTED, "this runtime is older than .NET 5");
	dac->process = process;
	return NULL;
}

struct error *dac_attach(struct dac *dac, uint64_t runtime_base)
{
	dac->runtime_base = runtime_base;
	if (!dac->process)
		TRY(create_interfaces(dac));
	dac_flush(dac);
	if (!dac->globals.free || !dac->globals.string)
		return error_new(ERROR_INCONSISTENT, "the runtime has not finished starting");
	return NULL;
}

void dac_flush(struct dac *dac)
{
	map_for_each(entry, &dac->metadata) {
		if (entry->value)
			COM_CALL((void *)(uintptr_t)entry->value, COM_RELEASE);
	}
	dac->heap_count = NULL;
	map_deinit(&dac->metadata);
	map_deinit(&dac->type_names);
	arena_deinit(&dac->arena);
	page_cache_clear(&dac->cache);
	COM_CALL(dac->process, PROCESS_FLUSH);
	/* The first call after a flush is slow. Make it one whose answer never changes. */
	COM_CALL(dac->sos, SOS_GLOBALS, &dac->globals);
	page_cache_clear(&dac->cache);
}

char *dac_text_copy(const struct dac_text *text, struct arena *arena)
{
	size_t length = 0;
	while (length < DAC_TEXT_LENGTH && text->characters[length])
		length++;
	_cleanup_buffer_ struct buffer utf8 = { 0 };
	text_from_utf16(&utf8, text->characters, length * sizeof(uint16_t));
	return length && !utf8.failed ? arena_strdup(arena, utf8.data) : NULL;
}
