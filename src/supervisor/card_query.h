/* Asks a short-lived sensor reader what this host knows of a card now. OpenCL need not list the card any more. */
#pragma once

#include "base/error.h"
#include "model/device.h"
#include "model/reading.h"

struct card_answer {
	struct identity identity;
	struct reading reading;
	json_t *kernel_lines; /* of this boot and about the card, as dmesg prints them; the caller releases it */
	bool has_kernel_log;
	bool log_is_cut; /* it was too long to be read to its end */
};

/* Runs a loop of its own. On error, the answer still has what came before the reader hung or died. */
int card_query(const struct device *device, struct card_answer *answer, struct error *error);
