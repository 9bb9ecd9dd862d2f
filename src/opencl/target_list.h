/* Finds the OpenCL devices of this machine. */
#pragma once

#include "model/activity.h"
#include "opencl/target.h"

struct target_list {
	struct target *targets;
	size_t count;
	uint32_t platform_count;
	char platforms[SENTENCE_SIZE / 2]; /* their names */
	char problem[SENTENCE_SIZE / 2];   /* a platform that would not list its devices */
};

void target_list_find(struct target_list *list, struct activity *activity);
void target_list_free(struct target_list *list);
