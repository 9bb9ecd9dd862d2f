/*
 * Finds workloads whose rate has fallen far below what it was, and stays there. Each pair is held to the median of its
 * own recent samples. Slow samples add points against the pair, its workload and the device, and normal ones take
 * points off. Round sizes alone move some rates twentyfold, so an erratic rate earns fewer points and a steady one
 * more. A sample for which the worker lacked the processor is not judged: other programs are no fault of the device.
 */
#pragma once

#include "model/failure.h"

/* One for a device. It may outlive a worker, so that the next is held to the same rates. */
struct slowdown_detector;

struct slowdown_detector *slowdown_detector_new(void);
void slowdown_detector_free(struct slowdown_detector *detector);

/* For the throttle reason, and for whether the worker gets the processor. `now` is the monotonic clock. */
void slowdown_detector_take_reading(struct slowdown_detector *detector, const struct reading *reading, uint64_t now);

/* What a pair did in its own turn since the last report. `tested_usec` is the device's, and stands still in a pause. */
void slowdown_detector_take_work(struct slowdown_detector *detector, const char *workload, const char *kind,
				 uint64_t work, uint64_t busy_usec, uint64_t tested_usec);

/* Call it after each report, until it returns false. A fall is not reported again while it lasts. */
bool slowdown_detector_judge(struct slowdown_detector *detector, uint64_t tested_usec, struct failure *failure);
/* A workload that may have slowed down, or "". With extra turns for it, that is settled within a minute. */
const char *slowdown_detector_suspect(const struct slowdown_detector *detector, uint64_t tested_usec);
