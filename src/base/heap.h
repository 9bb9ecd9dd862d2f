/* Small allocations for our own bookkeeping. A program that cannot get them has nothing left to do, so it aborts. */
#pragma once

#include <stddef.h>

void *heap_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
