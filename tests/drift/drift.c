/*
 * An OpenCL layer for what only the health monitor can find: a driver that harms no data, but gets worse as it runs.
 *
 *   DRIFT        memory (10 MiB a second), descriptors (2 a second), or rate (it falls to a fifth)
 *   DRIFT_AFTER  seconds from the first wait for a command
 *   DRIFT_LOG    a file that is made when it begins
 *   DRIFT_BUS    gives each device a PCI address on this bus, so that sysfs and the kernel's messages apply to it
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define NSEC_IN_SECOND INT64_C(1000000000)

static const cl_icd_dispatch *driver;
static _Atomic bool is_slow;

static bool drift_is(const char *name)
{
	const char *chosen = getenv("DRIFT");
	return chosen && strcmp(chosen, name) == 0;
}

static int64_t read_clock(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_IN_SECOND + now.tv_nsec;
}

static void sleep_until(int64_t nsec)
{
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ nsec / NSEC_IN_SECOND, nsec % NSEC_IN_SECOND }, NULL);
}

static void *drift(void *unused)
{
	const char *after = getenv("DRIFT_AFTER");
	const char *log = getenv("DRIFT_LOG");
	const int64_t begins = read_clock() + (after ? strtoll(after, NULL, 10) : 0) * NSEC_IN_SECOND;
	sleep_until(begins);
	if (log)
		close(creat(log, 0600));
	is_slow = drift_is("rate");
	for (int64_t step = 1; !is_slow; step++) {
		if (drift_is("memory") && mmap(NULL, 5 << 20, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
			abort();
		if (drift_is("descriptors") && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			abort();
		sleep_until(begins + step * NSEC_IN_SECOND / 2);
	}
	return NULL;
}

static void start_drift(void)
{
	pthread_t thread;
	if (getenv("DRIFT") && pthread_create(&thread, NULL, drift, NULL) == 0)
		pthread_detach(thread);
}

/*
 * A thread idles for four times as long as it has been at work since it last did. A long gap between two waits was
 * spent waiting for another thread, and four times that would be a hang.
 */
static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static _Thread_local int64_t at_work_since;
	pthread_once(&once, start_drift);
	const int64_t earliest = read_clock() - NSEC_IN_SECOND;
	const cl_int status = driver->clWaitForEvents(count, events);
	const int64_t now = read_clock();
	if (is_slow && at_work_since)
		sleep_until(now + 4 * (now - (at_work_since > earliest ? at_work_since : earliest)));
	at_work_since = read_clock();
	return status;
}

static cl_int answer(const void *data, size_t length, size_t room, void *value, size_t *size)
{
	if (value && room < length)
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, data, length);
	if (size)
		*size = length;
	return CL_SUCCESS;
}

static cl_uint place_in_platform(cl_device_id device)
{
	cl_platform_id platform = NULL;
	cl_device_id all[32] = { 0 };
	driver->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
	driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 32, all, NULL);
	cl_uint place = 31;
	while (place > 0 && all[place] != device)
		place--;
	return place;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	const char *bus = getenv("DRIFT_BUS");
	if (bus && name == CL_DEVICE_PCI_BUS_INFO_KHR) {
		const cl_device_pci_bus_info_khr address = { .pci_bus = (cl_uint)strtoul(bus, NULL, 16),
							     .pci_device = place_in_platform(device) };
		return answer(&address, sizeof address, room, value, size);
	}
	if (!bus || name != CL_DEVICE_EXTENSIONS)
		return driver->clGetDeviceInfo(device, name, room, value, size);
	char names[8192] = "cl_khr_pci_bus_info ";
	const size_t length = strlen(names);
	const cl_int status = driver->clGetDeviceInfo(device, name, sizeof names - length, names + length, NULL);
	return status == CL_SUCCESS ? answer(names, strlen(names) + 1, room, value, size) : status;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
			       size_t *param_value_size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	if (param_name != CL_LAYER_API_VERSION)
		return CL_INVALID_VALUE;
	return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
			    const cl_icd_dispatch **layer_dispatch_ret)
{
	static cl_icd_dispatch table;
	const cl_uint our_entries = sizeof table / sizeof(void *);
	*num_entries_ret = num_entries < our_entries ? num_entries : our_entries;
	*layer_dispatch_ret = &table;
	memcpy(&table, target_dispatch, *num_entries_ret * sizeof(void *));
	driver = target_dispatch;
	table.clWaitForEvents = wait_for_events;
	table.clGetDeviceInfo = get_device_info;
	return CL_SUCCESS;
}
