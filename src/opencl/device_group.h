/* One OpenCL context over several devices: those of a platform, or one and its sub-devices. */
#pragma once

#include "opencl/kinds.h"

enum {
	MAX_GROUP_MEMBERS = 1 + MAX_PEERS
};

/* All members' contexts have the same handle. Each has its own programs, queues and kernel objects. */
struct group_member {
	struct target target;
	char title[64];
	struct kind_list kinds;
	struct context context;
	struct queues queues;
};

/* Starts as zero. One thread at a time may use it. */
struct device_group {
	pthread_mutex_t lock;
	struct group_member *members; /* the worker's own device comes first */
	uint32_t count;
	bool is_open;
	const char *skip_reason;               /* why it could not be opened */
	const struct group_member *between[2]; /* the two that findings name, or NULL */
};

void device_group_add(struct device_group *group, const struct target *target);
/* Adds the context's device and its sub-devices. The device must have a partition. */
int device_group_split(struct device_group *group, struct context *main_context, struct activity *activity);

/* What the kind can do on every member; 0 if one lacks it. */
uint32_t device_group_capabilities(const struct device_group *group, const struct memory_kind *kind);

/* An error in it breaks the main context too. If the driver turns the devices down, it stays closed and has a reason.
 */
int device_group_open(struct device_group *group, struct context *main_context, struct activity *activity);
int device_group_close(struct device_group *group, struct activity *activity);
