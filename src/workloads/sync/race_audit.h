/* The host's judgement of a finished race (kernels/race.h). */
#pragma once

#include "harness/round.h"
#include "kernels/race.h"

/* The host has the whole block open. Audits every word and the guards, and reports the first flaw. */
void race_audit_on_host(struct round *round, const struct block *block, struct race race, const uint8_t *bytes);

/* Judges the receipt of the auditing kernel, and has the host audit the guards and a sample around the canary word. */
int race_audit_receipt(struct round *round, const struct block *block, struct race race, const struct receipt *receipt);
/* The same for a storm. */
int race_audit_storm(struct round *round, const struct block *block, struct race race, const struct receipt *receipt);
