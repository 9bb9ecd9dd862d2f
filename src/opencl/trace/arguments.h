/* Writes the arguments of a call as C, and notes in its step what they say of memory, order and objects. */
#pragma once

#include "opencl/trace/recorder.h"

/* Makes a pointer to the extension's function if this is its first use, and gives that object. */
uint32_t extension_function(const char *name, enum kind result, const enum kind *parameters);

/* Adds the arguments to the step's call, with commas between. Sets the call's `event`, and may set its `made`. */
void arguments_write(struct call *call, struct step_text *step);
/* A new object for a callback, unless trace_callback_watches() has just made it. */
uint32_t callback_object(uint64_t user_data);

/* Sync points are small numbers, so they are bound as handles together with their command buffer. */
static inline uint64_t sync_point_key(const struct call *call, cl_uint point)
{
	return UINT64_C(1) << 62 | (uint64_t)handle_find(call->arguments[0]) << 24 | point;
}
