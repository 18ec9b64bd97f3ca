/* The follower of address ranges, against a simulated GC that moves objects one by one. */
#include "support/test.h"

#include "allocations/movement.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/util.h"
#include "diagnostics/gc_telemetry.h"
#include "diagnostics/runtime_events.h"

#define YOUNG (64 * MIB)
#define OLD (32 * MIB)
#define LARGE (96 * MIB)
#define PINNED (128 * MIB)
#define SPACE (16 * MIB)

static struct error *send(struct movement *movement, uint32_t id, struct buffer *payload)
{
	struct nettrace_event event = { .provider = NETTRACE_PROVIDER_RUNTIME,
					.id = id,
					.version = 3,
					.payload = (const uint8_t *)payload->data,
					.payload_size = (uint32_t)payload->size };
	struct error *error = movement_event(movement, &event);
	buffer_deinit(payload);
	return error;
}

static struct error *send_gc(struct movement *movement, uint32_t id, uint32_t number, uint32_t depth)
{
	struct buffer payload = { 0 };
	buffer_u32(&payload, number);
	buffer_u32(&payload, depth);
	return send(movement, id, &payload);
}

static void send_listing(struct movement *movement)
{
	const struct labelled_range listed[] = {
		{ OLD, SPACE, 2 }, { YOUNG, SPACE, 0 }, { LARGE, SPACE, 3 }, { PINNED, SPACE, 4 }
	};
	for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
		struct buffer payload = { 0 };
		buffer_u8(&payload, (uint8_t)listed[i].label);
		buffer_u64(&payload, listed[i].address);
		buffer_u64(&payload, SPACE);
		buffer_u64(&payload, SPACE);
		assert_ok(send(movement, EVENT_GC_GENERATION_RANGE, &payload));
	}
}

static void start_gc(struct movement *movement, uint32_t number, uint32_t depth)
{
	assert_ok(send_gc(movement, EVENT_GC_START, number, depth));
	send_listing(movement);
}

static void end_gc(struct movement *movement, uint32_t number)
{
	send_listing(movement);
	assert_ok(send_gc(movement, EVENT_GC_END, number, 0));
}

static struct error *report(struct movement *movement, uint64_t from, uint64_t to, uint64_t length)
{
	struct buffer payload = { 0 };
	buffer_u32(&payload, 0);
	buffer_u32(&payload, 1);
	buffer_u16(&payload, 0);
	buffer_u64(&payload, from);
	if (to != from)
		buffer_u64(&payload, to);
	buffer_u64(&payload, length);
	return send(movement, to != from ? EVENT_GC_BULK_MOVED_RANGES : EVENT_GC_BULK_SURVIVING_RANGES,
		    &payload);
}

static void follow(struct movement *movement, uint64_t address, uint64_t length, uint64_t label)
{
	assert_ok(movement_follow(movement, (struct labelled_range){ address, length, label }));
}

static uint64_t label_in(const struct labelled_range *ranges, size_t count, uint64_t address)
{
	size_t i = labelled_range_after(ranges, count, address);
	return i < count && ranges[i].address <= address ? ranges[i].label + address - ranges[i].address : 0;
}

static uint64_t label_at(const struct movement *movement, uint64_t address)
{
	_cleanup_free_ struct labelled_range *ranges = NULL;
	size_t count = 0;
	assert_ok(movement_ranges(movement, &ranges, &count));
	return label_in(ranges, count, address);
}

static int set_up(void **state)
{
	assert_ok(movement_create(100000, (struct movement **)state));
	return 0;
}

static int tear_down(void **state)
{
	movement_destroy(*state);
	return 0;
}

struct object {
	uint64_t address, size, label; /* a label of 0 is not followed */
};

struct world {
	VECTOR(struct object) objects; /* in order of address */
	uint64_t random, next_label, old_end;
};

static void allocate(struct world *world, struct movement *movement)
{
	for (uint64_t address = YOUNG, i = 0; i < 300; i++) {
		bool large = test_random_below(&world->random, 100) == 0;
		struct object object = { address,
					 24 + 8 * test_random_below(&world->random, large ? 20000 : 20), 0 };
		if (test_random_below(&world->random, 4)) {
			object.label = world->next_label;
			world->next_label += object.size;
			follow(movement, object.address, object.size, object.label);
		}
		assert_true(vector_push(&world->objects, object));
		address += object.size + (test_random_below(&world->random, 50) ? 0 : MIB - 64);
		if (address > YOUNG + SPACE - MIB)
			break;
	}
}

