/* Works out what the specification puts in order among a trace's steps, and what else ties one to another. */
#pragma once

#include "cli/repro/trace_file.h"

void trace_link(struct trace *trace);
