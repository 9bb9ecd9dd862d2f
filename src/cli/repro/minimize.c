#include "cli/repro/minimize.h"

#include <errno.h>

#include "cli/repro/from_script.h"
#include "cli/repro/from_trace.h"

/* A script's program has one thread and no watchdog, shows any fault, and takes the first device of its name. */
static bool suits_script(const struct reproducer_goal *goal)
{
	return goal->round.threads == 0 && goal->device.number == 0 && reproducer_wanted_outcome(goal) != TRIAL_HANG;
}

json_t *minimize(const struct reproducer_goal *goal, struct error *error)
{
	struct reproducer scripted = { 0 };
	struct reproducer traced = { 0 };
	const bool tries_script = suits_script(goal) && !goal->needs_same_check;
	int r = tries_script ? reproducer_from_script(goal, &scripted, error) : -ESRCH;
	/* A script's program knows only the plain form of each command, so the trace of what is left may do better. */
	struct reproducer_goal shrunk = *goal;
	shrunk.round.as_script = true;
	shrunk.round.keep = scripted.keep;
	if (r == -ESRCH && scripted.steps)
		r = reproducer_from_trace(&shrunk, &traced, error);
	traced.steps_in_round = larger(traced.steps_in_round, scripted.steps_in_round);
	if (r < 0 && r != -ENOEXEC)
		r = reproducer_from_trace(goal, &traced, error);
	/* Without a compiler, a script still gives the commands. */
	if (r == -ENOEXEC && !tries_script && goal->round.threads == 0)
		reproducer_from_script(goal, &scripted, &(struct error){ 0 });
	const struct reproducer *best = traced.steps ? &traced : &scripted;
	json_t *result = best->steps ? reproducer_to_json(best, goal) : NULL;
	reproducer_clear(&scripted);
	reproducer_clear(&traced);
	return result;
}
