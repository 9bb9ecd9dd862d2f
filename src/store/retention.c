#include <inttypes.h>

#include "base/text.h"
#include "model/run.h"
#include "store/database.h"

/* Of the limit, this much is left for SQLite's log and for what one save adds. */
#define AMPLE_HEADROOM (32 * MIB)

int retention_thin_samples(struct store *store, uint64_t run_id, uint64_t tick, struct error *error)
{
	char sql[256];
	TEXT_FORMAT(sql, "DELETE FROM samples WHERE run = %" PRIu64 " AND " IS_THINNED_OUT, run_id,
		    SAMPLES_AT_FULL_RATE, tick);
	return database_execute(store, sql, error);
}

/* What can be dropped, least valuable first. `find` gives the oldest run that has some, and `drop` takes it as ?1. */
struct eviction {
	const char *find;
	const char *drop[4];
};

#define NOT_NEWEST "< (SELECT max(id) FROM runs)"
/* The runs that store_load_earlier_devices() needs stay, or the store's size would clear a bad card's alert. */
#define NOT_NEEDED                                                                                                     \
	"NOT IN (SELECT " NEWEST_FULL_RUN " UNION SELECT last_run FROM devices WHERE last_run >= " NEWEST_FULL_RUN ")"
#define HAS_UNCARRIED_RECORDS "EXISTS (SELECT 1 FROM failures WHERE run = runs.id LIMIT 1 OFFSET 100)"
#define UNCARRIED_RECORDS "DELETE FROM failures WHERE run = ?1 AND id NOT IN " IDS_CARRIED_BY("?1")
#define WHOLE_RUN                                                                                                      \
	"DELETE FROM samples WHERE run = ?1", "DELETE FROM failures WHERE run = ?1", "DELETE FROM runs WHERE id = ?1"

static const struct eviction evictions[] = {
	{ "SELECT min(run) FROM samples WHERE run " NOT_NEWEST, { "DELETE FROM samples WHERE run = ?1" } },
	{ "SELECT min(id) FROM runs WHERE verdict IN ('pass', 'incomplete') AND id " NOT_NEWEST " AND id " NOT_NEEDED,
	  { WHOLE_RUN } },
	{ "SELECT min(run) FROM samples",
	  { "DELETE FROM samples WHERE tick & -tick = (SELECT min(tick & -tick) FROM samples WHERE run = ?1)" } },
	{ "SELECT min(id) FROM runs WHERE id " NOT_NEWEST " AND id " NOT_NEEDED " AND " HAS_UNCARRIED_RECORDS,
	  { UNCARRIED_RECORDS } },
	{ "SELECT min(id) FROM runs WHERE state = 'ended' AND id " NOT_NEWEST " AND id " NOT_NEEDED, { WHOLE_RUN } },
	{ "SELECT min(id) FROM runs WHERE id " NOT_NEWEST " AND " HAS_UNCARRIED_RECORDS, { UNCARRIED_RECORDS } },
};

static int drop(struct store *store, const struct eviction *eviction, uint64_t run_id, struct error *error)
{
	uint64_t unused = 0;
	int r = database_execute(store, "BEGIN IMMEDIATE", error);
	for (const char *const *sql = eviction->drop; *sql && r == 0; sql++)
		r = database_number(store, *sql, run_id, &unused, error);
	return database_end_transaction(store, r, error);
}

int retention_make_room(struct store *store, struct error *error)
{
	static const char used_bytes[] = "SELECT (page_count - freelist_count) * page_size "
					 "FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
	for (size_t i = 0; store->room_bytes && i < COUNT_OF(evictions);) {
		uint64_t used = 0;
		uint64_t run_id = 0;
		int r = database_number(store, used_bytes, 0, &used, error);
		if (r < 0 || used <= store->room_bytes)
			return r;
		r = database_number(store, evictions[i].find, 0, &run_id, error);
		if (r == 0 && run_id)
			r = drop(store, &evictions[i], run_id, error);
		if (r < 0)
			return r;
		i += run_id == 0;
	}
	return 0;
}

int store_set_limit(struct store *store, uint64_t bytes, struct error *error)
{
	const uint64_t headroom = smaller(bytes / 2, AMPLE_HEADROOM);
	const uint64_t log_bytes = headroom / 8;
	store->room_bytes = bytes - headroom;

	char sql[128];
	TEXT_FORMAT(sql, "PRAGMA wal_autocheckpoint = %" PRIu64 "; PRAGMA journal_size_limit = %" PRIu64,
		    log_bytes / (4 * KIB), log_bytes);
	uint64_t file_bytes = 0;
	int r = database_execute(store, sql, error);
	if (r == 0)
		r = retention_make_room(store, error);
	if (r == 0)
		r = database_size(store, &file_bytes, error);
	/* Freed pages are used again, so the file has to shrink only after the limit has been lowered. */
	if (r == 0 && file_bytes > bytes - headroom / 2)
		r = database_execute(store, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", error);
	return r;
}
