/* Finds steps of a trace whose program fails, and then the fewest of them. */
#pragma once

#include "cli/repro/reproducer.h"

/* `last` is the symptom's step, or without one the step of the crash or hang. -ESRCH if no program fails. */
int search_program(const struct reproducer_goal *goal, const struct trace *trace, const struct trace_symptom *symptom,
		   uint32_t last, struct reproducer *result, struct error *error);
