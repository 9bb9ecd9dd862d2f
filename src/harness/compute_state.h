/* What the rounds that test arithmetic share on one device. Starts as zero. */
#pragma once

#include <pthread.h>
#include <stdint.h>

enum {
	MAX_OPERATIONS = 48
};

struct compute_state {
	/* The best rate seen of each operation, in repeats a second over all tiles. It sizes the launches. */
	_Atomic uint64_t rates[MAX_OPERATIONS];
	/* Held during a launch that needs the device to itself. */
	pthread_mutex_t exclusive;
};
