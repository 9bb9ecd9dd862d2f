#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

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

char *heap_copy_text(const char *text)
{
	return or_abort(strdup(text));
}

FILE *heap_stream(char **text, size_t *length)
{
	return or_abort(open_memstream(text, length));
}
