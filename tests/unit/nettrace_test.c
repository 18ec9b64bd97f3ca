#include "support/test.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "diagnostics/nettrace.h"

/* Every event written is this one of the runtime's. */
#define EVENT_ID 77

struct written {
	uint64_t thread;
	uint32_t sequence;
	uint64_t time_ns;
	bool sorted;
	uint32_t stack;
};

static void begin_object(struct buffer *stream, const char *name)
{
	buffer_append(stream, "\5\5\1", 3);
	buffer_u32(stream, 2);
	buffer_u32(stream, 2);
	buffer_u32(stream, strlen(name));
	buffer_printf(stream, "%s\6", name);
}

static void write_block(struct buffer *stream, const char *name, struct buffer *block)
{
	begin_object(stream, name);
	buffer_u32(stream, block->size);
	buffer_append(stream, "\0\0\0", -stream->size % 4);
	buffer_append(stream, block->data, block->size);
	buffer_u8(stream, 6);
	buffer_deinit(block);
}

static struct buffer begin_events(void)
{
	struct buffer block = { 0 };
	buffer_append(&block, (uint8_t[20]){ 20, 0, 1 }, 20);
	return block;
}

static struct buffer begin_stream(void)
{
	struct buffer stream = { 0 }, block = begin_events();
	_cleanup_buffer_ struct buffer definition = { 0 };
	buffer_append(&stream, "Nettrace\x14\0\0\0!FastSerialization.1", 32);
	begin_object(&stream, "Trace");
	buffer_append(&stream, (uint64_t[6]){ [3] = 1000000000, [4] = 8 }, 48);
	buffer_u8(&stream, 6);

	buffer_u32(&definition, 1);
	text_to_utf16(&definition, "Microsoft-Windows-DotNETRuntime");
	buffer_u16(&definition, 0);
	buffer_u32(&definition, EVENT_ID);
	buffer_append(&definition, (uint8_t[10]){ 0 }, 10); /* no name, no keywords */
	buffer_u32(&definition, 3);
	buffer_append(&block, (uint8_t[]){ 128, 0, definition.size }, 3);
	buffer_append(&block, definition.data, definition.size);
	write_block(&stream, "MetadataBlock", &block);
	return stream;
}

/* An event's payload is its time. */
static void write_events(struct buffer *stream, const struct written *events, size_t count)
{
	struct buffer block = begin_events();
	struct written last = { 0 };
	for (size_t i = 0; i < count; last = events[i++]) {
		const struct written *event = &events[i];
		bool follows = i && event->thread == last.thread && event->sequence == last.sequence + 1;
		buffer_u8(&block, (i ? 0 : 1 | 128) | (follows ? 0 : 2 | 4) | 8 | (event->sorted ? 64 : 0));
		if (!i)
			buffer_varint(&block, 1);
		if (!follows) {
			buffer_varint(&block, (uint32_t)(event->sequence - last.sequence - 1));
			buffer_varint(&block, event->thread);
			buffer_varint(&block, 0);
			buffer_varint(&block, event->thread);
		}
		buffer_varint(&block, event->stack);
		buffer_varint(&block, event->time_ns - last.time_ns);
		if (!i)
			buffer_varint(&block, 8);
		buffer_u64(&block, event->time_ns);
	}
	write_block(stream, "EventBlock", &block);
}

#define WRITE_EVENTS(stream, ...)                                                                            \
	write_events(stream, (struct written[]){ __VA_ARGS__ },                                              \
		     ARRAY_SIZE(((struct written[]){ __VA_ARGS__ })))

static void write_sequence_point(struct buffer *stream, uint64_t time_ns, uint64_t thread, uint32_t sequence)
{
	struct buffer block = { 0 };
	buffer_u64(&block, time_ns);
	buffer_u32(&block, 1);
	buffer_u64(&block, thread);
	buffer_u32(&block, sequence);
	write_block(stream, "SPBlock", &block);
}

static struct nettrace *read_stream(struct buffer *stream, int64_t clock_offset_ns)
{
	struct nettrace *reader = NULL;
	assert_ok(nettrace_create(clock_offset_ns, &reader));
	assert_ok(nettrace_feed(reader, stream->data, stream->size));
	buffer_deinit(stream);
	return reader;
}

