/* The store's private state, and the SQLite helpers that the files of this folder share. */
#pragma once

#include <inttypes.h>
#include <limits.h>
#include <sqlite3.h>

#include "model/run.h"
#include "store/store.h"

/* The ids of the records that a run carries, chosen as run_to_json_with_failures() does. */
/* clang-format off */
#define IDS_CARRIED_BY(run) \
	"(SELECT id FROM (SELECT id, instr(document, '\"severity\":\"warning\"') > 0 AS is_warning," \
	" instr(document, '\"class\":\"conformance\"') > 0 AS is_conformance," \
	" instr(document, '\"known_issue_line\":') > 0 AS is_excused," \
	" json_extract(document, '$.device') AS device FROM failures WHERE run = " run ")" \
	" ORDER BY is_excused, is_warning, is_warning AND is_conformance AND NOT is_excused," \
	" is_warning OR row_number() OVER (PARTITION BY is_warning, device ORDER BY id) > 5, id LIMIT 100)"
/* clang-format on */
_Static_assert(FAILURES_IN_RUN == 100 && FAILURES_OF_EACH_DEVICE == 5, "the queries spell these numbers out");

/*
 * The newest run that asked for every GPU and found devices, or 0. A device that it did not find has been taken out, so
 * what came before it is out of date. The CASE keeps a damaged document from failing the query.
 */
#define NEWEST_FULL_RUN                                                                                                \
	"coalesce((SELECT id FROM runs WHERE id >= (SELECT min(last_run) FROM devices) AND CASE WHEN "                 \
	"json_valid(document)"                                                                                         \
	" THEN json_array_length(document, '$.devices') > 0 AND EXISTS (SELECT 1 FROM"                                 \
	" json_each(document, '$.plan.devices') WHERE value IN ('gpu', 'all', 'auto')) END ORDER BY id DESC LIMIT "    \
	"1), 0)"

/*
 * A format for a condition on samples, given how many are kept at the full rate and the newest tick. `tick & -tick` is
 * the highest power of two that divides a tick. So each doubling of age halves the samples.
 */
#define IS_THINNED_OUT "(tick > 0 AND tick + %d * (tick & -tick) <= %" PRIu64 ")"

enum {
	SAMPLES_AT_FULL_RATE = 128
};

struct store {
	sqlite3 *database;
	int folder_lock;
	int in_step;                   /* a file that is one byte long unless the last save failed */
	char mark_in_memory[PATH_MAX]; /* a file that exists if the last save failed and that one could not say so */
	bool behind;
	bool damaged;
	uint64_t room_bytes; /* what the pages in use may take; 0 for no limit */
	char path[PATH_MAX];
};

/* Keeps closing from moving the write-ahead log into a file that is damaged or not ours. */
void database_leave_untouched(struct store *store);
/* Words SQLite's last error. Returns -EIO. */
int database_error(struct store *store, struct error *error);
int database_execute(struct store *store, const char *sql, struct error *error);
int database_prepare(struct store *store, const char *sql, sqlite3_stmt **statement, struct error *error);
/* Runs a statement that gives no rows, and frees it. */
int database_finish(struct store *store, sqlite3_stmt *statement, struct error *error);
/* The first column of the first row, or 0. The statement may use `parameter` as ?1. */
int database_number(struct store *store, const char *sql, uint64_t parameter, uint64_t *number, struct error *error);
/* Commits if `result` is 0, and rolls back if that or the commit is an error, which it returns. */
int database_end_transaction(struct store *store, int result, struct error *error);
int database_size(struct store *store, uint64_t *bytes, struct error *error);

/* The loss mark is a file that tells the next daemon whether the last save failed. */
bool loss_mark_exists(const struct store *store);
int loss_mark_open(struct store *store, struct error *error);
void loss_mark_set(struct store *store, bool behind);

/* Refuses a file that is damaged, foreign or too new, without writing to it. Brings any other up to date. */
int schema_upgrade(struct store *store, struct error *error);
int retention_thin_samples(struct store *store, uint64_t run_id, uint64_t tick, struct error *error);
int retention_make_room(struct store *store, struct error *error);
