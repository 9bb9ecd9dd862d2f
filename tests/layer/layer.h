/*
 * An OpenCL layer that makes a sound driver faulty in one chosen way (docs/testing.md). It sees only OpenCL calls:
 * it knows nothing of svmsoak, and svmsoak nothing of it.
 */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdint.h>

/* The driver, or the next layer. */
extern const cl_icd_dispatch *driver;

#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENT_ARGUMENTS wait_count, wait_list, event

bool fault_is(const char *name);
/* Counts an opportunity for this fault, and says whether to take it. A fault that fires is logged. */
bool fault_fires(const char *name);
bool fault_has_fired(void);
void fault_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint64_t fault_setting(const char *variable, uint64_t fallback);

/* How many bytes there are from here to the end of its SVM allocation; 0 outside any. */
size_t allocation_room(const void *pointer);

/* Behind all that is on the queue, and by copies, so it works on any device. */
cl_int read_byte(cl_command_queue queue, const uint8_t *place, uint8_t *byte);
cl_int change_byte(cl_command_queue queue, uint8_t *place, uint8_t bits_to_set, uint8_t bits_to_flip);

/* Each replaces some entries, and may wrap those of the ones before it. */
void install_allocation_faults(cl_icd_dispatch *table);
void install_transfer_faults(cl_icd_dispatch *table);
void install_kernel_faults(cl_icd_dispatch *table);
void install_cell_faults(cl_icd_dispatch *table);
void install_source_faults(cl_icd_dispatch *table);
void install_breakdowns(cl_icd_dispatch *table);
void install_disguises(cl_icd_dispatch *table);
