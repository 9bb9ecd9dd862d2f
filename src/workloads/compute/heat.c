#include "workloads/compute/heat.h"

#include "base/clock.h"
#include "harness/resident.h"
#include "harness/verify/arithmetic.h"
#include "harness/verify/matrix_operations.h"
#include "harness/workload.h"

#define MIN_MEASUREMENT (100 * MSEC)
#define MATRIX_TIMING (5 * MSEC)
#define MAX_MATRIX_LAUNCH (15 * MSEC)

enum {
	HEAT_PASSES = 6,
	/* Of their best rate. More would take power, and so clock rate, from the memory stream. */
	MATRIX_PERCENT = 37,
};

/* Adjusts the intensity, but only in the workload's own turn: otherwise power and traffic include others' work. */
static void adjust_intensity(struct round *round)
{
	struct heat_control *control = &round->state->control;
	const struct gauges *gauges = &round->state->gauges;
	activity_lock(round->queues->activity, &control->lock);
	const uint64_t now = clock_usec();
	const bool same_turn = round->own_turn != 0 && round->own_turn == control->turn;
	const bool is_due = same_turn && now - control->began >= MIN_MEASUREMENT;
	control->bytes += round->tally.bytes_moved;
	if (is_due) {
		activity_enter_call(round->queues->activity, "the card's sensors");
		heat_control_adjust(control, (double)control->bytes / (double)(now - control->began),
				    gauges->is_at_power_limit(gauges->card));
		activity_leave_call(round->queues->activity);
	}
	if (is_due || !same_turn) {
		control->turn = round->own_turn;
		control->began = now;
		control->bytes = 0;
	}
	pthread_mutex_unlock(&control->lock);
}

/* One thread runs the matrix units while the others stream memory, so that takes two. */
static const struct operation *matrix_operation(const struct round *round)
{
	return round->state->plan->threads > 1 ? matrix_fastest_f16(round->queues->context) : NULL;
}

bool heat_needs_tuning(const struct round *round)
{
	return !matrix_operation(round);
}

/* The other threads wait meanwhile, so that their passes do not lower the rate. */
static int time_matrix_once(struct round *round, const struct operation *matrix)
{
	struct compute_state *state = &round->state->compute;
	if (state->matrix_is_timed)
		return 0;
	activity_lock(round->queues->activity, &state->matrix_lock);
	uint64_t rate = 0;
	const int r = state->matrix_is_timed ? 0 : operation_run(round, matrix, MATRIX_TIMING, &rate);
	state->matrix_is_timed = true;
	pthread_mutex_unlock(&state->matrix_lock);
	return r;
}

/* Unless another thread is at it, does the matrix work that has become due since the last launch. */
static int run_matrix(struct round *round, const struct operation *matrix, uint64_t max_usec)
{
	struct compute_state *state = &round->state->compute;
	int r = time_matrix_once(round, matrix);
	if (r < 0 || pthread_mutex_trylock(&state->matrix_lock) != 0)
		return r;
	const uint64_t now = clock_usec();
	uint64_t due = (now - state->matrix_last_began) * MATRIX_PERCENT / 100;
	state->matrix_last_began = now;
	struct operation_launch launch;
	r = operation_start(round, matrix, smaller(due, smaller(max_usec, MAX_MATRIX_LAUNCH)), &launch);
	if (r == 0)
		r = operation_finish(round, &launch);
	pthread_mutex_unlock(&state->matrix_lock);
	return r;
}

/* Random data in every pass, since that switches the most bits. */
static int stream_memory(struct round *round, uint32_t pass_count, uint32_t intensity)
{
	struct chunk *chunk = resident_chunk(round);
	struct canary_pattern patterns[HEAT_PASSES];
	struct pass passes[HEAT_PASSES];
	for (uint32_t i = 0; i < pass_count; i++) {
		patterns[i] = chunk_pattern(chunk, &round->rng, STYLE_RANDOM);
		passes[i] = (struct pass){ &patterns[i], ASCENDING, intensity };
	}
	return chunk_sweep(round, chunk, passes, pass_count);
}

int heat_passes(struct round *round, uint32_t pass_count, uint64_t max_usec)
{
	const struct operation *matrix = matrix_operation(round);
	/* The matrix work depends on timing, and must not change the patterns that follow. */
	const struct rng rng = round->rng;
	rng_mix_text(&round->rng, "matrix");
	int r = matrix ? run_matrix(round, matrix, max_usec) : 0;
	round->rng = rng;
	uint32_t intensity = matrix ? 1 : 1 + round->state->control.added_intensity;
	if (r == 0)
		r = stream_memory(round, pass_count, intensity);
	return r == 0 && round->part == 0 ? arithmetic_audit(round) : r;
}

int heat_round(struct round *round)
{
	const int r = heat_passes(round, HEAT_PASSES, UINT64_MAX);
	if (r == 0 && heat_needs_tuning(round))
		adjust_intensity(round);
	return r;
}

const struct workload workload_heat = {
	.name = "heat",
	.summary = "Sweep with verified arithmetic added, until the card is at its power limit",
	.needs = CAN_RUN_KERNELS,
	.kernels = { sweep_kernels, heat_kernels, matrix_f16_kernels },
	.covers_resident = true,
	.sets_power = true,
	.is_steered = true,
	.run = heat_round,
};
