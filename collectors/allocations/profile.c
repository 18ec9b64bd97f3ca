#include "allocations/profile.h"

#include <math.h>

#include "allocations/movement.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "diagnostics/runtime_events.h"

/* AllocationSampled picks each byte with this chance. */
#define SAMPLING_CHANCE (1.0 / 102400)
#define MAX_TYPE_NAME_BYTES 2048 /* of UTF-16 */

/* A followed object's label is its site and its weight. */
#define WEIGHT_BITS 44
#define MAX_WEIGHT (((uint64_t)1 << WEIGHT_BITS) - 1)
_Static_assert(PROFILE_MAX_SITES + PROFILE_MAX_TYPES < 1 << (64 - WEIGHT_BITS), "a site must fit in a label");

struct sample {
	uint64_t address, bytes, weight_bytes;
	uint32_t type;
};

static size_t max_objects(const struct profile *profile)
{
	return profile->exact ? PROFILE_MAX_EXACT_OBJECTS : PROFILE_MAX_SAMPLED_OBJECTS;
}

DEFINE_CLEANUP(struct profile *, profile_destroy)

struct error *profile_create(bool exact, struct profile **ret)
{
	_cleanup_(profile_destroyp) struct profile *profile = calloc(1, sizeof(*profile));
	TRY_ALLOC(profile);
	profile->exact = exact;
	TRY_ALLOC(vector_push(&profile->frames, (struct profile_frame){ .code = NO_CODE }));
	TRY_ALLOC(vector_push(&profile->stacks, (struct allocation_stack){ 0, ALLOCATION_NONE }));
	TRY_ALLOC(vector_push(&profile->types, (struct profile_type){ 0 }));
	TRY(movement_create(max_objects(profile) + 1, &profile->movement));
	*ret = TAKE_PTR(profile);
	return NULL;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	code_map_deinit(&profile->code);
	vector_deinit(&profile->frames);
	vector_deinit(&profile->stacks);
	vector_deinit(&profile->types);
	vector_deinit(&profile->sites);
	map_deinit(&profile->frames_by_address);
	map_deinit(&profile->stacks_by_key);
	map_deinit(&profile->types_by_method_table);
	map_deinit(&profile->sites_by_key);
	intern_deinit(&profile->type_names);
	movement_destroy(profile->movement);
	free(profile);
}

/* A return address can lie just past its method's end, when the call was the last instruction. */
static uint32_t code_of(struct profile *profile, uint64_t return_address)
{
	return code_map_find(&profile->code, return_address - 1);
}

/* Gives 0 at the limit. */
static struct error *number_frame(struct profile *profile, uint64_t address, uint32_t *ret)
{
	const uint64_t *known = map_find(&profile->frames_by_address, address);
	uint32_t code = known ? profile->frames.items[*known].code : NO_CODE;
	if (known && (code == NO_CODE || !profile->code.codes.items[code].unloaded)) {
		*ret = *known;
		return NULL;
	}
	*ret = profile->frames.count < PROFILE_MAX_FRAMES ? profile->frames.count : 0;
	if (*ret) {
		TRY_ALLOC(vector_push(&profile->frames,
				      (struct profile_frame){ address, code_of(profile, address), false }));
		TRY_ALLOC(map_put(&profile->frames_by_address, address, *ret));
	}
	return NULL;
}

/* Gives 0 for an event with no frames, and at a limit. */
static struct error *number_stack(struct profile *profile, const struct nettrace_event *event, uint32_t *ret)
{
	struct allocation_stack stack = { .caller = ALLOCATION_NONE };
	*ret = 0;
	for (size_t i = event->frame_count; i-- > 0; stack.caller = *ret) {
		TRY(number_frame(profile, event->frames[i], &stack.frame));
		uint64_t key = (uint64_t)stack.caller << 32 | stack.frame;
		const uint64_t *known = map_find(&profile->stacks_by_key, key);
		if (!known && (!stack.frame || profile->stacks.count >= PROFILE_MAX_STACKS)) {
			*ret = 0;
			break;
		}
		*ret = known ? *known : profile->stacks.count;
		if (!known)
			TRY_ALLOC(vector_push(&profile->stacks, stack) &&
				  map_put(&profile->stacks_by_key, key, *ret));
	}
	return NULL;
}

