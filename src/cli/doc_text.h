/* Lays out what doc_data.h describes, for a terminal. */
#ifndef PROV_CLI_DOC_TEXT_H
#define PROV_CLI_DOC_TEXT_H

#include "base/value.h"

/* A line for each entry: its name and summary. */
void doc_add_index(struct buf *out, const struct value *entries);
void doc_add_entry(struct buf *out, const struct value *entry);

#endif
