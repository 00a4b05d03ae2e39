/* What becomes of a run that has ended. Both need a transaction. */
#ifndef PROV_RECORD_SETTLE_H
#define PROV_RECORD_SETTLE_H

#include "record/database.h"

/* Reads a journal into the tables, and appends to `history` the entries that outlast a success. */
void settle_run(struct database *database, int64_t id, struct str journal, int status,
                struct buf *history);
/* Holds the record to its bounds, by removing runs that are older than `kept`. */
void settle_bounds(struct database *database, int64_t kept);

#endif
