/*
 * Buffers and sub-buffers that lie over a shadow buffer of SVM. Each is a shadow buffer too, and shares the shadow of
 * the memory under it, so the usual commands work on it.
 */
#pragma once

#include "harness/verify/shadow_buffer.h"

/* Over the first `size` bytes. Only one may lie over a block at a time. -ENOMEM is a refusal. */
int svm_buffer_create(struct round *round, const struct shadow_buffer *svm, uint64_t size,
		      struct shadow_buffer *buffer);

/* A sub-buffer that ends with the range, and begins as close before it as it may. The range is moved into it. */
int svm_buffer_create_part(struct round *round, const struct shadow_buffer *buffer, struct range *range,
			   cl_mem_flags flags, struct shadow_buffer *part);

/* Waits for nothing: commands keep a buffer alive, but not the SVM under it. Does nothing to one that is zero. */
int svm_buffer_release(struct round *round, struct shadow_buffer *buffer);
