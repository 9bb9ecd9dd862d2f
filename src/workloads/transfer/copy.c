/* Copies along every route that ends in the round's kind, and from that kind to the host. */
#include <assert.h>

#include "base/text.h"
#include "harness/repro/script.h"
#include "harness/workload.h"
#include "workloads/transfer/batch.h"

enum {
	SOURCE_SLACK = 512, /* lets even the longest copy choose its source's alignment */
	SOURCE_TRIES = 16,
	MAX_ROUTES = MAX_KINDS + 4,
};

/* A route without a source kind stays within one allocation. */
struct route {
	const struct memory_kind *from;
	const struct memory_kind *to;
	struct rng rng;
};

struct transfer {
	struct batch batch;
	struct block destination;
	struct block own_source;
	struct image own_source_image;
	/* The part of either block that the copies read. */
	const struct block *source;
	uint64_t source_key;
	uint64_t source_begin;
	uint64_t source_length;
	uint64_t blocking_key;
	char command[NAME_SIZE];
};

/* Every kind is the destination in rounds of its own, so together they cross every pair in both directions. */
static size_t list_routes(struct round *round, struct route *routes)
{
	size_t count = 0;
	for (size_t i = 0; i < round->state->kind_count; i++)
		if (memory_kind_can(round->state->kinds[i], CAN_BE_SHARED))
			routes[count++] = (struct route){ .from = round->state->kinds[i], round->kind };
	routes[count++] = (struct route){ .from = NULL, round->kind };
	routes[count++] = (struct route){ .from = &host_memory, round->kind };
	routes[count++] = (struct route){ .from = &host_pages, round->kind };
	routes[count++] = (struct route){ .from = round->kind, &host_memory };
	for (size_t i = 0; i < count; i++)
		routes[i].rng.state = rng_next(&round->rng);
	if (batch_size_class(round) != ONE_LARGE_COMMAND)
		return count;
	routes[0] = routes[rng_below(&round->rng, count)];
	return 1;
}

/* Anywhere at any alignment, and now and then from the source's very first byte or up to its last. */
static void choose_source(struct rng *rng, const struct transfer *transfer, struct overlay *copy)
{
	const uint64_t latest = transfer->source_length - copy->length;
	copy->span.key = transfer->source_key;
	copy->span.period = 0;
	for (uint32_t attempt = 0; attempt < SOURCE_TRIES; attempt++) {
		const uint64_t anywhere = rng_below(rng, latest + 1);
		const uint64_t choices[] = { 0, latest, round_down(anywhere, 64), anywhere, anywhere, anywhere };
		copy->span.shift =
			transfer->source_begin + choices[rng_below(rng, COUNT_OF(choices))] - copy->span.begin;
		if (overlay_edges_show(copy, &transfer->batch.image))
			return;
	}
}

static void choose_sources(struct transfer *transfer, struct rng *rng)
{
	transfer->source_key = transfer->own_source.kind ? transfer->own_source_image.key : transfer->batch.image.key;
	for (uint32_t i = 0; i < transfer->batch.image.overlay_count; i++)
		choose_source(rng, transfer, &transfer->batch.overlays[i]);
}

/* Each route has its own random numbers, so that it can be planned without running those before it. */
static void plan_transfer(struct transfer *transfer, struct round *round, struct route route)
{
	const struct batch_request request = {
		.size_class = batch_size_class(round),
		.room = round_room(round) / 2 - SOURCE_SLACK,
		.widest_grain = 1,
		.keep_off_ends = route.to == &host_memory,
	};
	struct batch *batch = &transfer->batch;
	round->rng = route.rng;
	batch_lay_out(batch, round, &request);
	transfer->source_length = batch->longest + SOURCE_SLACK;
	transfer->destination = (struct block){ .kind = route.to, .size = batch->size };
	/* Host memory comes from malloc, posix_memalign and mmap. */
	transfer->own_source = (struct block){ .kind = route.from,
					       .alignment = route.from == &host_memory && rng_one_in(&round->rng, 2) };
	transfer->own_source_image = (struct image){ .key = rng_next(&round->rng) };
	transfer->blocking_key = rng_next(&round->rng);
	batch->image.command = transfer->command;

	if (route.from) {
		TEXT_FORMAT(transfer->command, "%s-to-%s copy", route.from->name, route.to->name);
		transfer->own_source.size = transfer->source_length;
		transfer->source = &transfer->own_source;
		transfer->source_begin = 0;
	} else {
		TEXT_COPY(transfer->command, "copy within the allocation");
		/* The source follows the destinations, and touches the last of them if that has no guard. */
		transfer->destination.size += transfer->source_length;
		transfer->source = &transfer->destination;
		transfer->source_begin = batch->size;
	}
	choose_sources(transfer, &round->rng);
}

