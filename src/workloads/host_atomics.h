/* The host's side of a race (kernels/race.h). */
#pragma once

#include "kernels/race.h"
#include "workloads/round.h"

/* Does the first or the second half of the host's strides on memory that the host has to itself. */
void host_take_turn(struct race race, uint8_t *data, uint32_t half);

/* Readies the memory for host_race(). Call it before the kernel is launched. */
void host_race_prepare(uint8_t *data);
/*
 * Does all of the host's strides on two threads, against a kernel that has been flushed. Returns during how many of
 * them the device was seen at work; with none, the race has shown nothing.
 */
uint64_t host_race(struct race race, uint8_t *data);
