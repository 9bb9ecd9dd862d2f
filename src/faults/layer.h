/*
 * An OpenCL layer that makes a sound driver faulty in one chosen way (docs/testing.md). It sees only OpenCL calls:
 * it knows nothing of svmsoak, and svmsoak nothing of it. These variables tune some of the faults:
 *
 *   FAULT_OFFSET  where in its allocation a bit flips, sticks or is misread
 *   FAULT_BYTES   the smallest allocation whose bit may fail; for full-device, the device's size; for slow-link, the
 *                 bytes that take a microsecond
 *   FAULT_BITS    how many bits of a length or offset narrow-copy-* and narrow-fill-* keep; default 32
 *
 * The faults are meant for any device, but these need more:
 *
 *   aliased-pages                             a CPU device, since it remaps the host's pages
 *   halved-work-group                         a CPU device; on a GPU it also hits kernels that require their size
 *   written-back-neighbours                   fine-grain SVM
 *   weakened-memory-order, lost-atomic-store  C11 atomics at device scope; the first also two work-groups at once
 *   divisible-atomic                          atomics shared with the host
 *   wrong-matrix-unit, wrong-matrix-in-heat   matrix units
 *   dropped-uneven-group                      work-groups that need not divide the grid
 *   usm-list-replaces-svm-list                USM
 *   idle-units                                two compute units
 */
#pragma once

#include "faults/entry.h"

bool fault_is(const char *name);
/* Counts an opportunity for this fault, and says whether to take it. A fault that fires is logged. */
bool fault_fires(const char *name);
bool fault_has_fired(void);
void fault_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint64_t fault_setting(const char *variable, uint64_t fallback);
/* Its place among the devices of its platform. */
uint64_t device_number(cl_device_id device);

/* How many bytes there are from here to the end of its SVM allocation; 0 outside any. */
size_t allocation_room(const void *pointer);
/* And how many before it; 0 outside any. */
size_t allocation_offset(const void *pointer);
cl_svm_mem_flags allocation_flags(const void *pointer);
/* The SVM argument that this thread has set last for the launch that it is in, or NULL. */
uint8_t *bound_pointer(void);

/* Not while this thread has a user event, which the queue may be waiting for. */
bool may_block(void);
/* These block behind all that is on the queue, and go by copies, so they work on any device. */
cl_int copy_now(cl_command_queue queue, void *to, const void *from, size_t size);
cl_int change_byte(cl_command_queue queue, uint8_t *place, uint8_t bits_to_set, uint8_t bits_to_flip);

/* Gives the event of a marker on a new queue of the same device, where nothing is ahead of it. */
cl_int mark_at_once(cl_command_queue queue, cl_event *event);

/* Each replaces some entries, and may wrap those of the ones before it. */
void install_imitation(cl_icd_dispatch *table); /* first: from then on, `driver` is the imitation */
void install_allocation_faults(cl_icd_dispatch *table);
void install_transfer_faults(cl_icd_dispatch *table);
void install_map_faults(cl_icd_dispatch *table);
void install_kernel_faults(cl_icd_dispatch *table);
void install_cell_faults(cl_icd_dispatch *table);
void install_argument_faults(cl_icd_dispatch *table);
void install_grid_faults(cl_icd_dispatch *table);
void install_kernel_object_faults(cl_icd_dispatch *table);
void install_sub_buffer_faults(cl_icd_dispatch *table);
void install_callback_faults(cl_icd_dispatch *table);
void install_ordering_faults(cl_icd_dispatch *table);
void install_several_device_faults(cl_icd_dispatch *table);
void install_command_buffer_faults(cl_icd_dispatch *table);
void install_garbling_faults(cl_icd_dispatch *table);
void install_source_faults(cl_icd_dispatch *table);
void install_disguises(cl_icd_dispatch *table);
void install_pinned_faults(cl_icd_dispatch *table);
void install_wrong_answers(cl_icd_dispatch *table);
void install_breakdowns(cl_icd_dispatch *table);
void install_device_access(cl_icd_dispatch *table);
