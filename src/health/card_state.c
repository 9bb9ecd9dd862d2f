#include "health/card_state.h"

#include <inttypes.h>

#define LOWERED_BELOW 0.97 /* of the default power limit */

enum {
	NVLINKS_PER_BRIDGE = 4,
	MAX_BRIDGES = 3,
};

static const struct {
	enum sensor sensor;
	const char *check;
	const char *message;
} flags[] = {
	{ SENSOR_REMAP_FAILED, "card.remap_failed",
	  "the card could not remap or retire bad memory, which stays in use" },
	{ SENSOR_SRAM_THRESHOLD_EXCEEDED, "card.sram_threshold",
	  "the card's uncorrected SRAM errors have exceeded the threshold for its return" },
	{ SENSOR_INFOROM_CORRUPT, "card.inforom", "the card's infoROM is corrupt" },
	{ SENSOR_REMAP_PENDING, "card.remap_pending",
	  "a remapping or retirement of bad memory is pending, so that stays in use until the card is reset" },
	{ SENSOR_REPAIR_PENDING, "card.repair_pending",
	  "the repair of a memory channel or a compute unit is pending until the card is reset" },
	{ SENSOR_PAGES_UNCERTAIN, "card.bad_pages",
	  "the driver says that it could not retire the card's bad pages; before Linux 6.12 it may say so wrongly" },
};

/* A slice has no NVLinks, and a card may be passed to a virtual machine without them. */
static bool should_have_nvlinks(const struct maybe *of)
{
	const bool any_up = of[SENSOR_NVLINKS_DOWN].value < of[SENSOR_NVLINKS].value;
	return of[SENSOR_ACCESS].value == ACCESS_WHOLE || (of[SENSOR_ACCESS].value == ACCESS_PASSED_THROUGH && any_up);
}

/* Without a fabric the links go through bridges, of which any or all may not be fitted. */
static bool lacks_nvlinks(const struct maybe *of)
{
	const uint64_t down = of[SENSOR_NVLINKS_DOWN].value;
	if (!should_have_nvlinks(of) || down == 0)
		return false;
	if (of[SENSOR_FABRIC].known)
		return of[SENSOR_FABRIC].value != FABRIC_WAITING;
	const uint64_t up = of[SENSOR_NVLINKS].value - down;
	return up % NVLINKS_PER_BRIDGE != 0 || up / NVLINKS_PER_BRIDGE > MAX_BRIDGES;
}

bool card_state_may_lack_bridges(const struct reading *reading)
{
	const struct maybe *of = reading->of;
	return should_have_nvlinks(of) && of[SENSOR_NVLINKS_DOWN].value && !of[SENSOR_FABRIC].known &&
	       !lacks_nvlinks(of);
}

bool card_state_awaits_fabric(const struct reading *reading)
{
	return reading->of[SENSOR_FABRIC].value == FABRIC_WAITING && should_have_nvlinks(reading->of);
}

size_t card_state_judge(const struct reading *reading, struct failure failures[MAX_STATE_FAILURES])
{
	const struct maybe *of = reading->of;
	struct failure *next = failures;
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (of[flags[i].sensor].value)
			*next++ = failure_make(flags[i].check, "%s", flags[i].message);
	if (of[SENSOR_PAGES_RETIRED_LIMIT].known &&
	    of[SENSOR_PAGES_RETIRED].value >= of[SENSOR_PAGES_RETIRED_LIMIT].value)
		*next++ = failure_make("card.retired_pages",
				       "the card has retired %" PRIu64 " bad pages, and %" PRIu64 " are the limit",
				       of[SENSOR_PAGES_RETIRED].value, of[SENSOR_PAGES_RETIRED_LIMIT].value);
	if (of[SENSOR_RECOVERY_ACTION].value)
		*next++ = failure_make("card.recovery_action", "the driver asks for a recovery action: %s",
				       reading_word(reading, SENSOR_RECOVERY_ACTION));
	if (of[SENSOR_FABRIC].value == FABRIC_FAILED && should_have_nvlinks(of))
		*next++ =
			failure_make("card.fabric", "the card could not join its NVLink fabric, or that is unhealthy");
	if (of[SENSOR_ECC_ENABLED].known && !of[SENSOR_ECC_ENABLED].value && of[SENSOR_ECC_ENABLED_BY_DEFAULT].value)
		*next++ = failure_make("card.ecc_off", "ECC is switched off, though this model has it on by default");
	if (lacks_nvlinks(of))
		*next++ = failure_make("rating.nvlink", "%" PRIu64 " of the card's %" PRIu64 " NVLinks %s down",
				       of[SENSOR_NVLINKS_DOWN].value, of[SENSOR_NVLINKS].value,
				       of[SENSOR_NVLINKS_DOWN].value == 1 ? "is" : "are");

	const uint64_t limit = of[SENSOR_POWER_LIMIT_MILLIWATTS].value;
	const uint64_t usual = of[SENSOR_POWER_DEFAULT_MILLIWATTS].value;
	if (limit && (double)limit < LOWERED_BELOW * (double)usual && of[SENSOR_ACCESS].value != ACCESS_VIRTUAL)
		*next++ = failure_make("rating.power_limit",
				       "the power limit is lowered to %" PRIu64 " W, from a default of %" PRIu64 " W",
				       limit / 1000, usual / 1000);
	return (size_t)(next - failures);
}