static void an_event_waits_until_no_earlier_one_can_follow(void **state)
{
	(void)state;
	struct buffer stream = begin_stream(), stacks = { 0 };
	buffer_append(&stacks, (uint32_t[]){ 1, 1, 16 }, 12);
	buffer_append(&stacks, (uint64_t[]){ 0xaa, 0xbb }, 16);
	write_block(&stream, "StackBlock", &stacks);
	WRITE_EVENTS(&stream, { 7, 1, 110, true, 1 }, { 7, 2, 140, false, 0 }, { 8, 1, 120, true, 0 });
	struct nettrace *reader = read_stream(&stream, 100);

	assert_null(nettrace_next(reader, 9));
	const struct nettrace_event *event = nettrace_next(reader, UINT64_MAX);
	assert_true(event->provider == NETTRACE_PROVIDER_RUNTIME && event->id == EVENT_ID &&
		    event->version == 3);
	assert_true(event->time_ns == 10 && event->thread == 7 && event->frame_count == 2 &&
		    event->frames[1] == 0xbb);
	assert_int_equal(nettrace_next(reader, UINT64_MAX)->time_ns, 20);
	assert_null(nettrace_next(reader, UINT64_MAX));
	nettrace_settle(reader);
	assert_int_equal(nettrace_next(reader, UINT64_MAX)->time_ns, 40);
	assert_int_equal(nettrace_status(reader).complete_until, 20);
	nettrace_destroy(reader);
}

static void losses_show_as_gaps_and_at_sequence_points(void **state)
{
	(void)state;
	struct buffer stream = begin_stream();
	WRITE_EVENTS(&stream, { 7, 1, 10, true, 0 }, { 7, 5, 20, false, 0 });
	write_sequence_point(&stream, 30, 7, 15);
	WRITE_EVENTS(&stream, { 7, 16, 40, true, 0 });
	write_sequence_point(&stream, 50, 7, 12);     /* a point may lag */
	WRITE_EVENTS(&stream, { 7, 1, 60, true, 0 }); /* a new thread with the same id */
	struct nettrace *reader = read_stream(&stream, 0);
	assert_int_equal(nettrace_status(reader).lost_events, 3 + 10);
	nettrace_destroy(reader);
}

/*
 * As the runtime writes: in each cycle, thread after thread, starting with the one that has the oldest event.
 */
static struct buffer random_stream(uint64_t *random, size_t *total)
{
	enum { THREADS = 4, MOST = 30 };
	struct buffer stream = begin_stream();
	uint32_t sequences[THREADS] = { 0 };
	uint64_t time_ns = 0;
	for (int cycle = 0; cycle < 6; cycle++) {
		struct written events[MOST], ordered[MOST] = { 0 };
		size_t count = 1 + test_random_below(random, MOST), written = 0;
		for (size_t i = 0; i < count; i++) {
			uint64_t thread = test_random_below(random, THREADS);
			events[i] = (struct written){ thread + 1, ++sequences[thread], ++time_ns, false, 0 };
		}
		for (size_t first = 0; first < count; first++) {
			uint64_t thread = events[first].thread;
			events[first].sorted = true;
			for (size_t i = first; thread && i < count; i++) {
				if (events[i].thread == thread) {
					ordered[written++] = events[i];
					events[i].thread = 0;
				}
			}
		}
		write_events(&stream, ordered, written);
	}
	buffer_u8(&stream, 1);
	*total = time_ns;
	return stream;
}

static void events_come_in_order_however_the_stream_is_cut(void **state)
{
	(void)state;
	uint64_t random = 1;
	for (int round = 0; round < 200; round++) {
		size_t total = 0, seen = 0;
		_cleanup_buffer_ struct buffer stream = random_stream(&random, &total);
		struct nettrace *reader = NULL;
		assert_ok(nettrace_create(0, &reader));
		for (size_t at = 0, size; at < stream.size; at += size) {
			size = 1 + test_random_below(&random, MIN(1 + round, stream.size - at));
			assert_ok(nettrace_feed(reader, stream.data + at, size));
			for (const struct nettrace_event *event;
			     (event = nettrace_next(reader, UINT64_MAX));) {
				assert_int_equal(event->time_ns, ++seen);
				assert_memory_equal(event->payload, &event->time_ns, 8);
			}
		}
		struct nettrace_status status = nettrace_status(reader);
		assert_int_equal(seen, total);
		assert_true(status.finished && !status.lost_events && !status.late_events &&
			    !status.kept_bytes);
		nettrace_destroy(reader);
	}
}

static void damage_is_an_error_and_no_crash(void **state)
{
	(void)state;
	uint64_t random = 2;
	size_t refused = 0, total = 0;
	for (int round = 0; round < 2000; round++) {
		_cleanup_buffer_ struct buffer stream = random_stream(&random, &total);
		test_mutate(&random, stream.data, stream.size);
		struct nettrace *reader = NULL;
		assert_ok(nettrace_create(0, &reader));
		_cleanup_error_ struct error *error = nettrace_feed(reader, stream.data, stream.size);
		refused += error != NULL;
		while (!error && nettrace_next(reader, UINT64_MAX))
			;
		nettrace_destroy(reader);
	}
	assert_true(refused > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_event_waits_until_no_earlier_one_can_follow),
		cmocka_unit_test(losses_show_as_gaps_and_at_sequence_points),
		cmocka_unit_test(events_come_in_order_however_the_stream_is_cut),
		cmocka_unit_test(damage_is_an_error_and_no_crash),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
