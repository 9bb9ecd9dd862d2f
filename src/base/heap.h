/* Small allocations for our own bookkeeping. A program that cannot get them has nothing left to do, so it aborts. */
#pragma once

#include <stddef.h>
#include <stdio.h>

void *heap_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *heap_copy_text(const char *text) __attribute__((returns_nonnull));
/* As open_memstream(). */
FILE *heap_stream(char **text, size_t *length) __attribute__((returns_nonnull));
