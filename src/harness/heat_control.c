#include "harness/heat_control.h"

#include "base/macros.h"

enum {
	MAX_HOLDS_BELOW_LIMIT = 100
};

/* Forgets the best rate: one unusually high measurement would otherwise keep the intensity low for good. */
static void restart_search(struct heat_control *control)
{
	control->best_rate = 0;
	control->added_intensity /= 2;
}

void heat_control_adjust(struct heat_control *control, double rate, bool at_power_limit)
{
	const uint32_t added = control->added_intensity;
	control->adjustments += control->adjustments < SETTLING_ADJUSTMENTS;
	if (added == 0 || rate > control->best_rate)
		control->best_rate = rate;
	const double share = rate / control->best_rate;
	/* At the limit the clocks fall, so any more arithmetic only costs traffic. */
	if (share < (at_power_limit ? 0.96 : 0.92))
		control->added_intensity = added - 1 - added / 16;
	else if (!at_power_limit && share >= 0.95)
		control->added_intensity = (uint32_t)smaller(added + 1 + added / 8, MAX_INTENSITY - 1);
	else if (!at_power_limit && ++control->holds_below_limit % MAX_HOLDS_BELOW_LIMIT == 0)
		restart_search(control);
}
