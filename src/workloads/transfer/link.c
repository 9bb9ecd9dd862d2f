/*
 * Transfers between the device and pinned host memory. The host cannot check data as fast as the link moves it, so
 * each download is uploaded again and checked by a kernel. The host writes the first uploads and checks the last
 * downloads itself, which catches a fault that the way back would undo.
 */
#include <errno.h>

#include "base/clock.h"
#include "harness/workload.h"
#include "workloads/transfer/batch.h"

/*
 * The rate of a shorter transfer would show the driver's latency. A longer one would cool the card, since some drivers
 * launch no kernel while they pin memory.
 */
#define LARGE_PIECE_BYTES (16 * MIB)
#define GUARD_BYTES (4 * KIB)

enum {
	BLOCK_COUNT = 4,
	LARGE_CYCLES = 16,
};

/* Pinned memory. Its guards keep the background, and its pieces hold the stream of `data_key`. */
struct host_block {
	struct block block;
	struct image background;
	uint64_t data_key;
};

struct link_test {
	struct round *round;
	struct batch batch;  /* the pieces, at the same offsets in all four blocks; its image is the destination's */
	struct block source; /* of downloads */
	struct image source_image;
	struct block destination; /* of uploads */
	struct host_block hosts[2];
};

/* One thread at a time has the link, while the others verify. */
static pthread_mutex_t link_lock = PTHREAD_MUTEX_INITIALIZER;

static void lay_out_large_piece(struct batch *batch, struct round *round, uint64_t size)
{
	batch->overlays[0] =
		(struct overlay){ .span.begin = GUARD_BYTES, .length = round_cap(round, size - 2 * GUARD_BYTES) };
	batch->size = size;
	batch->image = oracle_background(&round->rng, size - 1);
	batch->image.overlays = batch->overlays;
	batch->image.overlay_count = 1;
}

/* The image is good until the next call. */
static struct image with_pieces(struct link_test *test, struct image background, uint64_t data_key, const char *command)
{
	for (uint32_t i = 0; i < test->batch.image.overlay_count; i++)
		test->batch.overlays[i].span = (struct span){ test->batch.overlays[i].span.begin, data_key, 0, 0 };
	background.overlays = test->batch.overlays;
	background.overlay_count = test->batch.image.overlay_count;
	background.command = command;
	return background;
}

static int verify(struct round *round, const struct block *block, struct image image, const char *check)
{
	struct findings findings;
	const int r = oracle_compare(round, block, &image, &findings);
	if (r < 0 || findings.wrong_words == 0)
		return r;
	oracle_report(round, block, &image, &findings, check);
	return -EBADMSG;
}

static int verify_on_host(struct link_test *test, const struct host_block *host)
{
	return verify(test->round, &host->block,
		      with_pieces(test, host->background, host->data_key, "transfer to the host"), "to_host");
}

/* Wrong data that the host has too went wrong on its way there. */
static int verify_upload(struct link_test *test, const struct host_block *from)
{
	struct findings findings;
	struct image image = with_pieces(test, test->batch.image, from->data_key, "transfer to the device");
	int r = oracle_compare(test->round, &test->destination, &image, &findings);
	if (r < 0 || findings.wrong_words == 0)
		return r;
	r = verify_on_host(test, from);
	if (r == 0)
		oracle_report(test->round, &test->destination, &image, &findings, "to_device");
	return r < 0 ? r : -EBADMSG;
}

static int enqueue_upload(struct link_test *test, const struct host_block *from, uint32_t piece)
{
	struct queues *queues = test->round->queues;
	const uint64_t offset = test->batch.overlays[piece].span.begin;
	const uint64_t length = test->batch.overlays[piece].length;
	queues->next.needs_no_event = batch_goes_without_event(&test->batch, test->round, piece);
	if (test->destination.buffer)
		return QUEUES_ENQUEUE(queues, CL_COMMAND_WRITE_BUFFER, clEnqueueWriteBuffer, test->destination.buffer,
				      CL_FALSE, offset, length, from->block.pointer + offset);
	return block_copy(queues, (struct place){ &test->destination, offset }, (struct place){ &from->block, offset },
			  length, false);
}

static int enqueue_download(struct link_test *test, const struct host_block *to, uint32_t piece)
{
	struct queues *queues = test->round->queues;
	const uint64_t offset = test->batch.overlays[piece].span.begin;
	const uint64_t length = test->batch.overlays[piece].length;
	if (queues_select(queues, QUEUE_SECOND) < 0)
		return -EIO;
	if (test->source.buffer)
		return QUEUES_ENQUEUE(queues, CL_COMMAND_READ_BUFFER, clEnqueueReadBuffer, test->source.buffer,
				      CL_FALSE, offset, length, to->block.pointer + offset);
	return block_copy(queues, (struct place){ &to->block, offset }, (struct place){ &test->source, offset }, length,
			  false);
}

/* Each direction has a queue of its own. Either block may be NULL. */
static int move_pieces(struct link_test *test, const struct host_block *from, const struct host_block *to)
{
	struct queues *queues = test->round->queues;
	int r = 0;
	for (uint32_t piece = 0; piece < test->batch.image.overlay_count && r == 0; piece++) {
		if (from)
			r = enqueue_upload(test, from, piece);
		if (to && r == 0)
			r = enqueue_download(test, to, piece);
	}
	if (from && r == 0)
		r = QUEUES_CALL(queues, clFlush, queues->handles[QUEUE_MAIN]);
	if (to && r == 0)
		r = QUEUES_CALL(queues, clFlush, queues->handles[QUEUE_SECOND]);
	return r < 0 ? r : queues_wait(queues);
}

