/* Holds a card under load to what it says it can do: its link, its clocks, its power and its memory's bandwidth. */
#pragma once

#include "model/run.h"

enum {
	MAX_RATING_FAILURES = 5
};

/* Readings come twice a second. Each of these counts those in which its trouble was seen, and falls when it is not. */
struct rating_levels {
	uint32_t slowed_by_hardware;
	uint32_t slow_link;
	uint32_t too_warm;
	uint32_t low_clocks;
};

/* One for a device. Starts as zeros, but for `has_nvml`. */
struct rating_judge {
	bool has_nvml; /* only NVIDIA's clocks, power and bandwidth have been measured on real cards */
	bool is_shared;
	bool has_guests; /* other workers of the run load it too, with `peer` */
	struct rating_levels levels;
	uint64_t readings;
	uint64_t slowed_readings;
	uint64_t recent_slowdowns;  /* rises with each slowed reading, and fades */
	uint64_t recurring_reasons; /* of a hardware slowdown that kept coming back */
	bool slowdown_has_stayed;
	uint64_t loaded_readings;
	uint64_t heat_readings;
	uint64_t summed_heat_milliwatts;
	uint64_t last_milliwatts;
	uint64_t best_milliwatts; /* that two readings in a row reached */
	struct reading loaded;    /* the latest under load */
	bool was_held_back;       /* by heat or the hardware, which explains any lack of power or bandwidth */
};

/* What the device has done since the reading before. */
enum rating_load {
	LOAD_NO_WORKER,
	LOAD_LIGHT,
	LOAD_HEAVY,
	LOAD_HEAT,
};

enum rating_load rating_load_of(const char *workload);

/* These return how many failures there are. One is found again and again, for as long as its cause lasts. */
size_t rating_take(struct rating_judge *judge, const struct reading *reading, enum rating_load load,
		   struct failure failures[MAX_RATING_FAILURES]);
/* For the last reading: a hardware slowdown that is still on and was for most of a short run, or that came and went. */
size_t rating_judge_last(const struct rating_judge *judge, const struct reading *reading, struct failure *failure);
/* After the load: judges the device's measures, sets its heat_watts, and lists what could not be judged. */
size_t rating_conclude(const struct rating_judge *judge, struct run_device *device, size_t devices_in_run,
		       struct failure failures[MAX_RATING_FAILURES]);
