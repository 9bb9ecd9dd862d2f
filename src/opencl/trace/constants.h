/* OpenCL's numbers by the names that a reader knows. */
#pragma once

#include "opencl/trace/recorder.h"

/* Of a query or a property; NULL if it has none here. */
const char *constant_name(uint64_t value);
/* A number of this kind, with names for the flags that it has. */
void constant_write(struct buffer *buffer, enum kind kind, uint64_t value);
const char *kind_type_name(enum kind kind);
