/* The record codec, and the two things built on it: messages and snapshot files. */
#include "base/message.h"
#include "base/unknown.h"
#include "model/snapshot_file.h"
#include "support/record_copy.h"
#include "support/test.h"

#include <sys/mman.h>
#include <sys/stat.h>

enum colour { RED, GREEN, COLOUR_COUNT };

struct point {
	int32_t x;
	uint64_t weight;
};

struct row {
	const char *name, *note;
	enum colour colour;
	struct point *points;
	size_t point_count;
};

struct sample {
	bool flag;
	int64_t offset;
	double share;
	struct point corners[2];
	struct row *rows;
	size_t row_count;
	const char **words;
	size_t word_count;
	uint32_t *rising;
	uint16_t *small;

	struct packed packed_rising, packed_small;
	size_t count;
};

static const struct field point_fields[] = { FIELD(struct point, x), FIELD(struct point, weight) };
static const struct record_type point_record = RECORD_TYPE(struct point, point_fields);
static const struct field row_fields[] = {
	FIELD(struct row, name),
	FIELD_NULLABLE(struct row, note),
	FIELD_ENUM(struct row, colour, COLOUR_COUNT),
	FIELD_LIST(struct row, points, point_count, &point_record),
};
static const struct record_type row_record = RECORD_TYPE(struct row, row_fields);
static const struct field sample_fields[] = {
	FIELD(struct sample, flag),
	FIELD(struct sample, offset),
	FIELD(struct sample, share),
	FIELD_ARRAY(struct sample, corners, &point_record),
	FIELD_LIST(struct sample, rows, row_count, &row_record),
	FIELD_STRINGS(struct sample, words, word_count),
	FIELD_DELTA_COLUMN(struct sample, rising, count),
	FIELD_COLUMN(struct sample, small, count),
	FIELD_PACKED(struct sample, packed_rising, count, uint32_t, FIELD_KIND_DELTA_COLUMN),
	FIELD_PACKED(struct sample, packed_small, count, uint16_t, FIELD_KIND_COLUMN),
};
static const struct record_type sample_record = RECORD_TYPE(struct sample, sample_fields);
static const struct section_type sample_section = { "sample", &sample_record, NULL };

static struct sample make_sample(struct arena *arena, uint64_t *random, size_t count)
{
	static struct point points[] = { { INT32_MIN, UNKNOWN }, { INT32_MAX, 0 } };
	static struct row rows[] = { { "é\n", NULL, GREEN, points, 2 }, { "", "note", RED, NULL, 0 } };
	static const char *words[] = { "one", "" };
	struct sample sample = { true, INT64_MIN, 0.25, { { -1, 7 }, { 2, 8 } }, rows,
				 2,    words,	  2,	.count = count };
	sample.rising = arena_new(arena, uint32_t, count);
	sample.small = arena_new(arena, uint16_t, count);
	struct packer rising, small;
	assert_ok(packer_init(&rising, arena, count) ?: packer_init(&small, arena, count));
	for (size_t i = 0; i < count; i++) {
		/* Blocks of every width, at any height. */
		size_t block = i / PACKED_BLOCK;
		packer_add(&rising, sample.rising[i] = (uint32_t)(block * 1000003 +
								  (test_random(random) >> 32 >> block % 33)));
		packer_add(&small, sample.small[i] =
					   (uint16_t)(test_random(random) >> test_random_below(random, 64)));
	}
	packer_finish(&rising);
	packer_finish(&small);
	sample.packed_rising = rising.packed;
	sample.packed_small = small.packed;
	return sample;
}

