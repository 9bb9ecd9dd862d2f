/* What kernel objects have been given, and so which memory a launch reaches. */
#pragma once

#include "opencl/trace/recorder.h"

/* Writes the value that a call sets, by its kind: ARGUMENT, POINTER_ARGUMENT or EXEC_INFO. */
void kernel_state_set(const struct call *call, enum kind kind, struct step_text *step);
/* Adds to the step that it needs all that the kernel has been given; and if `runs`, the memory that this reaches. */
void kernel_state_use(uint32_t kernel, bool runs, struct step_text *step);
void kernel_state_clone(uint32_t from, uint32_t to);
struct reach *reach_of(uint32_t object);