static void collect(struct world *world, struct movement *movement, uint32_t number)
{
	bool full = test_random_below(&world->random, 3) == 0, compact = test_random_below(&world->random, 2);
	if (full && compact)
		world->old_end = OLD;
	start_gc(movement, number, full ? 2 : 0);
	struct labelled_range plug = { 0 }; /* its label is where it goes */
	size_t kept = 0;
	vector_for_each(object, &world->objects) {
		bool young = object->address >= YOUNG;
		if (!young && !full) {
			world->objects.items[kept++] = *object;
			continue;
		}
		if (test_random_below(&world->random, 3) == 0)
			continue;
		uint64_t to = young || compact ? world->old_end : object->address;
		world->old_end = MAX(world->old_end, to + object->size);
		if (plug.address + plug.length != object->address || plug.label + plug.length != to) {
			assert_ok(report(movement, plug.address, plug.label, plug.length));
			plug = (struct labelled_range){ object->address, 0, to };
		}
		plug.length += object->size;
		world->objects.items[kept++] = (struct object){ to, object->size, object->label };
	}
	world->objects.count = kept;
	assert_ok(report(movement, plug.address, plug.label, plug.length));
	end_gc(movement, number);
}

static void assert_follows_exactly(const struct world *world, const struct movement *movement)
{
	struct labelled_range *ranges;
	size_t count;
	assert_ok(movement_ranges(movement, &ranges, &count));
	uint64_t bytes = 0;
	for (size_t i = 0; i < world->objects.count; i++) {
		const struct object *object = &world->objects.items[i];
		assert_int_equal(label_in(ranges, count, object->address), object->label);
		bytes += object->label ? object->size : 0;
	}
	for (size_t i = 0; i < count; i++) {
		assert_true(i == 0 || ranges[i - 1].address + ranges[i - 1].length <= ranges[i].address);
		bytes -= ranges[i].length;
	}
	free(ranges);
	assert_int_equal(bytes, 0);
}

static void follows_a_simulated_heap(void **state)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct world world = { .random = seed, .next_label = 8, .old_end = OLD };
		movement_reset(*state);
		for (uint32_t number = 1; number <= 30; number++) {
			allocate(&world, *state);
			collect(&world, *state, number);
			assert_follows_exactly(&world, *state);
		}
		vector_deinit(&world.objects);
	}
}

static void a_foreground_gc_reuses_swept_space(void **state)
{
	struct movement *movement = *state;
	follow(movement, OLD, 64, 1000);
	start_gc(movement, 1, 2);
	start_gc(movement, 2, 0);
	assert_ok(report(movement, YOUNG, OLD, 32));
	end_gc(movement, 2);
	assert_ok(report(movement, OLD, OLD, 64));
	end_gc(movement, 1);
	assert_int_equal(label_at(movement, OLD), 0);
	assert_int_equal(label_at(movement, OLD + 32), 1032);
}

static void a_background_gc_applies_when_it_reports(void **state)
{
	struct movement *movement = *state;
	follow(movement, OLD, 64, 1000);
	follow(movement, YOUNG, 32, 2000);
	start_gc(movement, 1, 2);
	assert_ok(report(movement, OLD, OLD, 32));
	assert_ok(report(movement, YOUNG, YOUNG, 32));
	assert_ok(send(movement, EVENT_GC_RESTART_BEGIN, &(struct buffer){ 0 }));
	follow(movement, OLD + 1024, 32, 3000);

	start_gc(movement, 2, 0);
	assert_ok(report(movement, YOUNG, OLD + 512, 32));
	end_gc(movement, 2);
	end_gc(movement, 1);
	assert_int_equal(label_at(movement, OLD), 1000);
	assert_int_equal(label_at(movement, OLD + 32), 0);
	assert_int_equal(label_at(movement, OLD + 512), 2000);
	assert_int_equal(label_at(movement, OLD + 1024), 3000);
}

static void restart(struct movement *movement)
{
	assert_ok(send(movement, EVENT_GC_RESTART_BEGIN, &(struct buffer){ 0 }));
}

static void begin_sweep(struct movement *movement)
{
	struct buffer payload = { 0 };
	buffer_u32(&payload, SUSPEND_FOR_BACKGROUND_GC);
	assert_ok(send(movement, EVENT_GC_SUSPEND_BEGIN, &payload));
	restart(movement);
}

static void send_heap_history(struct movement *movement, uint64_t large_bytes, uint64_t pinned_bytes)
{
	struct gc_heap_history heap = {
		.generations = { [3].unpinned_survivors = large_bytes, [4].unpinned_survivors = pinned_bytes }
	};
	struct buffer payload = { 0 };
	buffer_append(&payload, (uint8_t[82]){ 0 }, 82);
	buffer_u32(&payload, GC_GENERATIONS);
	buffer_append(&payload, &heap, sizeof(heap));
	assert_ok(send(movement, EVENT_GC_PER_HEAP_HISTORY, &payload));
}

/* Takes a snapshot, and asserts after which one each address was last doubted; 0 for never. */
static void assert_doubts(struct movement *movement, uint64_t promoted, uint64_t large, uint64_t pinned)
{
	struct identity identity = { 0 };
	assert_ok(movement_mark(movement, &identity));
	const uint64_t addresses[] = { OLD, OLD + 512, LARGE, PINNED },
		       expected[] = { 0, promoted, large, pinned };
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		assert_int_equal(label_in(identity.doubts, identity.doubt_count, addresses[i]), expected[i]);
	free(identity.ranges);
	free(identity.doubts);
}

