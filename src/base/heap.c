#include "base/heap.h"

#include <stdlib.h>

#include "base/log.h"

static void *or_abort(void *memory)
{
	if (!memory) {
		log_error("out of memory");
		abort();
	}
	return memory;
}

void *heap_zeroed(size_t count, size_t size)
{
	return or_abort(calloc(larger(count, 1), size));
}

void *heap_resize(void *array, size_t count, size_t size)
{
	return or_abort(reallocarray(array, larger(count, 1), size));
}