static int time_transfer(struct link_test *test, const struct host_block *from, const struct host_block *to)
{
	struct round *round = test->round;
	activity_lock(round->queues->activity, &link_lock);
	const uint64_t began = clock_usec();
	const int r = move_pieces(test, from, to);
	const uint64_t usec = clock_usec() - began + 1;
	pthread_mutex_unlock(&link_lock);

	const uint64_t directions = from && to ? 2 : 1;
	uint64_t bytes = 0;
	for (uint32_t i = 0; i < test->batch.image.overlay_count; i++)
		bytes += directions * test->batch.overlays[i].length;
	round->tally.operations += directions * test->batch.image.overlay_count;
	round->tally.bytes_moved += bytes;
	if (test->batch.overlays[0].length == LARGE_PIECE_BYTES) {
		const enum measure one_way = from ? MEASURE_LINK_TO_DEVICE : MEASURE_LINK_TO_HOST;
		struct maybe *best = &round->measured.of[from && to ? MEASURE_LINK_BOTH_WAYS : one_way];
		*best = known(larger(best->value, bytes * SECOND / usec));
	}
	return r;
}

/* Uploads one host block and downloads fresh data to the other, at once. Either may be NULL. */
static int transfer(struct link_test *test, const struct host_block *from, struct host_block *to)
{
	struct round *round = test->round;
	int r = 0;
	if (to) {
		test->source_image = oracle_background(&round->rng, test->batch.size - 1);
		to->data_key = test->source_image.key;
		r = oracle_write_background(round, &test->source, &test->source_image);
	}
	if (r == 0)
		r = time_transfer(test, from, to);
	if (to && r == 0)
		r = verify(round, &test->source, test->source_image, "contents");
	return from && r == 0 ? verify_upload(test, from) : r;
}

static int write_and_verify(struct round *round, struct block *block, struct image background)
{
	const bool is_new = !block->pointer && !block->buffer;
	background.overlay_count = 0;
	const int r =
		is_new ? oracle_create(round, block, &background) : oracle_write_background(round, block, &background);
	return r == 0 && block_can(block, CAN_KERNELS_READ) ? oracle_check(round, block, &background) : r;
}

/* Allocates the blocks for the first layout. A later one uses only as much of them as it needs. */
static int write_backgrounds(struct link_test *test)
{
	struct round *round = test->round;
	test->source.size = test->destination.size = test->batch.size;
	test->source_image = oracle_background(&round->rng, test->batch.size - 1);
	int r = write_and_verify(round, &test->destination, test->batch.image);
	if (r == 0)
		r = write_and_verify(round, &test->source, test->source_image);
	for (struct host_block *host = test->hosts; host < test->hosts + COUNT_OF(test->hosts) && r == 0; host++) {
		host->block.size = test->batch.size;
		host->data_key = host->background.key = rng_next(&round->rng);
		r = write_and_verify(round, &host->block, host->background);
	}
	return r;
}

static int test_layout(struct link_test *test, uint32_t cycles)
{
	struct host_block *first = &test->hosts[0];
	struct host_block *second = &test->hosts[1];
	int r = write_backgrounds(test);
	if (r == 0)
		r = transfer(test, first, NULL);
	if (r == 0)
		r = transfer(test, second, NULL);
	/* Over a narrow link the cycles take seconds, and the threads have them one after the other. */
	const struct device_state *state = test->round->state;
	uint32_t cycle = 0;
	for (; cycle < cycles && r == 0 && !state->stopping; cycle++) {
		r = transfer(test, NULL, first);
		if (r == 0)
			r = transfer(test, first, second);
		if (r == 0)
			r = transfer(test, second, NULL);
		device_state_rest(state, test->round->queues->activity);
	}
	if (r == 0)
		r = verify_on_host(test, first);
	if (r == 0)
		r = verify_on_host(test, second);
	return r == 0 && cycle < cycles ? -EBUSY : r;
}

/* First one large aligned piece, and then many small or medium ones at any alignment. */
static int link_round(struct round *round)
{
	const uint64_t size =
		round_down(smaller(LARGE_PIECE_BYTES + 2 * GUARD_BYTES, round_room(round) / BLOCK_COUNT), GUARD_BYTES);
	const struct block on_device = { .kind = memory_kind_is(round->kind, FAMILY_BUFFER) ? &open_buffer
											    : round->kind };
	const struct host_block on_host = { .block.kind = &pinned_staging };
	struct link_test test = { round, .source = on_device, .destination = on_device, .hosts = { on_host, on_host } };
	round_reserve(round, BLOCK_COUNT * size);
	lay_out_large_piece(&test.batch, round, size);
	int r = test_layout(&test, round->queues->context->target->device.in_host_memory ? 1 : LARGE_CYCLES);
	if (r == 0) {
		const struct batch_request request = { round->number % 2 ? MEDIUM_COMMANDS : SMALL_COMMANDS, size,
						       .widest_grain = 1, .keep_off_ends = true };
		batch_lay_out(&test.batch, round, &request);
		r = test_layout(&test, 1);
	}
	struct block *const blocks[BLOCK_COUNT] = { &test.hosts[1].block, &test.hosts[0].block, &test.source,
						    &test.destination };
	for (size_t i = 0; i < BLOCK_COUNT; i++) {
		blocks[i]->size = size;
		block_free(round->queues, blocks[i]);
	}
	return r;
}

const struct workload workload_link = {
	.name = "link",
	.summary = "Move data from and to pinned host memory, each way and both at once, and measure the link",
	.needs = CAN_RUN_KERNELS | LIVES_ON_DEVICE,
	.min_pool = 256 * KIB,
	.kernels = { oracle_kernels },
	.alone_usec = 1, /* one round is enough */
	.is_unsteady = true,
	.run = link_round,
};
