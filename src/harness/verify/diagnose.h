/* Diagnoses a miscompare: read the place again from both sides, write it anew, and see what else is wrong. */
#pragma once

#include "harness/verify/evidence.h"
#include "harness/verify/findings.h"

struct diagnosis_request {
	const struct block *block;
	expected_word *expected; /* what it should hold now */
	void *model;
	const struct image *image; /* its commands, if it has any */
	uint64_t wrong_words;      /* in all of it, if they were counted */

	/* For data that has been overwritten since. The receipt is all that is left of it. */
	const struct findings *lost;
	enum cause cause_if_cells_hold; /* what the passes after it have shown */
	void *lost_model;               /* for `expected`: what it should have held then */
	void *earlier_model;            /* and before that, or NULL */
};

/* Adds a diagnosis to the miscompare, whose offset names the byte, and reports it. The queue set must be idle. */
void diagnose_and_report(struct round *round, const struct diagnosis_request *request, struct failure *failure);
