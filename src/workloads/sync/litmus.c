#include <errno.h>

#include "harness/workload.h"
#include "opencl/trace/trace.h"
#include "workloads/sync/litmus_host.h"

enum {
	MIN_INSTANCES = 1024,
	MAX_PAIRS_OF_GROUPS = 32,
	WIDEST_SPREAD = 32,
	/* A CPU spins in its cache, and may have to wake a thread. A GPU goes to memory for each look. */
	CPU_MAX_SPINS = 1 << 19,
	GPU_MAX_SPINS = 1 << 12,
	MAX_DELAY = 64,
	/* A card's look at host memory takes microseconds, so there the host alone delays, and for that long. */
	MAX_DELAY_ACROSS_LINK = 8192,
};

static const char header_text[] = {
#include "kernels/litmus.h.inc"
	0
};

static const char pinned_header_text[] = {
#include "kernels/litmus.h.inc"
#include "kernels/pinned.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/litmus.cl.inc"
	0
};

static const struct program_source program = { header_text, body_text, .dialect = DIALECT_RICHEST };
static const struct program_source shared_program = { header_text, body_text, .dialect = DIALECT_HOST_ATOMICS };
static const struct program_source pinned_program = { pinned_header_text, body_text, .ptx = PTX_OPTIONAL,
						      .dialect = DIALECT_RICHEST };
static const struct kernel_source pinned_kernel = { .program = &pinned_program, "litmus", sizeof(struct litmus) };
static const struct kernel_source device_kernel = { .program = &program, "litmus", sizeof(struct litmus) };
static const struct kernel_source shared_kernel = { .program = &shared_program, "litmus", sizeof(struct litmus) };
static const struct kernel_source *const kernels[] = { &device_kernel, &shared_kernel, NULL };
static const struct kernel_source *const pinned_kernels[] = { &pinned_kernel, NULL };

enum {
	LOAD_X = 0,
	LOAD_Y = LITMUS_ON_Y,
	STORE_X = LITMUS_STORE,
	STORE_Y = LITMUS_STORE | LITMUS_ON_Y,
	PAIRED = LITMUS_ACQUIRE_RELEASE,
	TOTAL = LITMUS_SEQUENTIAL,
};

static const struct litmus_rule rules[] = {
	{ "coherence of reads", { STORE_X, STORE_X, LOAD_X, LOAD_X }, true },
	{ "coherence of a write and a read", { STORE_X, LOAD_X, STORE_X, LOAD_X }, true },
	{ "coherence of a read and a write", { LOAD_X, STORE_X, LOAD_X, STORE_X }, true },
	{ "relaxed message passing", { STORE_X, STORE_Y, LOAD_Y, LOAD_X }, false },
	{ "relaxed store buffering", { STORE_X, LOAD_Y, STORE_Y, LOAD_X }, false },
	{ "relaxed load buffering", { LOAD_X, STORE_Y, LOAD_Y, STORE_X }, false },
	{ "message passing with release and acquire", { STORE_X, STORE_Y | PAIRED, LOAD_Y | PAIRED, LOAD_X }, true },
	{ "load buffering with release and acquire",
	  { LOAD_X | PAIRED, STORE_Y | PAIRED, LOAD_Y | PAIRED, STORE_X | PAIRED },
	  true },
	{ "sequentially consistent store buffering",
	  { STORE_X | TOTAL, LOAD_Y | TOTAL, STORE_Y | TOTAL, LOAD_X | TOTAL },
	  true },
};

static bool can_test(const struct language *language, const struct litmus_rule *rule, bool with_host)
{
	const uint32_t all = rule->accesses[0] | rule->accesses[1] | rule->accesses[2] | rule->accesses[3];
	if (!with_host && !language->device_scope)
		return !(all & LITMUS_ON_Y);
	return (!(all & PAIRED) || language->acquire_release) && (!(all & TOTAL) || language->sequential_consistency);
}

