/* What a judge of sensor readings has found. The supervisor makes a record of it. */
#pragma once

#include "model/failure.h"

enum symptom_class {
	SYMPTOM_HARDWARE_WARNING,
	SYMPTOM_HARDWARE_FAILURE,
	SYMPTOM_DEVICE_LOST,
	SYMPTOM_LEAK,
	SYMPTOM_SLOWDOWN,
};

struct symptom {
	enum symptom_class category;
	const char *check; /* one check always has one class, so that a failure never folds into a warning */
	uint64_t count;
	char workload[NAME_SIZE]; /* these two are empty if it concerns the whole device */
	char kind[NAME_SIZE];
	char message[SENTENCE_SIZE];
};

struct failure symptom_to_failure(const struct symptom *symptom);
