#include "workloads/compute/heat.h"

#include "base/clock.h"
#include "harness/resident.h"
#include "harness/verify/arithmetic.h"
#include "harness/verify/matrix_operations.h"
#include "harness/workload.h"

#define MIN_MEASUREMENT (100 * MSEC)

enum {
	HEAT_PASSES = 6,
};

/* Adjusts the intensity, but only in the workload's own turn: otherwise power and traffic include others' work. */
static void adjust_intensity(struct round *round)
{
	struct heat_control *control = &round->state->control;
	const struct card_sensors *card_sensors = &round->state->card_sensors;
	activity_lock(round->queues->activity, &control->lock);
	const uint64_t now = clock_usec();
	const bool same_turn = round->own_turn != 0 && round->own_turn == control->turn;
	const bool is_due = same_turn && now - control->began >= MIN_MEASUREMENT;
	control->bytes += round->tally.bytes_moved;
	if (is_due) {
		activity_enter_call(round->queues->activity, "the card's sensors");
		heat_control_adjust(control, (double)control->bytes / (double)(now - control->began),
				    card_sensors->is_at_power_limit(card_sensors->card));
		activity_leave_call(round->queues->activity);
	}
	if (is_due || !same_turn) {
		control->turn = round->own_turn;
		control->began = now;
		control->bytes = 0;
	}
	pthread_mutex_unlock(&control->lock);
}

bool heat_needs_tuning(const struct round *round)
{
	return !matrix_fastest_f16(round->queues->context);
}

/* Random data in every pass, since that switches the most bits. */
int heat_passes(struct round *round, uint32_t pass_count)
{
	const struct operation *matrix = matrix_fastest_f16(round->queues->context);
	const uint32_t intensity = matrix ? MATRIX_INTENSITY : 1 + round->state->control.added_intensity;
	struct chunk *chunk = resident_chunk(round);
	struct canary_pattern patterns[HEAT_PASSES];
	struct pass passes[HEAT_PASSES];
	for (uint32_t i = 0; i < pass_count; i++) {
		patterns[i] = chunk_pattern(chunk, &round->rng, STYLE_RANDOM);
		passes[i] = (struct pass){ &patterns[i], ASCENDING, intensity };
	}
	int r = matrix ? operation_make_table(round, matrix) : 0;
	if (r == 0)
		r = chunk_sweep(round, chunk, passes, pass_count);
	return r == 0 && round->part == 0 ? arithmetic_audit(round) : r;
}

int heat_round(struct round *round)
{
	const int r = heat_passes(round, HEAT_PASSES);
	if (r == 0 && heat_needs_tuning(round))
		adjust_intensity(round);
	return r;
}

const struct workload workload_heat = {
	.name = "heat",
	.summary = "Sweep with verified arithmetic added, until the card is at its power limit",
	.needs = CAN_RUN_KERNELS,
	.kernels = { sweep_kernels, heat_kernels, matrix_heat_kernels },
	.covers_resident = true,
	.sets_power = true,
	.is_steered = true,
	.run = heat_round,
};
