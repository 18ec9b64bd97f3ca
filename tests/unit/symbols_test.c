/* Names, source lines, and the readers of assemblies and PDBs. */
#include "support/test.h"

#include <fcntl.h>

#include "allocations/assembly_file.h"
#include "allocations/source_line.h"
#include "base/io.h"
#include "base/util.h"
#include "diagnostics/type_name.h"
#include "model/method_name.h"

static void methods_read_as_they_were_written(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "Shop.Cart", "Add", "Shop.Cart.Add" },
		{ "Shop.Cart+Line", ".ctor", "Shop.Cart.Line.Line" },
		{ "Shop.Cart", ".cctor", "Shop.Cart.Cart (static)" },
		{ "Shop.Cart+<AddAsync>d__3", "MoveNext", "Shop.Cart.AddAsync" },
		{ "Shop.Cart+<Find>d__4`1[System.__Canon]", "MoveNext", "Shop.Cart.Find" },
		{ "Shop.Cart+<All>d__5", "System.Collections.IEnumerable.GetEnumerator",
		  "Shop.Cart.All.GetEnumerator" },
		{ "Shop.Cart+<Shop-IBag<T>-All>d__6", "MoveNext", "Shop.Cart.Shop.IBag<T>.All" },
		{ "Shop.Cart+<>c", "<Add>b__3_0", "Shop.Cart.Add (lambda)" },
		{ "Shop.Cart+<>c", "<.ctor>b__0_0", "Shop.Cart.Cart (lambda)" },
		{ "Shop.Cart+<>c__DisplayClass3_0+<<Add>b__0>d", "MoveNext", "Shop.Cart.Add (lambda)" },
		{ "Shop.Cart+<<Add>g__Check|3_0>d", "MoveNext", "Shop.Cart.Add.Check" },
		{ "Program+<<Main>$>d__0", "MoveNext", "Program.Main" },
		{ "Program+<>c", "<<Main>$>b__0_0", "Program.Main (lambda)" },
		{ "Shop.Map`2+Entry[System.Int32,Shop.Cart+Line]", "Grow", "Shop.Map<T1, T2>.Entry.Grow" },
		{ "Butik.Påse`1[System.__Canon]", "Lägg", "Butik.Påse<T>.Lägg" },
		{ "", "Global", "Global" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_buffer_ struct buffer name = { 0 };
		method_name_append(&name, cases[i][0], cases[i][1]);
		assert_string_equal(buffer_text(&name), cases[i][2]);
	}
}

static void types_read_as_in_csharp(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{ "System.Byte[]", "System.Byte[]" },
		{ "System.Int32[,][]", "System.Int32[][,]" },
		{ "A.List`1[A.Cart+Line][]", "A.List<A.Cart.Line>[]" },
		{ "A.Map`2+Entry[A.List`1[A.B[]],A.C[,]][]", "A.Map<A.List<A.B[]>, A.C[,]>.Entry[]" },
		{ "Entry[A.B,A.C]", "Entry<A.B, A.C>" },
		{ "A.List`1[[A.B, Shop, Version=1.0.0.0]]", "A.List<A.B>" },
		{ "A.List`1", "A.List`1" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_buffer_ struct buffer name = { 0 };
		type_name_append(&name, cases[i][0]);
		assert_string_equal(buffer_text(&name), cases[i][1]);
	}
}

#define NEWOBJ 0x73, 1, 0, 0, 6
#define NEWARR 0x8d, 1, 0, 0, 1
#define NOTHING 0, 0, 0, 0, 0

/*
 * Lines 10, 11 and 12 have five bytes of IL each, and then comes code that the compiler added. Line 11 is
 * unmapped. From 100 on, line 10 comes again in two parts, with an inlined method's branch between them.
 */
static uint32_t line_at(const uint8_t il[20], bool optimized, uint32_t offset, bool allocates_array)
{
	struct sequence_point items[] = { { 0, 1, 10 }, { 5, 1, 11 }, { 10, 1, 12 }, { 15, 1, 0 } };
	static const struct il_mapping mappings[] = { { 0, -2 },  { 10, 0 },  { 50, 10 },  { 70, 15 },
						      { 80, -3 }, { 100, 0 }, { 110, -1 }, { 120, 4 } };
	struct code code = { .start = 1000,
			     .optimized = optimized,
			     .mappings = mappings,
			     .mapping_count = ARRAY_SIZE(mappings) };
	const struct sequence_point *point = source_line_find(
		&(struct call_site){ &code, code.start + offset, allocates_array },
		&(sequence_points){ items, ARRAY_SIZE(items), 0 }, cursor_over(il, 20, "IL"));
	return point ? point->line : 0;
}

