/* Makes a whole C program of a slice's statements. */
#pragma once

#include "cli/repro/statements.h"

/* How the program repeats its steps: it passes once either limit is reached. */
struct repetition {
	uint64_t threads;
	uint64_t laps;
	uint64_t seconds;
	uint64_t hang_seconds;
	bool takes_any_wrong_value;
};

struct program_device {
	const char *name;
	uint32_t number; /* among the devices that have this in their name */
};

/* The caller frees it. */
char *program_text(const struct statements *statements, struct repetition repetition, struct program_device device);