static void assert_same(const struct sample *found, const struct sample *expected)
{
	assert_true(found->flag && found->offset == INT64_MIN && found->share == 0.25);
	assert_true(found->corners[0].x == -1 && found->corners[1].weight == 8);
	assert_int_equal(found->row_count, 2);
	assert_string_equal(found->rows[0].name, "é\n");
	assert_true(!found->rows[0].note && found->rows[0].colour == GREEN && !found->rows[1].point_count);
	assert_true(found->rows[0].points[0].x == INT32_MIN && found->rows[0].points[0].weight == UNKNOWN);
	assert_string_equal(found->words[0], "one");
	assert_int_equal(found->count, expected->count);
	assert_memory_equal(found->rising, expected->rising, expected->count * sizeof(uint32_t));
	assert_memory_equal(found->small, expected->small, expected->count * sizeof(uint16_t));
	for (size_t i = 0; i < expected->count; i++)
		assert_true(packed_get(&found->packed_rising, i) == expected->rising[i] &&
			    packed_get(&found->packed_small, i) == expected->small[i]);
	struct packed_reader reader = { .packed = &found->packed_rising };
	for (size_t i = 0; i + 1 < expected->count; i++) {
		uint32_t pair[2];
		packed_get_pair(&found->packed_rising, i, &pair[0], &pair[1]);
		assert_memory_equal(pair, &expected->rising[i], sizeof(pair));
		assert_int_equal(packed_read(&reader, i), expected->rising[i]);
	}
}

static void a_copy_equals_its_original(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 50; seed++) {
		_cleanup_arena_ struct arena arena = { 0 };
		uint64_t random = seed;
		struct sample sample = make_sample(&arena, &random, seed * 200), copy;
		assert_ok(record_copy(&sample_record, &sample, &arena, &copy));
		assert_same(&copy, &sample);
	}
}

static void fields_may_come_and_go(void **state)
{
	(void)state;
	const struct record_type only_x = { sizeof(struct point), point_fields, 1 };
	_cleanup_arena_ struct arena arena = { 0 };
	for (int newer_writer = 0; newer_writer < 2; newer_writer++) {
		_cleanup_buffer_ struct buffer bytes = { 0 };
		struct point point = { 5, 6 };
		record_encode(newer_writer ? &point_record : &only_x, &point, &bytes);
		struct cursor in = cursor_over(bytes.data, bytes.size, "a point");
		assert_ok(record_decode(newer_writer ? &only_x : &point_record, &in, &arena, &point));
		assert_int_equal(point.x, 5);
		assert_int_equal(point.weight, newer_writer ? 0 : UNKNOWN);
	}
}

static void broken_promises_are_refused(void **state)
{
	(void)state;
	_cleanup_arena_ struct arena arena = { 0 };
	struct row row;
	assert_error(record_copy(&row_record, &(struct row){ .name = NULL }, &arena, &row), ERROR_CORRUPT,
		     "name");
	assert_error(
		record_copy(&row_record, &(struct row){ .name = "", .colour = COLOUR_COUNT }, &arena, &row),
		ERROR_CORRUPT, "colour is out of range");
	uint64_t random = 1;
	struct sample sample = make_sample(&arena, &random, 3), copy;
	sample.small = NULL;
	assert_error(record_copy(&sample_record, &sample, &arena, &copy), ERROR_CORRUPT, "small is missing");
}

static void whatever_decodes_can_be_read(void **state)
{
	(void)state;
	size_t accepted = 0;
	for (uint64_t seed = 0; seed < 20000; seed++) {
		_cleanup_arena_ struct arena arena = { 0 };
		_cleanup_buffer_ struct buffer bytes = { 0 };
		uint64_t random = seed;
		struct sample sample = make_sample(&arena, &random, 5), copy;
		record_encode(&sample_record, &sample, &bytes);
		test_mutate(&random, bytes.data, bytes.size);
		struct cursor in = cursor_over(bytes.data, bytes.size, "a sample");
		_cleanup_error_ struct error *err = record_decode(&sample_record, &in, &arena, &sample);
		if (!err)
			assert_ok(record_copy(&sample_record, &sample, &arena, &copy));
		accepted += !err;
	}
	assert_in_range(accepted, 100, 19000);
}