static struct error *number_site(struct profile *profile, uint32_t stack, uint32_t type, uint32_t *ret)
{
	uint64_t key = (uint64_t)stack << 32 | type;
	const uint64_t *known = map_find(&profile->sites_by_key, key);
	if (!known && stack && profile->sites.count >= PROFILE_MAX_SITES)
		return number_site(profile, 0, type, ret);
	*ret = known ? *known : profile->sites.count;
	if (!known) {
		if (text_ends_with(profile->types.items[type].runtime_name ?: "", "[]"))
			profile->frames.items[profile->stacks.items[stack].frame].allocates_array = true;
		TRY_ALLOC(vector_push(&profile->sites,
				      (struct allocation_site){ .stack = stack, .type = type }));
		TRY_ALLOC(map_put(&profile->sites_by_key, key, *ret));
	}
	return NULL;
}

/* `name` is UTF-16, and empty if the event has none. Another name means that the old type was unloaded. */
static struct error *number_type(struct profile *profile, uint64_t method_table, struct cursor name,
				 uint32_t *ret)
{
	uint64_t hash = cursor_left(&name) ? map_hash(name.at, cursor_left(&name)) : 0;
	const uint64_t *known = map_find(&profile->types_by_method_table, method_table);
	uint64_t known_hash = known ? profile->types.items[*known].name_hash : 0;
	*ret = known ? *known : 0;
	if (!known || (hash && known_hash && hash != known_hash)) {
		*ret = profile->types.count < PROFILE_MAX_TYPES ? profile->types.count : 0;
		if (*ret)
			TRY_ALLOC(vector_push(&profile->types,
					      (struct profile_type){ .method_table = method_table }) &&
				  map_put(&profile->types_by_method_table, method_table, *ret));
	}
	struct profile_type *type = &profile->types.items[*ret];
	if (!*ret || !hash || type->runtime_name)
		return NULL;
	_cleanup_buffer_ struct buffer text = { 0 };
	text_from_utf16(&text, name.at, MIN(cursor_left(&name), MAX_TYPE_NAME_BYTES));
	TRY(buffer_check(&text));
	TRY_ALLOC(type->runtime_name = intern_string(&profile->type_names, buffer_text(&text)));
	type->name_hash = hash;
	return NULL;
}

static void drop_objects(struct profile *profile)
{
	profile->unfollowed_objects += movement_count(profile->movement);
	movement_reset(profile->movement);
}

static struct error *add_sample(struct profile *profile, const struct nettrace_event *event,
				struct sample sample)
{
	if (!sample.bytes || sample.bytes > MAX_WEIGHT || sample.weight_bytes > MAX_WEIGHT)
		return error_new(ERROR_CORRUPT, "the runtime reported an allocation of an impossible size");
	uint32_t stack = 0, site = 0;
	TRY(number_stack(profile, event, &stack));
	TRY(number_site(profile, stack, sample.type, &site));
	profile->stackless_samples += event->frame_count && !profile->sites.items[site].stack;
	allocation_amount_add(&profile->sites.items[site].amount,
			      (struct allocation_amount){ (double)sample.weight_bytes / (double)sample.bytes,
							  sample.weight_bytes, 1 });
	if (movement_count(profile->movement) >= max_objects(profile) || !sample.address ||
	    sample.address > INT64_MAX) {
		profile->unfollowed_objects++;
		return NULL;
	}
	uint64_t label = (uint64_t)site << WEIGHT_BITS | sample.weight_bytes;
	return movement_follow(profile->movement, (struct labelled_range){ sample.address, 1, label });
}

/* Both kinds of sample go on with a type and its name, and end with the object. */
static struct error *read_sampled_object(struct profile *profile, struct cursor *payload, size_t gap,
					 struct sample *sample)
{
	uint64_t method_table = 0;
	struct cursor name;
	TRY(cursor_u64(payload, &method_table));
	TRY(cursor_utf16(payload, &name));
	TRY(cursor_skip(payload, gap));
	TRY(cursor_u64(payload, &sample->address));
	TRY(cursor_u64(payload, &sample->bytes));
	sample->bytes = align_up(sample->bytes, 8);
	return number_type(profile, method_table, name, &sample->type);
}

/* The object that brought its heap past about 100 KB since the last tick stands for all of those bytes. */
static struct error *add_tick(struct profile *profile, const struct nettrace_event *event,
			      struct cursor payload)
{
	if (event->version < 4)
		return error_new(ERROR_UNSUPPORTED,
				 "this runtime's allocation ticks do not give an object's size");
	struct sample sample = { 0 };
	TRY(cursor_skip(&payload, 10)); /* a 32-bit amount, kind, runtime instance */
	TRY(cursor_u64(&payload, &sample.weight_bytes));
	TRY(read_sampled_object(profile, &payload, 4 /* heap */, &sample));
	return add_sample(profile, event, sample);
}

