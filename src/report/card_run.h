/* A saved run, cut down to one card, for handing to that card's vendor. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* The one device that an id, serial number, PCI address or index names; with NULL, the run's only one. Else -EINVAL. */
int card_run_select(const json_t *run, const char *selector, json_t **device, struct error *error);
/* A new saved run, with that device's verdict, records and samples, and the records of the host. */
json_t *card_run_make(const json_t *run, const json_t *device);
/* In every string within `value`, blanks out the serial numbers, ids and addresses of the run's other cards. */
void card_run_hide_others(const json_t *run, const json_t *device, json_t *value);
