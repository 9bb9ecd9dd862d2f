/* Records one call as a step: before it is made, since it may never return, and what came of it afterwards. */
#pragma once

#include "opencl/trace/call.h"

void record_call_begin(struct call *call);
void record_call_end(struct call *call, uint64_t result);
