/* The messages between the supervisor and a sensor reader. */
#pragma once

#include "protocol/fields.h"

struct sensor_assignment {
	struct device device;
	uint64_t since_usec; /* where to begin in the kernel's log, by this boot's monotonic clock */
};

struct follow_message {
	uint64_t pid; /* of the soak worker whose use of memory is to be read too, or 0 */
};

struct identity_message {
	json_t *identity; /* as identity_write() has it */
	bool has_kernel_log;
	bool has_nvml;
};

struct reading_message {
	struct reading reading;
	uint64_t pid;  /* of the worker that it describes, or 0 */
	uint64_t usec; /* when it was taken, by the monotonic clock */
	bool is_last;
	bool log_is_behind; /* kernel messages came faster than they could be sent */
};

struct kernel_line_message {
	const char *text;
	uint64_t usec;
	const char *ports; /* the addresses of those above the card, with blanks between */
};

extern const struct field sensor_assignment_fields[], follow_fields[], identity_fields[], reading_fields[],
	kernel_line_fields[];
