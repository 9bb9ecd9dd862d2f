/* What the files of this folder share. */
#pragma once

#include <limits.h>
#include <sqlite3.h>

#include "store/store.h"

struct store {
	sqlite3 *database;
	int folder_lock;
	char path[PATH_MAX];
};

/* Words SQLite's last error. Returns -EIO. */
int database_error(const struct store *store, struct error *error);
int database_execute(struct store *store, const char *sql, struct error *error);
/* The first column of the first row, or 0. The statement may use `parameter` as ?1. */
int database_number(struct store *store, const char *sql, uint64_t parameter, uint64_t *number, struct error *error);
