/* The record's directory, and the SQLite database in it. */
#ifndef PROV_RECORD_DATABASE_H
#define PROV_RECORD_DATABASE_H

#include "base/value.h"

/* Zero it. After the first failure, which `error` keeps, queries do nothing. */
struct database {
	struct arena arena;
	const char *directory;
	struct sqlite3 *connection;
	bool has_failed;
	struct error error;
};

/* False without a failure if the record is turned off, or is not there and may not be made. */
bool database_open(struct database *database, bool creates);
/* Undoes a transaction that is still open. */
void database_close(struct database *database);

/*
 * Runs one statement, and returns a list of its rows, each a map, that lasts until the database
 * is closed. Each letter of `types` binds an argument: i an int64_t, s a struct str.
 */
NEVER_NULL const struct value *database_query(struct database *database, const char *sql,
                                              const char *types, ...);
/* Of the row that was last inserted. */
int64_t database_last_id(const struct database *database);
/* The path of a run's journal. It lasts until the database is closed. */
NEVER_NULL const char *database_journal(struct database *database, int64_t id);
/* 0 for null. */
int64_t row_number(const struct value *row, const char *column);
/* Fails with errno as the reason. Returns false. */
bool database_fail(struct database *database, const char *path);

#endif
