/* What every test layer needs: the loader's way in, and the driver below. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdint.h>

/* The driver, or the next layer. */
extern const cl_icd_dispatch *driver;

#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENT_ARGUMENTS wait_count, wait_list, event
#define NO_EVENTS 0, NULL, NULL
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef void CL_CALLBACK free_callback(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data);

/* Each layer defines this. The table starts as a copy of the driver's. */
void install_layer(cl_icd_dispatch *table);

/* Ends any clGet*Info call. */
cl_int answer(const void *data, size_t length, size_t room, void *value, size_t *size);
/* Aborts if there is no memory. */
void *allocate_zeroed(size_t size);
