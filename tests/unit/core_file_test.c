#include "heap/dumps/core_file.h"
#include "heap/page_cache.h"
#include "support/test.h"

#include <elf.h>
#include <string.h>
#include <sys/procfs.h>

enum { HEADER_BYTES = sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Phdr) };

struct note {
	Elf64_Nhdr header;
	char owner[8];
};

/* With many that overlap, each gap of the dump would be restored once for each of them. */
static void mappings_that_overlap_are_cut_apart(void **state)
{
	struct __attribute__((packed)) {
		Elf64_Ehdr header;
		Elf64_Phdr memory, notes;
		struct note thread_note;
		struct elf_prstatus thread;
		struct note files_note;
		struct {
			uint64_t count, page_size, ranges[4][3];
			char paths[8];
		} files;
	} image = {
		{ ELFMAG "\2\1\1", ET_CORE, .e_phoff = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr),
		  .e_phnum = 2 },
		{ PT_LOAD, .p_vaddr = 0x1000, .p_filesz = 8, .p_memsz = 8 },
		{ PT_NOTE, .p_offset = HEADER_BYTES, .p_filesz = sizeof(image) - HEADER_BYTES },
		{ { sizeof("CORE"), sizeof(image.thread), NT_PRSTATUS }, "CORE" },
		{ .pr_pid = 1 },
		{ { sizeof("CORE"), sizeof(image.files), NT_FILE }, "CORE" },
		{ 4,
		  0x1000,
		  { { 0x3000, 0x9000, 1 },
		    { 0x1000, 0x5000, 0 },
		    { 0x2000, 0x4000, 0 },
		    { 0xb000, 0xa000, 0 } },
		  "a\0b\0c\0d" },
	};
	struct memory_array file = memory_array(0, &image, sizeof(image));
	_cleanup_arena_ struct arena arena = { 0 };
	struct core_file core;
	(void)state;
#ifdef __x86_64__
	image.header.e_machine = EM_X86_64;
#else
	image.header.e_machine = EM_AARCH64;
#endif
	assert_ok(core_file_parse(&file.reader, sizeof(image), &arena, &core));
	const struct mapping *first = &core.files.items[0], *second = &core.files.items[1];
	assert_int_equal(core.files.count, 2);
	assert_true(first->start == 0x1000 && first->end == 0x5000 && !strcmp(first->path, "b"));
	assert_true(second->start == 0x5000 && second->end == 0x9000 && second->offset == 0x3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(mappings_that_overlap_are_cut_apart) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
