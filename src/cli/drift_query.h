/* The query of terraform/drift/drift.tf: a plays file, enciphered as it lands in the state. */
#ifndef PROV_CLI_DRIFT_QUERY_H
#define PROV_CLI_DRIFT_QUERY_H

#include "base/buf.h"
#include "base/error.h"

/* Replaces the query in `text` with the plays file that it holds. */
bool drift_query_open(struct buf *text, struct error *error);

#endif
