#include "faults/layer.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *chosen_fault = "";
static const char *log_path;
static uint64_t first_opportunity;
static uint64_t interval;
static _Atomic uint64_t opportunities;
static _Atomic bool fired;
static bool fired_in_earlier_process;
static _Atomic bool is_spared; /* FAULT_DEVICE names a device that this process has not used */
static cl_icd_dispatch inner;

uint64_t fault_setting(const char *variable, uint64_t fallback)
{
	const char *text = getenv(variable);
	return text ? strtoull(text, NULL, 0) : fallback;
}

bool fault_is(const char *name)
{
	return strcmp(chosen_fault, name) == 0;
}

bool fault_has_fired(void)
{
	return fired || fired_in_earlier_process;
}

void fault_log(const char *format, ...)
{
	FILE *log = log_path ? fopen(log_path, "ae") : NULL;
	if (!log)
		return;
	va_list arguments;
	va_start(arguments, format);
	vfprintf(log, format, arguments);
	va_end(arguments);
	fputc('\n', log);
	fclose(log);
}

/* Logged before any thread acts on it, since that may end the process. */
static void note_first_firing(void)
{
	fault_log("fired %s", chosen_fault);
	fired = true;
}

bool fault_fires(const char *name)
{
	if (!fault_is(name) || is_spared)
		return false;
	const uint64_t number = ++opportunities;
	const bool due = interval ? number >= first_opportunity && (number - first_opportunity) % interval == 0
				  : number == first_opportunity && !fired_in_earlier_process;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (due)
		pthread_once(&once, note_first_firing);
	return due;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
				 void (*notify)(const char *, const void *, size_t, void *), void *user_data,
				 cl_int *status)
{
	if (devices && count > 0 && device_number(devices[0]) == fault_setting("FAULT_DEVICE", 0))
		is_spared = false;
	return inner.clCreateContext(properties, count, devices, notify, user_data, status);
}

void install_layer(cl_icd_dispatch *table)
{
	const char *name = getenv("FAULT");
	chosen_fault = name ? name : "";
	log_path = getenv("FAULT_LOG");
	first_opportunity = fault_setting("FAULT_AT", 1);
	interval = fault_setting("FAULT_EVERY", 0);
	fired_in_earlier_process = log_path && access(log_path, F_OK) == 0;

	install_imitation(table);
	install_allocation_faults(table);
	install_transfer_faults(table);
	install_map_faults(table);
	install_kernel_faults(table);
	install_cell_faults(table);
	install_argument_faults(table);
	install_grid_faults(table);
	install_kernel_object_faults(table);
	install_sub_buffer_faults(table);
	install_callback_faults(table);
	install_ordering_faults(table);
	install_several_device_faults(table);
	install_command_buffer_faults(table);
	install_garbling_faults(table);
	install_source_faults(table);
	install_disguises(table);
	install_pinned_faults(table);
	install_wrong_answers(table);
	install_breakdowns(table);
	install_device_access(table);
	is_spared = getenv("FAULT_DEVICE");
	inner = *table;
	if (is_spared)
		table->clCreateContext = create_context;
}
