#include "harness/verify/operation.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "opencl/trace/trace.h"

enum {
	TILES_PER_UNIT = 12,
	MIN_TILES = 3, /* for a majority */
	MAX_STEPS = 1 << 22,
	MAX_COVERAGE_LAUNCHES = 64,
};

_Static_assert(sizeof(struct tile_results) <= QUEUES_TABLE_BYTES, "the results must fit the table");

static uint32_t limit_tiles(uint64_t tiles)
{
	return tiles < MIN_TILES ? MIN_TILES : tiles > MAX_RESULT_TILES ? MAX_RESULT_TILES : (uint32_t)tiles;
}

uint32_t tiles_to_fill_device(const struct target *target)
{
	return limit_tiles((uint64_t)TILES_PER_UNIT * target->compute_units);
}

int tile_results_read(struct queues *queues, uint32_t tiles)
{
	const size_t size = offsetof(struct tile_results, tiles) + tiles * sizeof(struct tile_result);
	trace_launch_uses(TABLE_PARAMETER, TRACE_OVERWRITES, 0, QUEUES_TABLE_BYTES);
	/* A read that is dropped must not leave the last launch's results. */
	memset(queues->table, 0, size);
	return QUEUES_ENQUEUE(queues, 0, clEnqueueReadBuffer, queues->table_buffer, CL_FALSE, 0, size, queues->table);
}

static const struct tile_results *results_of(const struct round *round)
{
	return (const struct tile_results *)round->queues->table;
}

int coverage_add(struct round *round, struct coverage *coverage, const char *test, uint32_t tiles)
{
	const uint32_t units = round->queues->context->target->compute_units;
	for (uint32_t i = 0; i < tiles; i++)
		unit_set_add(&coverage->units, results_of(round)->tiles[i].unit);
	if (coverage->units.count == 0 || coverage->units.count >= units)
		return 0;
	if (++coverage->launches < MAX_COVERAGE_LAUNCHES)
		return -EAGAIN;
	if (!round->is_alone) {
		round->tally.inconclusive++;
		return 0;
	}
	struct failure failure = round_finding(round, "coverage");
	failure.expected = known(units);
	failure.actual = known(coverage->units.count);
	TEXT_FORMAT(failure.message, "%s: %u launches reached only %u of the %u compute units", test,
		    coverage->launches, coverage->units.count, units);
	queues_report(round->queues, &failure);
	return -EBADMSG;
}

bool operation_is_available(const struct operation *operation, const struct context *context)
{
	const struct language *language = &context->target->language;
	switch (operation->need) {
	case NEEDS_DOUBLES:
		return language->doubles;
	case NEEDS_HALVES:
		return language->halves || kernel_has_ptx(context, operation->kernel);
	case NEEDS_PTX:
		return kernel_has_ptx(context, operation->kernel);
	default:
		return true;
	}
}

static uint64_t repeats_of(const struct operation_launch *launch)
{
	return (uint64_t)launch->job.steps * launch->job.repeats;
}

static uint64_t work_of(const struct round *round, const struct operation_launch *launch)
{
	return repeats_of(launch) * launch->tiles * round->queues->context->target->group_size *
	       launch->operation->work;
}

/* How many repeats each work-item can do in the time, at the best rate so far. At first that is one. */
static uint64_t repeats_within(const struct round *round, const struct operation *operation, uint32_t tiles,
			       uint64_t usec)
{
	const uint64_t repeats = round->state->compute.rates[operation->number] / tiles * usec / SECOND;
	return larger(1, smaller(repeats, (uint64_t)MAX_STEPS * operation->max_repeats));
}

static int launch_tiles(struct round *round, const struct operation *operation, uint32_t tiles, uint64_t repeats,
			struct operation_launch *launch)
{
	struct queues *queues = round->queues;
	*launch = (struct operation_launch){ .operation = operation, .tiles = tiles };
	struct operation_job *job = &launch->job;
	job->key = rng_next(&round->rng);
	job->code = operation->code;
	job->repeats = (uint32_t)smaller(repeats, operation->max_repeats) | 1;
	job->steps = (uint32_t)larger(repeats / job->repeats, 1);
	job->sample_tile = (uint32_t)rng_below(&round->rng, tiles);
	job->canary_tile = (uint32_t)rng_below(&round->rng, tiles);
	if (operation->choose_operands)
		operation->choose_operands(operation, job, &round->rng);

	const struct block unused = { .kind = &plain_buffer, .buffer = queues->staging_buffer };
	launch->began = clock_usec();
	return kernel_launch(queues, operation->kernel, &unused, job, tiles);
}

static int collect(struct round *round, const struct operation_launch *launch)
{
	const int r = tile_results_read(round->queues, launch->tiles);
	return r < 0 ? r : kernel_collect(round->queues);
}

/* Two tiles that differ and must not, or the canary's and another that are alike. */
static void trace_disagreement(const struct tile_result *tiles, const struct operation_launch *launch,
			       const struct votes *votes)
{
	const uint32_t canary = launch->job.canary_tile;
	uint32_t usual = 0;
	while (usual + 1 < launch->tiles && (usual == canary || tiles[usual].digest != votes->digest))
		usual++;
	for (uint32_t odd = 0; odd < launch->tiles; odd++)
		if (tiles[odd].digest - (odd == canary) != tiles[usual].digest - (usual == canary)) {
			const struct trace_span both[] = { { &tiles[usual].digest, sizeof tiles->digest },
							   { &tiles[odd].digest, sizeof tiles->digest } };
			trace_forbid(both, COUNT_OF(both));
			return;
		}
}

