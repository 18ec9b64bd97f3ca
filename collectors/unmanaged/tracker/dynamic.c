/*
 * Reads modules' dynamic sections directly: dlsym takes the loader's locks in the wrong order for our
 * callers.
 */
#include <string.h>

#include "unmanaged/tracker/tracker.h"

/* The segment of that type that holds `address`; with address 0, the first. */
const ElfW(Phdr) * dynamic_segment(const struct dl_phdr_info *info, ElfW(Word) type, uintptr_t address)
{
	for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
	     segment++)
		if (segment->p_type == type &&
		    (!address || address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz))
			return segment;
	return NULL;
}

bool dynamic_read(const struct dl_phdr_info *info, struct dynamic *ret)
{
	const ElfW(Phdr) *segment = dynamic_segment(info, PT_DYNAMIC, 0);
	if (!segment)
		return false;

	/* glibc relocates these pointers in place, unless the section is read-only. */
	uintptr_t bias = segment->p_flags & PF_W ? 0 : info->dlpi_addr;
	*ret = (struct dynamic){ .info = info,
				 .entries = (const void *)(info->dlpi_addr + segment->p_vaddr) };
	for (const ElfW(Dyn) *entry = ret->entries; entry->d_tag; entry++) {
		const void *pointer = (const void *)(bias + entry->d_un.d_ptr);
		switch (entry->d_tag) {
		case DT_SYMTAB:
			ret->symbols = pointer;
			break;
		case DT_STRTAB:
			ret->names = pointer;
			break;
		case DT_GNU_HASH:
			ret->gnu_hash = pointer;
			break;
		case DT_RELA:
		case DT_JMPREL:
			ret->relocations[entry->d_tag == DT_JMPREL] = pointer;
			break;
		case DT_RELASZ:
		case DT_PLTRELSZ:
			ret->relocation_counts[entry->d_tag == DT_PLTRELSZ] =
				entry->d_un.d_val / sizeof(ElfW(Rela));
			break;
		default:
			break;
		}
	}
	return ret->symbols && ret->names;
}

uintptr_t dynamic_export(const struct dynamic *dynamic, const char *name)
{
	const uint32_t *header = dynamic->gnu_hash;
	if (!header || !header[0])
		return 0;
	uint32_t bucket_count = header[0], first_symbol = header[1], bloom_words = header[2];
	const uint32_t *buckets = header + 4 + bloom_words * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
	const uint32_t *chain = buckets + bucket_count;

	uint32_t hash = 5381;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;

	for (uint32_t i = buckets[hash % bucket_count]; i && i >= first_symbol; i++) {
		const ElfW(Sym) *symbol = &dynamic->symbols[i];
		if (symbol->st_shndx != SHN_UNDEF && !strcmp(dynamic->names + symbol->st_name, name))
			return dynamic->info->dlpi_addr + symbol->st_value;
		if (chain[i - first_symbol] & 1)
			break;
	}
	return 0;
}

bool dynamic_needs(const struct dynamic *dynamic, const char *path)
{
	const char *slash = strrchr(path, '/');
	for (const ElfW(Dyn) *entry = dynamic->entries; entry->d_tag; entry++) {
		const char *name = entry->d_tag == DT_NEEDED ? dynamic->names + entry->d_un.d_val : NULL;
		if (name && (!strcmp(name, path) || (slash && !strcmp(name, slash + 1))))
			return true;
	}
	return false;
}
