/* The types of a saved run's members. Other JSON tools respell numbers and times, such as 4.0 for 4. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Spells the values as svmsoak does, or names the first of a wrong type. Null and unknown members are let be. */
int saved_types_restore(json_t *run, struct error *error);