static void messages_carry_records_descriptors_and_errors(void **state)
{
	(void)state;
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_message_ struct message message = { 0 };
	uint64_t random = 1;
	struct sample sample = make_sample(&arena, &random, 10000), copy;
	int pair[2];
	assert_ok(message_socket_pair(pair));
	assert_error(message_receive(pair[1], MIB, 1, &message), ERROR_TIMEOUT, "no answer");

	assert_ok(message_send_fds(pair[0], 7, &sample_record, &sample, (int[]){ 0, 1 }, 2));
	assert_ok(message_receive(pair[1], MIB, -1, &message));
	assert_true(message.kind == 7 && message.fd_count == 2 && message.body.size > MESSAGE_PACKET_BYTES);
	assert_ok(message_decode(&message, &sample_record, &arena, &copy));
	assert_same(&copy, &sample);

	assert_ok(message_send_error(pair[0], &(struct error){ ERROR_BUSY, 0, "later" }));
	assert_error(message_receive(pair[1], 0, -1, &message), ERROR_BUSY, "later");
	assert_ok(message_send(pair[0], 7, &point_record, &sample.corners[0]));
	assert_error(message_receive(pair[1], 8, -1, &message), ERROR_LIMIT, "larger");
	close(pair[0]);
	assert_error(message_receive(pair[1], MIB, -1, &message), ERROR_GONE, "ended");
	close(pair[1]);
}

static int write_file(const struct sample *sample, const struct snapshot_file *from)
{
	int fd = memfd_create("snapshot", 0);
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	assert_ok(snapshot_writer_create(fd, &writer));
	assert_ok(from ? snapshot_writer_copy(writer, from, "sample")
		       : snapshot_writer_add(writer, &sample_section, sample));
	assert_ok(snapshot_writer_finish(writer));
	return fd;
}

static struct error *open_and_check(int fd)
{
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = NULL;
	TRY(snapshot_file_open(fd, &file));
	return snapshot_file_check(file);
}

static void sections_survive_a_rewrite(void **state)
{
	(void)state;
	_cleanup_arena_ struct arena arena = { 0 };
	uint64_t random = 1;
	struct sample sample = make_sample(&arena, &random, 1200001); /* in several frames */
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *first = NULL, *second = NULL;
	_cleanup_close_ int first_fd = write_file(&sample, NULL);
	assert_ok(snapshot_file_open(first_fd, &first));
	_cleanup_close_ int second_fd = write_file(NULL, first);
	assert_ok(snapshot_file_open(second_fd, &second));
	const void *loaded = NULL;
	assert_ok(snapshot_file_load(second, &sample_section, &arena, &loaded));
	assert_same(loaded, &sample);
	assert_error(snapshot_file_load(second, &(struct section_type){ .name = "other" }, &arena, &loaded),
		     ERROR_NOT_FOUND, "no other section");
}

static void any_damage_to_a_file_is_noticed(void **state)
{
	(void)state;
	_cleanup_arena_ struct arena arena = { 0 };
	uint64_t random = 1;
	struct sample sample = make_sample(&arena, &random, 5);
	_cleanup_close_ int fd = write_file(&sample, NULL);
	off_t size = lseek(fd, 0, SEEK_END);
	for (off_t at = 0; at < size; at++) {
		uint8_t byte = 0, changed;
		assert_int_equal(pread(fd, &byte, 1, at), 1);
		changed = byte ^ 0x10;
		assert_int_equal(pwrite(fd, &changed, 1, at), 1);
		if (at >= 12 && at < 16)
			assert_error(open_and_check(fd), ERROR_UNSUPPORTED, "newer heapwatch");
		else
			assert_error(open_and_check(fd), ERROR_CORRUPT, "snapshot file");
		assert_int_equal(pwrite(fd, &byte, 1, at), 1);
	}
	assert_ok(open_and_check(fd));
	while (size--) {
		assert_int_equal(ftruncate(fd, size), 0);
		assert_error(open_and_check(fd), ERROR_CORRUPT, size < 16 ? "not a heapwatch" : "cut short");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_equals_its_original),
		cmocka_unit_test(fields_may_come_and_go),
		cmocka_unit_test(broken_promises_are_refused),
		cmocka_unit_test(whatever_decodes_can_be_read),
		cmocka_unit_test(messages_carry_records_descriptors_and_errors),
		cmocka_unit_test(sections_survive_a_rewrite),
		cmocka_unit_test(any_damage_to_a_file_is_noticed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