static void a_doubtful_line_is_no_line(void **state)
{
	(void)state;
	static const uint8_t objects[20] = { NEWOBJ, NEWOBJ, NEWOBJ, NEWOBJ };
	assert_int_equal(line_at(objects, false, 10, false), 0); /* a call that ends the prolog */
	assert_int_equal(line_at(objects, false, 50, false), 10);
	assert_int_equal(line_at(objects, false, 75, false), 0);
	assert_int_equal(line_at(objects, false, 85, false), 0);
	assert_int_equal(line_at(objects, true, 50, false), 0); /* it could be line 11's */
	assert_int_equal(line_at(objects, true, 60, false), 12);
	assert_int_equal(line_at(objects, true, 105, false),
			 10); /* line 11 can only follow its second part */
	assert_int_equal(line_at(objects, true, 125, false), 0);

	static const uint8_t with_array[20] = { NOTHING, NEWARR, NEWOBJ };
	assert_int_equal(line_at(with_array, true, 30, true), 11);
	assert_int_equal(line_at(with_array, true, 60, true), 0); /* moved there, or inlined into line 12 */
	assert_int_equal(line_at(with_array, true, 60, false), 12);
	assert_int_equal(line_at(with_array, true, 30, false), 0);
	assert_int_equal(line_at(with_array, true, 115, true), 0); /* or inlined into line 12 */
}

/* How many methods are in Sites.cs, with sequence points that lie within their IL. */
static struct error *count_methods(const struct buffer *assembly, const struct buffer *bytes, size_t *ret)
{
	_cleanup_vector_ sequence_points points = { 0 };
	struct assembly_file file;
	struct metadata pdb;
	TRY(assembly_file_parse(assembly->data, assembly->size, &file));
	TRY(pdb_parse(bytes->data, bytes->size, file.pdb_id ?: (uint8_t[PDB_ID_SIZE]){ 0 }, &pdb));
	*ret = 0;
	for (uint32_t row = 1; row <= MIN(file.metadata.tables[TABLE_METHOD_DEF].rows, 200); row++) {
		_cleanup_buffer_ struct buffer name = { 0 };
		struct cursor body;
		TRY(pdb_sequence_points(&pdb, TABLE_METHOD_DEF << 24 | row, &points));
		if (!points.count)
			continue;
		TRY(assembly_file_method_body(&file, TABLE_METHOD_DEF << 24 | row, &body));
		TRY(pdb_document_name(&pdb, points.items[0].document, &name));
		*ret += strcmp(buffer_text(&name), "./tests/targets/Allocator/Sites.cs") == 0 &&
			vector_last(&points)->il_offset < cursor_left(&body);
	}
	return assembly_file_check_pdb(&file, bytes, &pdb);
}

static void no_damage_to_a_pdb_goes_unnoticed(void **state)
{
	(void)state;
	_cleanup_buffer_ struct buffer assembly = { 0 }, pdb = { 0 };
	assert_ok(io_read_file(AT_FDCWD, "build/targets/Allocator/Allocator.dll", MIB, &assembly));
	assert_ok(io_read_file(AT_FDCWD, "build/targets/Allocator/Allocator.pdb", MIB, &pdb));
	size_t methods = 0, found = 0;
	assert_ok(count_methods(&assembly, &pdb, &methods));
	assert_true(methods >= 20);

	uint64_t random = 1;
	for (int round = 0; round < 2000; round++) {
		_cleanup_buffer_ struct buffer copy = { 0 };
		bool of_pdb = round % 2;
		buffer_append(&copy, (of_pdb ? &pdb : &assembly)->data, (of_pdb ? &pdb : &assembly)->size);
		test_mutate(&random, copy.data, copy.size);
		_cleanup_error_ struct error *error =
			count_methods(of_pdb ? &assembly : &copy, of_pdb ? &copy : &pdb, &found);
		assert_true(error || !of_pdb || found == methods);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(methods_read_as_they_were_written),
		cmocka_unit_test(types_read_as_in_csharp),
		cmocka_unit_test(a_doubtful_line_is_no_line),
		cmocka_unit_test(no_damage_to_a_pdb_goes_unnoticed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
