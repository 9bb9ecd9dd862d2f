/* One worker's time on a device: takes down in the run what that worker says. */
#pragma once

#include "supervisor/recorder.h"

struct shift {
	struct recorder *recorder;
	struct run_device *device;
	uint64_t tested_before_usec; /* by earlier workers */
	bool has_verified;
};

/* Returns whether a failure was recorded. A message that makes no sense is one. */
bool shift_take_message(struct shift *shift, const json_t *message);
