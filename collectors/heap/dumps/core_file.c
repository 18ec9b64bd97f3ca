#include "heap/dumps/core_file.h"

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/procfs.h>
#include <sys/user.h>

enum { MAX_SEGMENTS = 1 << 24, MAX_THREADS = 1 << 20 };
#define MAX_NOTE_BYTES GIB

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#define REGISTERS(r) .sp = (r).sp, .fp = (r).regs[29], .ip = (r).pc
#else
#define OWN_MACHINE EM_X86_64
#define REGISTERS(r) .sp = (r).rsp, .fp = (r).rbp, .ip = (r).rip, .tls = (r).fs_base
#endif

struct parser {
	const struct memory_reader *file;
	struct arena *arena;
	struct core_file *core;
	VECTOR(struct thread_state) threads;
};

static const char *machine_name(unsigned machine)
{
	return machine == EM_X86_64    ? "x86-64"
	       : machine == EM_AARCH64 ? "arm64"
	       : machine == EM_ARM     ? "32-bit ARM"
	       : machine == EM_386     ? "32-bit x86"
				       : "another architecture";
}

static struct error *truncated(uint64_t size, uint64_t needed)
{
	return error_new(ERROR_INVALID,
			 "the dump is truncated: it has %s of at least %s. Copy it again, or collect it "
			 "again where the disk and `ulimit -c` have room",
			 units_size(size).text, units_size(needed).text);
}

static struct error *check_within(uint64_t size, uint64_t offset, uint64_t length)
{
	return length <= size && offset <= size - length ? NULL
							 : truncated(size, MAX(offset, offset + length));
}

static struct error *read_header(const struct memory_reader *file, uint64_t size, Elf64_Ehdr *ret,
				 uint32_t *ret_count)
{
	TRY(check_within(size, 0, sizeof(*ret))
		    ?: memory_read(file, 0, ret, sizeof(*ret), "the dump's header"));
	if (ret->e_ident[EI_DATA] == ELFDATA2LSB && ret->e_type != ET_CORE)
		return error_new(ERROR_INVALID, "it is a program or a library, and no core dump");
	if (ret->e_machine != OWN_MACHINE || ret->e_ident[EI_CLASS] != ELFCLASS64)
		return error_new(ERROR_INVALID,
				 "it is a dump from %s, and this heapwatch reads those from %s. Open it on "
				 "such a machine, or collect a .gcdump with `dotnet-gcdump collect` instead",
				 machine_name(ret->e_machine), machine_name(OWN_MACHINE));
	*ret_count = ret->e_phnum;
	/* A larger number is in the first section's header. */
	if (ret->e_phnum == PN_XNUM) {
		Elf64_Shdr section;
		TRY(check_within(size, ret->e_shoff, sizeof(section))
			    ?: memory_read(file, ret->e_shoff, &section, sizeof(section),
					   "the dump's number of segments"));
		*ret_count = section.sh_info;
	}
	if (ret->e_phentsize != sizeof(Elf64_Phdr) || *ret_count > MAX_SEGMENTS)
		return error_new(ERROR_CORRUPT, "the dump's table of segments makes no sense");
	return check_within(size, ret->e_phoff, *ret_count * sizeof(Elf64_Phdr));
}

static struct error *add_thread(struct parser *parser, struct cursor *note)
{
	struct elf_prstatus status;
	struct user_regs_struct registers;
	TRY(cursor_read(note, &status, sizeof(status)));
	memcpy(&registers, status.pr_reg, sizeof(registers));
	struct thread_state thread = { .tid = (uint32_t)status.pr_pid,
				       REGISTERS(registers),
				       .word_count = ELF_NGREG };
	memcpy(thread.words, status.pr_reg, sizeof(status.pr_reg));
	TRY_ALLOC(parser->threads.count == MAX_THREADS || vector_push(&parser->threads, thread));
	return NULL;
}

