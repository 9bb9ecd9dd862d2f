/*
 * Chooses the steps of a program: those that are asked for, and all that these need to be valid and to give the data
 * that they gave in the trace. That is why a shrunk program still passes on a sound driver.
 */
#pragma once

#include "cli/repro/trace_file.h"

struct slice_request {
	uint32_t last;                       /* no later step is chosen */
	const struct trace_symptom *symptom; /* NULL for a crash or a hang */
	bool ignores_data;                   /* the last step may read anything */
	bool keeps_old_data;     /* also what the checked bytes held before, which a lost write leaves there */
	struct numbers suspects; /* further steps, which may bring the fault about */
};

struct byte_range {
	uint64_t begin;
	uint64_t end;
};

struct slice {
	const struct trace *trace;
	uint32_t last;
	const struct trace_symptom *symptom;
	bool *has_step;
	bool *has_object;
	struct byte_range *data; /* of each step that writes, the part that is needed, counted from its start */
	uint32_t impossible;     /* a chosen step that no program can repeat */
};

/* Whether a step may be given as a suspect. The others follow from the rest, or cannot be repeated. */
bool slice_can_suspect(const struct trace *trace, uint32_t step);
struct slice slice_make(const struct trace *trace, const struct slice_request *request);
void slice_clear(struct slice *slice);

/* Whether the step does what it says on a sound driver. */
static inline bool slice_step_succeeds(const struct slice *slice, uint32_t number)
{
	const struct trace_step *step = &slice->trace->steps[number];
	return slice->symptom && slice->symptom->step == number ? !step->is_invalid : !step_is_refused(step);
}
