/* The host's side of a race (kernels/race.h). */
#pragma once

#include "harness/round.h"
#include "kernels/race.h"

/* Gives the words, their guards and the device's heartbeat their first values. */
void host_prepare_race(struct race race, uint8_t *data);

/*
 * For memory that the host has to itself, before and after the kernel. The first turn is one stride, of the lowest
 * ranks, so that it leaves the device's minima and maxima something to change.
 */
void host_take_first_turn(struct race race, uint8_t *data);
void host_take_last_turn(struct race race, uint8_t *data);

/*
 * Does all of the host's strides on two threads, against a kernel that has been flushed. Returns during how many of
 * them the device was seen at work; with none, the race has shown nothing.
 */
uint64_t host_race(struct race race, uint8_t *data);
