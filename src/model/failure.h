/* A record of a failure or a warning, and its JSON. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/bounds.h"
#include "base/macros.h"
#include "model/advice.h"
#include "model/diagnosis.h"
#include "model/reading.h"

/* Further repeats of one check only raise a record's count, unless they name a new cell of the sweep's memory. */
enum {
	RECORDS_PER_CHECK = 5,
	CELLS_PER_CHECK = 32,
};

struct failure {
	uint64_t id;
	time_t time;
	enum failure_class category;
	enum severity severity;
	uint64_t count;
	char device[NAME_SIZE];
	char peers[MAX_PEERS][NAME_SIZE]; /* the ids of the other devices in its context; the rest are empty */
	char between[2][NAME_SIZE];       /* the ids of the two that took turns on the wrong data, if known */
	char workload[NAME_SIZE];
	char kind[NAME_SIZE];
	char check[NAME_SIZE];
	char message[SENTENCE_SIZE];
	char known_issue[NAME_SIZE]; /* the driver quirk or the known issue that explains it, or empty */
	uint64_t known_issue_line;   /* the line of the plan's known issues that excuses it, or 0 */
	char standard_error[1024];   /* the last lines of a worker that died, in UTF-8 */
	struct maybe seed;
	struct maybe round;
	struct maybe block;   /* which of the sweep's blocks */
	struct maybe address; /* of the allocation */
	struct maybe offset;  /* in bytes, within it */
	struct maybe expected;
	struct maybe actual;
	struct diagnosis diagnosis;
	struct reading sensors; /* the latest, when the record was made */
};

/* The check must have a row in model/checks.c, which gives the class and the severity. */
struct failure failure_make(const char *check, const char *format, ...) PRINTF_LIKE(2);

const char *failure_class_name(enum failure_class category);
/* Such as "miscompare" or "miscompares". */
const char *failure_class_noun(enum failure_class category, uint64_t count);
bool failure_is_warning(const struct failure *failure);
/* A warning of the driver's that says nothing of the card: of conformance, or of a known issue. */
bool failure_is_harmless(const struct failure *failure);
/* What the card or the kernel reports of the hardware, or a stuck cell. No driver bug explains that. */
bool failure_is_of_hardware(const struct failure *failure);
/* An API error, a hang or a crash: each ends its worker. */
bool failure_is_breakdown(const struct failure *failure);
const char *failure_severity(const struct failure *failure);

/* What to do about it, and the likely cause: as its check has them, unless a known issue or the diagnosis knows better.
 */
struct advice failure_advice(const struct failure *failure);
/* Whether the first is likelier to be what went wrong, and the second only its consequence. */
bool failure_is_graver(const struct failure *first, const struct failure *second);

struct failure_place {
	char text[2 * NAME_SIZE + 16];
};

/* Such as "fill on coarse memory", or just the workload if it has no kind. */
struct failure_place failure_place(const struct failure *failure);

/* Alike records make one reason in a verdict. Repeats come from one check as well. */
bool failure_is_alike(const struct failure *first, const struct failure *second);
bool failure_is_repeat(const struct failure *first, const struct failure *second);

/* Only the sweep's blocks stay in place, so that an offset names a cell. */
static inline bool failure_names_cell(const struct failure *failure)
{
	return failure->block.known && failure->offset.known;
}

json_t *failure_to_json(const struct failure *failure);
/* Reads what a worker knows: all but id, time, device, sensors and known_issue_line. */
int failure_from_json(struct failure *failure, const json_t *object);
/* Reads a stored record, whole. */
int failure_restore(struct failure *failure, const json_t *object);
