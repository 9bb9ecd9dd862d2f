/* Looks after one device for one run: starts its worker, takes down what it says, and replaces it when it dies. */
#pragma once

#include "supervisor/child.h"
#include "supervisor/recorder.h"

struct tender {
	/* The owner sets these. */
	struct recorder *recorder;
	struct run_device *device;
	uint64_t host_share;
	void (*changed)(void *owner); /* a failure has been recorded, or the device is done */
	void *owner;

	bool done;
	bool stopping;
	int lock;
	sd_event_source *back_off;
	uint64_t began;
	uint64_t first_round;
	uint32_t deaths;
	uint32_t quick_deaths;  /* in a row */
	uint32_t barren_deaths; /* in a row, of workers that verified nothing */

	/* Of the present worker. */
	struct child *child;
	uint64_t tested_before_usec;
	bool has_verified;
};

/* The device may be done at once, without a call of `changed`. So too after tender_stop(). */
void tender_start(struct tender *tender);
void tender_stop(struct tender *tender);
