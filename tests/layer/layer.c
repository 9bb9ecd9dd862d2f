#include "layer.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

const cl_icd_dispatch *driver;

static const char *chosen_fault = "";
static const char *log_path;
static uint64_t first_opportunity;
static uint64_t interval;
static _Atomic uint64_t opportunities;
static _Atomic bool fired;
static bool fired_in_earlier_process;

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
	if (!fault_is(name))
		return false;
	const uint64_t number = ++opportunities;
	const bool due = interval ? number >= first_opportunity && (number - first_opportunity) % interval == 0
				  : number == first_opportunity && !fired_in_earlier_process;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (due)
		pthread_once(&once, note_first_firing);
	return due;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
			       size_t *param_value_size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
		return CL_INVALID_VALUE;
	if (param_value)
		memcpy(param_value, &version, sizeof version);
	if (param_value_size_ret)
		*param_value_size_ret = sizeof version;
	return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
			    const cl_icd_dispatch **layer_dispatch_ret)
{
	static cl_icd_dispatch table;
	const size_t our_entries = sizeof table / sizeof(void *);
	*num_entries_ret = num_entries < our_entries ? num_entries : (cl_uint)our_entries;
	*layer_dispatch_ret = &table;
	memcpy(&table, target_dispatch, *num_entries_ret * sizeof(void *));
	driver = target_dispatch;

	const char *name = getenv("FAULT");
	chosen_fault = name ? name : "";
	log_path = getenv("FAULT_LOG");
	first_opportunity = fault_setting("FAULT_AT", 1);
	interval = fault_setting("FAULT_EVERY", 0);
	fired_in_earlier_process = log_path && access(log_path, F_OK) == 0;

	install_allocation_faults(&table);
	install_transfer_faults(&table);
	install_kernel_faults(&table);
	install_cell_faults(&table);
	install_source_faults(&table);
	install_disguises(&table);
	install_breakdowns(&table);
	return CL_SUCCESS;
}