static void follow_each_generation(struct movement *movement)
{
	follow(movement, OLD, 64, 1000);
	follow(movement, YOUNG, 32, 2000);
	follow(movement, PINNED, 200, 3000);
	follow(movement, LARGE, 100000, 4000);
	assert_doubts(movement, 0, 0, 0);
}

static void promote_in_foreground(struct movement *movement, uint32_t number)
{
	start_gc(movement, number, 0);
	assert_ok(report(movement, YOUNG, OLD + 512, 32));
	send_heap_history(movement, 0, 0);
	end_gc(movement, number);
	restart(movement);
}

static void finish_background_gc(struct movement *movement, uint32_t number)
{
	assert_ok(report(movement, OLD, OLD, 1024));
	assert_ok(report(movement, LARGE, LARGE, 100000));
	assert_ok(report(movement, PINNED, PINNED, 200));
	restart(movement);
	end_gc(movement, number);
}

static void doubts_gen_0_only_once_a_background_gc_sweeps(void **state)
{
	struct movement *movement = *state;
	for (int swept_first = 0; swept_first < 2; swept_first++) {
		movement_reset(movement);
		follow_each_generation(movement);
		start_gc(movement, 1, 2);
		restart(movement);
		if (swept_first)
			begin_sweep(movement);
		promote_in_foreground(movement, 2);
		begin_sweep(movement);
		finish_background_gc(movement, 1);
		send_heap_history(movement, 100000, 200);
		assert_doubts(movement, swept_first, 0, 0);
		assert_int_equal(label_at(movement, OLD + 512), 2000);
	}
}

static void doubts_the_loh_and_the_poh_only_if_they_grew_after_the_sweep(void **state)
{
	/* What two heaps held at the end of the sweep, and the doubts that follow. */
	static const struct {
		uint64_t large[2], pinned[2], large_doubt, pinned_doubt;
	} sweeps[] = {
		{ { 100000, 0 }, { 150, 50 }, 0, 0 },
		{ { 100024, 24 }, { 174, 74 }, 0, 0 }, /* with segments */
		{ { 100024, 24 }, { 174, 26 }, 0, 3 },
		{ { 100000, 0 }, { 150, 0 }, 0, 4 },
		{ { 0, 0 }, { 150, 50 }, 5, 5 },
		{ { 100000, 0 }, { 150, 50 }, 5, 5 },
		{ { 0, 0 }, { 0, 0 }, 7, 7 },
	};
	struct movement *movement = *state;
	follow_each_generation(movement);
	for (uint32_t i = 0; i < ARRAY_SIZE(sweeps); i++) {
		start_gc(movement, i + 1, 2);
		begin_sweep(movement);
		finish_background_gc(movement, i + 1);
		for (int heap = 0; heap < 2; heap++)
			send_heap_history(movement, sweeps[i].large[heap], sweeps[i].pinned[heap]);
		assert_doubts(movement, 0, sweeps[i].large_doubt, sweeps[i].pinned_doubt);
	}
}

static void refuses_to_guess(void **state)
{
	struct movement *movement = *state;
	assert_ok(send_gc(movement, EVENT_GC_END, 4, 2)); /* harmless while nothing is followed */
	follow(movement, OLD, 64, 1000);
	assert_error(send_gc(movement, EVENT_GC_END, 5, 2), ERROR_GONE, "survived GC 5");
	start_gc(movement, 6, 2);
	assert_error(send_gc(movement, EVENT_GC_END, 6, 2), ERROR_GONE, "survived GC 6");
	assert_error(send_gc(movement, EVENT_GC_START, 8, 0), ERROR_GONE, "survived GC 7");
	start_gc(movement, 7, 0);
	assert_error(report(movement, YOUNG, UINT64_MAX - 8, 64), ERROR_CORRUPT, "address space");
	assert_error(send(movement, EVENT_GC_BULK_MOVED_RANGES, &(struct buffer){ 0 }), ERROR_CORRUPT,
		     "too soon");
}

static void stops_at_its_limit(void **state)
{
	for (uint64_t i = 0; i < 100000; i++)
		follow(*state, OLD + 64 * i, 24, 8 * i);
	assert_error(movement_follow(*state, (struct labelled_range){ YOUNG, 24, 8 }), ERROR_LIMIT, "100000");
	movement_reset(*state);
	assert_error(movement_follow(*state, (struct labelled_range){ YOUNG, UINT64_C(1) << 56, 8 }),
		     ERROR_LIMIT, "100000");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(follows_a_simulated_heap),
		TEST(a_foreground_gc_reuses_swept_space),
		TEST(a_background_gc_applies_when_it_reports),
		TEST(doubts_gen_0_only_once_a_background_gc_sweeps),
		TEST(doubts_the_loh_and_the_poh_only_if_they_grew_after_the_sweep),
		TEST(refuses_to_guess),
		TEST(stops_at_its_limit),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
