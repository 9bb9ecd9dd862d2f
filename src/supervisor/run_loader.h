/* The saved run is what `svmsoak run --json` prints and GET /v1/runs/ID answers: all that a report needs. */
#pragma once

#include "supervisor/recorder.h"

/*
 * Gives the whole saved run: the run, the records that it carries, and `samples`. -ENOENT if there is no such run.
 * It cannot fail for the recorder's own run, which lacks its samples if the store cannot be read.
 */
int run_loader_load(struct recorder *recorder, uint64_t id, json_t **run, struct error *error);
