/* Known bugs of drivers. They say nothing of the hardware, so by default svmsoak works round them (docs/drivers.md). */
#pragma once

#include "model/device.h"
#include "model/failure.h"

/* Has a bit for each row of the table in quirks.c. */
typedef uint64_t quirk_set;

quirk_set quirks_of(const struct device *device);
/* The set of this one quirk, which must have a row. */
quirk_set quirk_named(const char *name);
/* Sets the known_issue of a warning that is the symptom of one of these quirks. */
void quirks_label(quirk_set set, struct failure *warning);
/* A note of SENTENCE_SIZE on what is worked round. It is empty if nothing is. */
void quirks_describe(quirk_set set, const struct device *device, char *note);