/* Compiled code moves structs through vector registers. The note follows that of its thread. */
static void add_vector_registers(struct parser *parser, struct cursor *note)
{
	struct thread_state *thread = parser->threads.count ? vector_last(&parser->threads) : NULL;
	size_t count = thread ? MIN(cursor_left(note) / 8, THREAD_STATE_MAX_WORDS - thread->word_count) : 0;
	if (count)
		memcpy(thread->words + TAKE(thread->word_count, thread->word_count + (uint32_t)count),
		       note->at, 8 * count);
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

/* Of two that overlap, the one that starts later gives way. What is done for each gap of each then stays
 * linear. */
static void make_disjoint(struct maps *files)
{
	size_t kept = 0;
	qsort(files->items, files->count, sizeof(*files->items), by_start);
	for (size_t i = 0; i < files->count; i++) {
		struct mapping mapping = files->items[i];
		uint64_t hidden = kept ? subtract_or_zero(files->items[kept - 1].end, mapping.start) : 0;
		mapping.start += hidden;
		mapping.offset += hidden;
		if (mapping.start < mapping.end)
			files->items[kept++] = mapping;
	}
	files->count = kept;
}

static struct error *add_files(struct parser *parser, struct cursor *note)
{
	struct maps *files = &parser->core->files;
	uint64_t count, page;
	struct cursor ranges;
	TRY(cursor_u64(note, &count) ?: cursor_u64(note, &page));
	TRY(cursor_slice(note, MIN(count, UINT32_MAX) * 3 * sizeof(uint64_t), &ranges));
	files->count = 0;
	TRY_ALLOC(files->items = arena_new(parser->arena, struct mapping, count));
	for (; files->count < count; files->count++) {
		struct mapping *mapping = &files->items[files->count];
		const char *path;
		TRY(cursor_u64(&ranges, &mapping->start) ?: cursor_u64(&ranges, &mapping->end) ?: cursor_u64(&ranges, &mapping->offset) ?: cursor_string(note, &path));
		mapping->offset *= page;
		mapping->deleted = text_ends_with(path, " (deleted)");
		TRY_ALLOC(mapping->path = arena_strndup(
				  parser->arena, path,
				  strlen(path) - (mapping->deleted ? strlen(" (deleted)") : 0)));
	}
	make_disjoint(files);
	return NULL;
}

static struct error *read_notes(struct parser *parser, const Elf64_Phdr *segment)
{
	if (segment->p_filesz > MAX_NOTE_BYTES)
		return error_new(ERROR_LIMIT, "the dump's notes are larger than 1 GiB");
	_cleanup_free_ char *bytes = malloc(segment->p_filesz + 1);
	TRY_ALLOC(bytes);
	TRY(memory_read(parser->file, segment->p_offset, bytes, segment->p_filesz, "the dump's notes"));
	for (struct cursor notes = cursor_over(bytes, segment->p_filesz, "the dump's notes");
	     cursor_left(&notes) >= sizeof(Elf64_Nhdr);) {
		struct cursor name, note;
		struct elf_prpsinfo process;
		Elf64_Nhdr header;
		TRY(cursor_read(&notes, &header, sizeof(header))
			    ?: cursor_slice(&notes, align_up(header.n_namesz, 4), &name));
		TRY(cursor_slice(&notes, MIN(align_up(header.n_descsz, 4), cursor_left(&notes)), &note));
		if (header.n_namesz < strlen("CORE") || memcmp(name.at, "CORE", strlen("CORE")) != 0)
			continue;
		if (header.n_type == NT_PRSTATUS)
			TRY(add_thread(parser, &note));
		else if (header.n_type == NT_FPREGSET)
			add_vector_registers(parser, &note);
		else if (header.n_type == NT_FILE)
			TRY(add_files(parser, &note));
		if (header.n_type != NT_PRPSINFO)
			continue;
		TRY(cursor_read(&note, &process, sizeof(process)));
		parser->core->pid = (uint32_t)process.pr_pid;
	}
	return NULL;
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct memory_extent *)a)->address,
		       ((const struct memory_extent *)b)->address);
}

static struct error *parse(struct parser *parser, uint64_t size)
{
	struct core_file *core = parser->core;
	Elf64_Ehdr header;
	uint32_t count = 0;
	TRY(read_header(parser->file, size, &header, &count));
	_cleanup_free_ Elf64_Phdr *segments = calloc(count + 1, sizeof(*segments));
	TRY_ALLOC(segments && (core->extents = arena_new(parser->arena, struct memory_extent, count)));
	TRY(memory_read(parser->file, header.e_phoff, segments, count * sizeof(*segments),
			"the dump's segments"));
	uint64_t needed = 0, note_bytes = 0;
	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
		if ((segment->p_offset | segment->p_filesz) >> 62)
			return error_new(ERROR_CORRUPT, "a segment of the dump makes no sense");
		needed = MAX(needed, segment->p_filesz ? segment->p_offset + segment->p_filesz : 0);
	}
	TRY(check_within(size, 0, needed));
	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
		if (segment->p_type == PT_NOTE && (note_bytes += segment->p_filesz) <= size)
			TRY(read_notes(parser, segment));
		if (segment->p_type == PT_LOAD && segment->p_filesz &&
		    segment->p_vaddr <= UINT64_MAX - segment->p_filesz)
			core->extents[core->extent_count++] =
				(struct memory_extent){ segment->p_vaddr, segment->p_filesz,
							segment->p_offset };
	}
	if (!core->extent_count || !parser->threads.count)
		return error_new(ERROR_CORRUPT, "the dump has no memory or no threads");
	qsort(core->extents, core->extent_count, sizeof(*core->extents), by_address);
	core->thread_count = parser->threads.count;
	TRY_ALLOC(core->threads = vector_to_arena(&parser->threads, parser->arena));
	return NULL;
}

struct error *core_file_parse(const struct memory_reader *file, uint64_t size, struct arena *arena,
			      struct core_file *ret)
{
	struct parser parser = { file, arena, .core = ret };
	*ret = (struct core_file){ 0 };
	struct error *err = parse(&parser, size);
	vector_deinit(&parser.threads);
	return err;
}

struct error *core_file_find_gaps(const struct core_file *core, struct heap_range range, gap_list *out)
{
	const struct memory_extent *extent = core->extents, *end = extent + core->extent_count;
	for (size_t count = core->extent_count; count > 1; count -= count / 2)
		extent += extent[count / 2].address <= range.start ? count / 2 : 0;
	for (; range.start < range.end; extent++) {
		uint64_t next = extent < end ? MIN(extent->address, range.end) : range.end;
		TRY_ALLOC(next <= range.start || vector_push(out, (struct heap_range){ range.start, next }));
		range.start = extent < end ? MAX(range.start, extent->address + extent->size) : range.end;
	}
	return NULL;
}
