#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "unified.h"

static const char *chosen_fault;
static FILE *log_file;

bool fault_is(const char *name)
{
	return chosen_fault && strcmp(chosen_fault, name) == 0;
}

void note(const char *format, ...)
{
	if (!log_file)
		return;
	va_list arguments;
	va_start(arguments, format);
	vfprintf(log_file, format, arguments);
	va_end(arguments);
	fflush(log_file);
}

void reject_program(const char *deed)
{
	fprintf(stderr, "unified SVM layer: the program %s\n", deed);
	abort();
}

void install_layer(cl_icd_dispatch *table)
{
	const char *path = getenv("UNIFIED_LOG");
	log_file = path ? fopen(path, "ae") : NULL;
	chosen_fault = getenv("UNIFIED_FAULT");
	note("loaded\n");
	install_types(table);
	install_allocator(table);
	install_commands(table);
	install_kernels(table);
}
