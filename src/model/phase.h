/* What a device is doing in a run. */
#pragma once

enum phase {
	PHASE_NONE, /* it has only been selected */
	PHASE_PREPARING,
	PHASE_ALLOCATING,
	PHASE_TESTING,
	PHASE_PAUSED,
	PHASE_COOLING,
	PHASE_RELEASING,
	PHASE_RECOVERING,
	PHASE_SUSPENDED,
	PHASE_ENDED,
};

const char *phase_name(enum phase phase);
enum phase phase_from_name(const char *name);
