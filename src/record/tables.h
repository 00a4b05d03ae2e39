/* What becomes of a run that has ended. Both need a transaction. */
#ifndef PROV_RECORD_TABLES_H
#define PROV_RECORD_TABLES_H

#include "record/database.h"

/* Reads a journal into the tables, and appends to `history` the entries that outlast a success. */
void tables_add_run(struct database *database, int64_t id, struct str journal, int status,
                    struct buf *history);
/* Holds the record to its bounds, by removing runs that are older than `kept`. */
void tables_remove_old(struct database *database, int64_t kept);

#endif
