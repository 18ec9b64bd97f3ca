#include "unmanaged/elf_symbols.h"

#include <gelf.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "unmanaged/demangle.h"

#define MAX_TABLE_BYTES (256 * MIB)

DEFINE_CLEANUP(Elf *, elf_end)

static Elf_Scn *find_table(Elf *elf, GElf_Word type, GElf_Shdr *ret)
{
	GElf_Shdr names;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, ret) && ret->sh_type == type && ret->sh_size <= MAX_TABLE_BYTES &&
		    gelf_getshdr(elf_getscn(elf, ret->sh_link), &names) && names.sh_size <= MAX_TABLE_BYTES &&
		    !(names.sh_flags & SHF_COMPRESSED))
			return section;
	return NULL;
}

static size_t first_at_or_above(const uint64_t *addresses, size_t count, uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (addresses[middle] < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

struct error *elf_symbols_find(int fd, const uint64_t *addresses, size_t count, struct arena *arena,
			       const char **names)
{
	elf_version(EV_CURRENT);
	/* Read, not mapped: the target could truncate it. */
	_cleanup_(elf_endp) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr header;
	Elf_Scn *table = elf ? find_table(elf, SHT_SYMTAB, &header) : NULL;
	table = table || !elf ? table : find_table(elf, SHT_DYNSYM, &header);
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	if (!data)
		return error_new(ERROR_CORRUPT, "it has no symbol table that can be read");

	_cleanup_buffer_ struct buffer readable = { 0 };
	GElf_Sym symbol;
	for (int index = 0; index < INT_MAX && gelf_getsym(data, index, &symbol); index++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
			continue;
		size_t i = first_at_or_above(addresses, count, symbol.st_value);
		for (; i < count && addresses[i] - symbol.st_value < symbol.st_size && !names[i]; i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
			buffer_truncate(&readable, 0);
			demangle_append(&readable, name ? name : "");
			TRY(buffer_check(&readable));
			TRY_ALLOC(names[i] = arena_strdup(arena, buffer_text(&readable)));
		}
	}
	return NULL;
}
