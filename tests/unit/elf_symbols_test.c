#include "unmanaged/elf_symbols.h"

#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "support/test.h"
#include "unmanaged/demangle.h"

static void simple_names_are_made_readable_and_the_rest_are_kept(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{ "_ZN4shop4Cart3addEi", "shop::Cart::add" },
		{ "_ZNK4shop4Cart5totalB5cxx11Ev", "shop::Cart::total" },
		{ "_ZN4shop4CartC2Ev", "shop::Cart::Cart" },
		{ "_ZN4shop4CartD1Ev", "shop::Cart::~Cart" },
		{ "_ZN12_GLOBAL__N_14growEm", "(anonymous namespace)::grow" },
		{ "_ZL6helperv", "helper" },
		{ "_ZSt9terminatev", "std::terminate" },
		{ "_ZNSt6vectorIiSaIiEE7reserveEm", "std::vector<...>::reserve" },
		{ "_ZNSt6vectorIN4shop5EntryESaIS1_EE17_M_realloc_insertIJRKS1_EEEvPS1_DpOT_",
		  "std::vector<...>::_M_realloc_insert<...>" },
		{ "_ZN4shop4RingIA8_cLm16ELNS_4ModeE2EEC2Ev", "shop::Ring<...>::Ring" },
		{ "_ZNSaIcED1Ev", "std::allocator<...>::~allocator" },
		{ "_ZN4shop4CartpLERKS0_", "shop::Cart::operator+=" },
		{ "_Znwm", "operator new" },
		{ "_ZZ4mainENKUlvE_clEv" },
		{ "_ZN4shop4RingIXplLi1ELi2EEE3addEv" },
		{ "_ZN4shop99Cart" },
		{ "_ZN4shop" },
		{ "_Z" },
		{ "malloc" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_buffer_ struct buffer text = { 0 };
		demangle_append(&text, cases[i][0]);
		assert_string_equal(buffer_text(&text), cases[i][1] ? cases[i][1] : cases[i][0]);
		/* The sanitizer sees any read past the end of one that was cut short. */
		for (size_t length = 0; cases[i][0][length]; length++) {
			_cleanup_free_ char *cut = strndup(cases[i][0], length);
			demangle_append(&text, cut);
		}
	}
}

static void what_is_no_elf_file_is_refused(void **state)
{
	(void)state;
	_cleanup_close_ int fd = open("Makefile", O_RDONLY | O_CLOEXEC);
	_cleanup_arena_ struct arena arena = { 0 };
	const char *name = NULL;
	assert_error(elf_symbols_find(fd, &(uint64_t){ 4096 }, 1, &arena, &name), ERROR_CORRUPT,
		     "no symbol table");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(simple_names_are_made_readable_and_the_rest_are_kept),
		cmocka_unit_test(what_is_no_elf_file_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