static struct error *add_random_sample(struct profile *profile, const struct nettrace_event *event,
				       struct cursor payload)
{
	struct sample sample = { 0 };
	TRY(cursor_skip(&payload, 6)); /* kind, runtime instance */
	TRY(read_sampled_object(profile, &payload, 0, &sample));
	double bytes = (double)MIN(MAX(sample.bytes, 1), MAX_WEIGHT);
	sample.weight_bytes = llround(bytes / -expm1(bytes * log1p(-SAMPLING_CHANCE)));
	return add_sample(profile, event, sample);
}

static struct error *add_object(struct profile *profile, const struct nettrace_event *event,
				struct cursor payload)
{
	struct __attribute__((packed)) {
		uint64_t address, method_table;
		uint32_t count; /* 1, with both keywords on */
		uint64_t bytes;
	} fields;
	TRY(cursor_read(&payload, &fields, sizeof(fields)));
	uint64_t bytes = align_up(fields.bytes, 8);
	struct sample sample = { fields.address, bytes / MAX(fields.count, 1), bytes, 0 };
	TRY(number_type(profile, fields.method_table, cursor_over(NULL, 0, payload.what), &sample.type));
	return add_sample(profile, event, sample);
}

static struct error *name_types(struct profile *profile, struct cursor payload)
{
	uint32_t count = 0;
	TRY(cursor_u32(&payload, &count));
	TRY(cursor_skip(&payload, 2));
	for (uint32_t i = 0; i < count; i++) {
		struct __attribute__((packed)) {
			uint64_t method_table, module_id;
			uint32_t token, flags;
			uint8_t element_kind;
		} fields;
		struct cursor name;
		uint32_t index = 0, parameters = 0;
		TRY(cursor_read(&payload, &fields, sizeof(fields)));
		TRY(cursor_utf16(&payload, &name));
		TRY(cursor_u32(&payload, &parameters));
		TRY(cursor_skip(&payload, (uint64_t)parameters * sizeof(uint64_t)));
		TRY(number_type(profile, fields.method_table, name, &index));
		profile->types.items[index].token = fields.token;
		TRY(code_map_module(&profile->code, fields.module_id, &profile->types.items[index].module));
	}
	return NULL;
}

void profile_note_losses(struct profile *profile, uint64_t lost_events)
{
	if (lost_events > profile->lost_events) {
		profile->lost_events = lost_events;
		drop_objects(profile);
	}
}

struct error *profile_event(struct profile *profile, const struct nettrace_event *event, uint64_t lost_events)
{
	profile_note_losses(profile, lost_events);
	if (event->provider != NETTRACE_PROVIDER_RUNTIME)
		return NULL;
	struct cursor payload = cursor_over(event->payload, event->payload_size, "an allocation event");
	switch (event->id) {
	case EVENT_GC_ALLOCATION_TICK:
		return profile->exact ? NULL : add_tick(profile, event, payload);
	case EVENT_ALLOCATION_SAMPLED:
		return profile->exact ? NULL : add_random_sample(profile, event, payload);
	case EVENT_GC_OBJECT_ALLOCATED_HIGH:
	case EVENT_GC_OBJECT_ALLOCATED_LOW:
		return profile->exact ? add_object(profile, event, payload) : NULL;
	case EVENT_BULK_TYPE:
		return name_types(profile, payload);
	default:
		break;
	}
	/* The totals do not depend on where the objects are, so losing track of those ends nothing. */
	_cleanup_error_ struct error *lost_track = movement_event(profile->movement, event);
	if (lost_track)
		drop_objects(profile);
	return code_map_event(&profile->code, event);
}

bool profile_wants_rundown(const struct profile *profile)
{
	for (size_t i = MAX(profile->frames_after_rundown, 1); i < profile->frames.count; i++) {
		if (profile->frames.items[i].code == NO_CODE)
			return true;
	}
	return false;
}

void profile_name_frames(struct profile *profile)
{
	for (size_t i = MAX(profile->frames_after_rundown, 1); i < profile->frames.count; i++) {
		struct profile_frame *frame = &profile->frames.items[i];
		if (frame->code == NO_CODE)
			frame->code = code_of(profile, frame->address);
	}
	profile->frames_after_rundown = profile->frames.count;
}

struct error *profile_objects(const struct profile *profile, struct arena *arena,
			      struct followed_object **ret, size_t *count)
{
	_cleanup_free_ struct labelled_range *ranges = NULL;
	TRY(movement_ranges(profile->movement, &ranges, count));
	TRY_ALLOC(*ret = arena_new(arena, struct followed_object, *count));
	for (size_t i = 0; i < *count; i++)
		(*ret)[i] = (struct followed_object){ ranges[i].address, ranges[i].label >> WEIGHT_BITS,
						      ranges[i].label & MAX_WEIGHT };
	return NULL;
}
