/* What a run's summary says below its devices' lines, worded once for the terminal and the HTML report. */
#pragma once

#include <jansson.h>

/*
 * A new array of what is wrong, the worst first. Each has a "tone" (fail, incomplete or warning), a "heading", and
 * "lines" with a "label" and a "text". What several devices have alike is told once, unless it is a fault of each card.
 */
json_t *summary_problems(const json_t *run);
/* A new array of sentences that hold for a pass too: the driver's issues, what was not watched, what was tested. */
json_t *summary_remarks(const json_t *run);
