#include "model/advice.h"

#include "base/json_util.h"

static const char *const instructions[ACTION_COUNT] = {
	[ACTION_NONE] = "Nothing needs doing",
	[ACTION_REPORT_DRIVER] = "Report it to the driver's vendor",
	[ACTION_RETEST] = "Test again",
	[ACTION_FIX_HOST] = "Fix the host and test again",
	[ACTION_CHECK_COOLING] = "Check the cooling and test again",
	[ACTION_CHECK_POWER] = "Check the power supply, its cables and the power limit, and test again",
	[ACTION_RESET] = "Reset the card, or reboot, and test again",
	[ACTION_RESEAT] = "Reseat the card and its cables, and test again",
	[ACTION_REPLACE] = "Replace the card",
};

void advice_write(struct advice advice, json_t *object)
{
	member_set_text(object, "action", action_name(advice.action));
	json_object_set_new(object, "advice", json_sprintf("%s: %s.", instructions[advice.action], advice.cause));
}

enum action action_read(const json_t *object, const char *key)
{
	enum action action = ACTION_COUNT - 1;
	while (action != ACTION_NONE && !member_is(object, key, action_name(action)))
		action--;
	return action;
}