static int check_agreement(struct round *round, const struct operation_launch *launch)
{
	struct votes votes;
	votes_count(&votes, results_of(round)->tiles, launch->tiles, launch->job.canary_tile);
	if (votes.wrong_tiles == 0 && !votes.canary_is_missing)
		return 0;
	trace_disagreement(results_of(round)->tiles, launch, &votes);
	struct failure failure = round_finding(round, votes.wrong_tiles ? "agreement" : "plant");
	if (votes.wrong_tiles) {
		failure.expected = known(votes.digest);
		failure.actual = known(votes.wrong_digest);
		TEXT_FORMAT(failure.message, "%s: %u of %u work-groups got other results than the rest%s",
			    launch->operation->name, votes.wrong_tiles, launch->tiles,
			    unit_set_names(&votes.wrong_units).text);
	} else {
		TEXT_FORMAT(failure.message, "%s: the result that was spoiled on purpose did not show",
			    launch->operation->name);
	}
	queues_report(round->queues, &failure);
	return -EBADMSG;
}

static int check_samples(struct round *round, const struct operation_launch *launch)
{
	const struct operation *operation = launch->operation;
	const uint64_t items = (uint64_t)launch->job.steps * round->queues->context->target->group_size;
	const uint64_t samples = smaller(items, OPERATION_SAMPLES);
	const uint64_t first = rng_below(&round->rng, samples);
	for (uint64_t i = 0; i < smaller(samples, operation->host_samples); i++) {
		const uint32_t item = (uint32_t)((first + i) % samples);
		uint64_t expected = 0;
		if (operation->host_agrees(operation, &launch->job, item, results_of(round)->samples[item], &expected))
			continue;
		trace_forbid(&(struct trace_span){ &results_of(round)->samples[item], sizeof expected }, 1);
		struct failure failure = round_finding(round, "reference");
		failure.expected = known(expected);
		failure.actual = known(results_of(round)->samples[item]);
		TEXT_FORMAT(failure.message,
			    "%s: all work-groups agree on 0x%" PRIx64 ", which is further from the host's 0x%" PRIx64
			    " than is allowed",
			    operation->name, results_of(round)->samples[item], expected);
		queues_report(round->queues, &failure);
		return -EBADMSG;
	}
	return 0;
}

static int verify(struct round *round, const struct operation_launch *launch)
{
	if (check_agreement(round, launch) < 0 || check_samples(round, launch) < 0)
		return -EBADMSG;
	round->tally.operations++;
	round->tally.bytes_moved += launch->tiles * sizeof(struct tile_result);
	round->tally.bytes_verified += launch->tiles * sizeof(uint64_t);
	round->tally.giga_operations += work_of(round, launch) / BILLION;
	return 0;
}

int operation_start(struct round *round, const struct operation *operation, uint64_t usec,
		    struct operation_launch *launch)
{
	const uint32_t tiles = limit_tiles(round->queues->context->target->compute_units);
	const int r = launch_tiles(round, operation, tiles, repeats_within(round, operation, tiles, usec), launch);
	return r < 0 ? r : queues_flush(round->queues, queues_last(round->queues));
}

int operation_finish(struct round *round, const struct operation_launch *launch)
{
	const int r = queues_poll_often(round->queues) < 0 ? -EIO : collect(round, launch);
	return r < 0 ? r : verify(round, launch);
}

int operation_make_table(struct round *round, const struct operation *operation)
{
	struct queues *queues = round->queues;
	struct operation_launch launch;
	const uint32_t tiles = limit_tiles(queues->context->target->compute_units);
	int r = launch_tiles(round, operation, tiles, operation->max_repeats, &launch);
	if (r == 0)
		r = operation_finish(round, &launch);
	if (r < 0)
		return r;
	memcpy(queues->table, &launch.job, sizeof launch.job);
	return kernel_send_table(queues, sizeof launch.job);
}

/* The time includes the launch and the read, and whatever else the device did, so a rate is never too high. */
static int run_timed(struct round *round, const struct operation *operation, uint64_t usec,
		     struct operation_launch *launch, uint64_t *elapsed)
{
	struct compute_state *state = &round->state->compute;
	activity_lock(round->queues->activity, &state->exclusive);
	const uint32_t tiles = tiles_to_fill_device(round->queues->context->target);
	int r = launch_tiles(round, operation, tiles, repeats_within(round, operation, tiles, usec), launch);
	if (r == 0)
		r = collect(round, launch);
	*elapsed = larger(clock_usec() - launch->began, 1);
	if (r == 0)
		state->rates[operation->number] =
			larger(state->rates[operation->number], repeats_of(launch) * launch->tiles * SECOND / *elapsed);
	pthread_mutex_unlock(&state->exclusive);
	return r;
}

int operation_run(struct round *round, const struct operation *operation, uint64_t usec, uint64_t *rate)
{
	struct coverage coverage = { .launches = 0 };
	for (;;) {
		struct operation_launch launch;
		uint64_t elapsed = 0;
		int r = run_timed(round, operation, usec, &launch, &elapsed);
		if (r == 0)
			r = verify(round, &launch);
		if (r < 0)
			return r;
		if (repeats_within(round, operation, launch.tiles, usec) > 2 * repeats_of(&launch))
			continue;
		*rate = work_of(round, &launch) / elapsed * SECOND;
		r = coverage_add(round, &coverage, operation->name, launch.tiles);
		if (r != -EAGAIN)
			return r;
	}
}
