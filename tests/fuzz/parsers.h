#pragma once

#include <stddef.h>
#include <stdint.h>

/* Gives the input to each of our parsers, and aborts if what comes out breaks a rule. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many inputs have been taken as a value, a plan and a worker's message, rather than refused. */
struct fuzz_tally {
	uint64_t values;
	uint64_t plans;
	uint64_t messages;
};

extern struct fuzz_tally fuzz_tally;
