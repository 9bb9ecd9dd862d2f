/* The serial numbers of the listed devices, so that users can select a card by the number on its label. */
#pragma once

#include <jansson.h>

#include "model/activity.h"

/* Sets "serial" in the JSON of each device that tells one in time. Sensors that hang do not hold up the list. */
void serials_add(const json_t *devices, struct activity *activity);
