/* What a later daemon needs to go on with a run, beyond the run's own JSON and its failure records. */
#pragma once

#include "base/error.h"
#include "model/run.h"

json_t *checkpoint_make(const struct run *run);

/* Builds a run again, all but its failure records. With a NULL checkpoint it is good for display only. */
int checkpoint_restore(const json_t *document, const json_t *checkpoint, struct run **result, struct error *error);