static struct step describe_copy(const struct transfer *transfer, const struct round *round, uint32_t index)
{
	const uint32_t count = transfer->batch.image.overlay_count;
	const struct overlay *copy = &transfer->batch.overlays[index];
	const bool blocking =
		stream_word(transfer->blocking_key, index) % (count < 16 ? 2 : larger(16, count / 8)) == 0;
	return (struct step){ STEP_COPY, .range = { copy->span.begin, copy->length },
			      .from_offset = copy->span.begin + copy->span.shift, .blocking = blocking,
			      .needs_no_event = !blocking && batch_goes_without_event(&transfer->batch, round, index) };
}

static void invert_ends(uint8_t *bytes, uint64_t length)
{
	host_store(&bytes[length - 1], (uint8_t)~bytes[length - 1]);
	if (length > 1)
		host_store(&bytes[0], (uint8_t)~bytes[0]);
}

/* Tests that a blocking copy is over when it returns: reads a host destination, or changes a host source, at once. */
static int use_host_end_at_once(struct round *round, const struct transfer *transfer, const struct overlay *copy)
{
	if (transfer->destination.kind == &host_memory) {
		const uint64_t tail = smaller(copy->length, 64);
		struct image so_far = transfer->batch.image;
		so_far.overlays = copy;
		so_far.overlay_count = 1;
		return oracle_check_on_host(round, &transfer->destination, &so_far,
					    copy->span.begin + copy->length - tail, tail);
	}
	if (transfer->own_source.kind != &host_memory)
		return 0;
	assert(transfer->own_source.pointer);
	uint8_t *source = transfer->own_source.pointer + (copy->span.begin + copy->span.shift);
	invert_ends(source, copy->length);
	const int r = queues_wait(round->queues);
	invert_ends(source, copy->length);
	return r;
}

static bool is_on_card(const struct round *round)
{
	return !round->queues->context->target->device.in_host_memory;
}

static int enqueue_copies(struct round *round, const struct transfer *transfer)
{
	const uint32_t count = transfer->batch.image.overlay_count;
	int r = 0;
	if (!is_on_card(round))
		batch_begin_commands(&transfer->batch, round);
	for (uint32_t i = 0; i < count && r == 0; i++) {
		const struct overlay *copy = &transfer->batch.overlays[i];
		const struct step step = describe_copy(transfer, round, i);
		round->queues->next.needs_no_event = step.needs_no_event;
		r = block_copy(round->queues, (struct place){ &transfer->destination, step.range.offset },
			       (struct place){ transfer->source, step.from_offset }, copy->length, step.blocking);
		if (r == 0 && step.blocking)
			r = use_host_end_at_once(round, transfer, copy);
		round->tally.operations++;
		round->tally.bytes_moved += 2 * copy->length;
	}
	if (!is_on_card(round))
		batch_end_commands(&transfer->batch, round);
	return r;
}

/*
 * On a card, any call from another thread slows a batch of small copies, so a thread has the driver for a whole route.
 * Copies to the heap are the exception: the driver waits for each, which takes three times as long as any other copy.
 * They overlap the other threads' work, and the other routes get twice as many repeats.
 */