/* The most instances, at the widest spread. */
static struct litmus choose_shape(const struct round *round, bool with_host, uint64_t room)
{
	const struct target *target = round->queues->context->target;
	const uint32_t pairs =
		with_host ? 1 : (uint32_t)smaller(MAX_PAIRS_OF_GROUPS, larger(1, target->compute_units / 2));
	struct litmus test = { .runs = pairs * target->group_size,
			       .spread = WIDEST_SPREAD,
			       .max_delay = MAX_DELAY,
			       .no_shared_atomics = memory_kind_can(round->kind, CAN_HOST_WATCH),
			       .max_spins = device_is_cpu(&target->device) ? CPU_MAX_SPINS : GPU_MAX_SPINS };
	/* One work-item keeps in step with the host. Of many, each would go on only when its neighbours had met too. */
	if (test.no_shared_atomics)
		test.runs = 1;
	test.steps = (uint32_t)larger(2, MIN_INSTANCES / test.runs);
	while (litmus_size(test) > room && test.spread > 1)
		test.spread /= 2;
	while (litmus_size(test) > room && test.runs > target->group_size)
		test.runs -= target->group_size;
	return test;
}

static int run_trial(struct round *round, struct shadow_buffer *buffer, const struct litmus_trial *trial)
{
	struct queues *queues = round->queues;
	const bool with_host = trial->test.host_party != LITMUS_NO_HOST;
	const struct kernel_source *host_kernel = trial->test.no_shared_atomics ? &pinned_kernel : &shared_kernel;
	litmus_prepare(trial->test, buffer->shadow);
	round->tally.bytes_moved += buffer->block.size;
	if (block_write(queues, &buffer->block, buffer->shadow) < 0 ||
	    kernel_launch(queues, with_host ? host_kernel : &device_kernel, &buffer->block, &trial->test,
			  trial->tiles) < 0 ||
	    queues_flush(queues, queues_last(queues)) < 0)
		return -EIO;
	if (with_host) {
		litmus_race_device(trial, buffer->block.pointer);
		trace_host_race(buffer->block.pointer, buffer->block.size);
	}
	const int r = kernel_collect(queues);
	if (r < 0)
		return r;

	struct view view = { &buffer->block, 0, buffer->block.size, CL_MAP_READ, NULL };
	if (view_open(queues, &view) < 0)
		return -EIO;
	litmus_judge(round, buffer, trial, view.bytes);
	return view_close(queues, &view);
}

static int litmus_round(struct round *round)
{
	struct rng *rng = &round->rng;
	const struct target *target = round->queues->context->target;
	const bool is_pinned = memory_kind_can(round->kind, CAN_HOST_WATCH);
	const bool with_host = is_pinned || (can_race_host(round->kind, target) && round->number % 2 == 0);
	struct litmus_trial trial = { .test = choose_shape(round, with_host, round_room(round) / 2),
				      .host_max_delay = MAX_DELAY };
	if (is_pinned && !device_is_cpu(&target->device)) {
		trial.test.max_delay = 1;
		trial.host_max_delay = MAX_DELAY_ACROSS_LINK;
	}
	trial.test.spread = (uint32_t)smaller(trial.test.spread, rng_one_in(rng, 3) ? 1 : 16 << rng_below(rng, 2));
	/* A quarter as many groups again do nothing but stress memory. */
	const uint32_t racing_tiles = kernel_tiles(trial.test.runs, target->group_size) * (with_host ? 1 : 2);
	trial.tiles = racing_tiles + 1 + racing_tiles / 4;

	struct shadow_buffer buffer;
	int r = shadow_create(round, &buffer, round->kind, shadow_reserve(round, 1, litmus_size(trial.test)));
	for (trial.rule = rules; trial.rule < rules + COUNT_OF(rules) && r == 0; trial.rule++) {
		trial.test.key = (uint32_t)rng_next(rng);
		trial.test.host_party = with_host ? (uint32_t)rng_below(rng, 2) : LITMUS_NO_HOST;
		memcpy(trial.test.accesses, trial.rule->accesses, sizeof trial.test.accesses);
		if (is_pinned || can_test(&target->language, trial.rule, with_host))
			r = run_trial(round, &buffer, &trial);
	}
	shadow_free(round, &buffer);
	return r;
}

static const char *omission(const struct target *target)
{
	const struct language *language = &target->language;
	if (!language->device_scope)
		return "between work-groups, litmus runs only its coherence tests: the device has no C11 atomics at "
		       "device scope";
	return language->acquire_release && language->sequential_consistency
		       ? NULL
		       : "litmus skips the tests whose memory order the device lacks";
}

const struct workload workload_litmus = {
	.name = "litmus",
	.summary =
		"Race message passing, store and load buffering and coherence tests between groups and with the host",
	.needs = CAN_BE_SHARED | CAN_DO_ATOMICS,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { kernels },
	.pinned_kernels = pinned_kernels,
	.host_role = HOST_RACES_IF_IT_CAN,
	.omission = omission,
	.run = litmus_round,
};