static int copy_along(struct round *round, struct route route)
{
	struct transfer transfer;
	plan_transfer(&transfer, round, route);
	round_reserve(round, transfer.destination.size + transfer.own_source.size);
	const bool goes_alone =
		is_on_card(round) && route.to != &host_memory && batch_size_class(round) == SMALL_COMMANDS;
	const uint32_t repeats = batch_repeats(round) * (goes_alone ? 2 : 1);
	if (goes_alone)
		batch_begin_commands(&transfer.batch, round);
	int r = batch_create_block(&transfer.batch, round, &transfer.destination);
	if (r == 0 && route.from)
		r = oracle_create(round, &transfer.own_source, &transfer.own_source_image);
	if (r == 0 && route.from == &host_pages)
		block_make_read_only(&transfer.own_source);
	for (uint32_t repeat = 0; repeat < repeats && r == 0; repeat++) {
		if (repeat > 0) {
			r = batch_reuse_block(&transfer.batch, round, &transfer.destination);
			choose_sources(&transfer, &round->rng);
		}
		if (r == 0)
			r = enqueue_copies(round, &transfer);
		if (r == 0)
			r = oracle_check(round, &transfer.destination, &transfer.batch.image);
	}
	if (r == 0 && route.from)
		r = oracle_check(round, &transfer.own_source, &transfer.own_source_image);
	block_free(round->queues, &transfer.own_source);
	block_free(round->queues, &transfer.destination);
	if (goes_alone)
		batch_end_commands(&transfer.batch, round);
	return r;
}

/* A driver that pins its source may fail on the program's own constants, and on the stack. */
static int copy_from_program(struct round *round)
{
	static const char constant[] =
		"Constant data in the executable, on pages that are mapped from a file and read-only";
	uint8_t on_stack[sizeof constant];
	for (size_t i = 0; i < sizeof on_stack; i++)
		on_stack[i] = (uint8_t)rng_next(&round->rng);
	const struct shadow_buffer sources[] = { { block_on_host(constant, sizeof constant), (uint8_t *)constant },
						 { block_on_host(on_stack, sizeof on_stack), on_stack } };
	struct shadow_buffer buffer;
	int r = shadow_create(round, &buffer, round->kind, shadow_reserve(round, 1, 4 * sizeof constant));
	for (size_t i = 0; i < COUNT_OF(sources) && r == 0; i++) {
		const struct range range = { 2 * i * sizeof constant + rng_below(&round->rng, sizeof constant),
					     round_cap(round, sizeof constant) };
		r = shadow_copy(round, &buffer, range, &sources[i], 0, rng_one_in(&round->rng, 2));
	}
	return shadow_finish_all(round, &buffer, 1, r);
}

static void write_script(struct round *round, struct script *script)
{
	struct route routes[MAX_ROUTES];
	const size_t count = list_routes(round, routes);
	script->is_in_order = true;
	for (const struct route *route = routes; route < routes + count; route++) {
		struct transfer transfer;
		plan_transfer(&transfer, round, *route);
		const uint32_t to = script_add_block(script, route->to, transfer.destination.size);
		const uint32_t from =
			route->from ? script_add_block(script, route->from, transfer.own_source.size) : to;
		for (uint32_t i = 0; i < transfer.batch.image.overlay_count; i++) {
			struct step step = describe_copy(&transfer, round, i);
			step.to = to;
			step.from = from;
			script_add_step(script, step);
		}
	}
}

static int copy_round(struct round *round)
{
	struct route routes[MAX_ROUTES];
	const size_t count = list_routes(round, routes);
	int r = 0;
	for (size_t i = 0; i < count && r == 0; i++)
		r = copy_along(round, routes[i]);
	return r == 0 && batch_size_class(round) == MEDIUM_COMMANDS ? copy_from_program(round) : r;
}

const struct workload workload_copy = {
	.name = "copy",
	.summary = "Copy between all kinds, host memory and one allocation's own parts, at any alignment, blocking and "
		   "not",
	.needs = CAN_BE_SHARED,
	.kernels = { oracle_kernels },
	.write_script = write_script,
	.run = copy_round,
};
