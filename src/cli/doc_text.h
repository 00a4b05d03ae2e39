/* Lays out what doc_data.h describes, for a terminal. */
#ifndef PROV_CLI_DOC_TEXT_H
#define PROV_CLI_DOC_TEXT_H

#include "base/value.h"

/* A line for each entry: its name and summary. */
void doc_add_index(struct buf *out, const struct value *entries);
void doc_add_entry(struct buf *out, const struct value *entry);
/* A line for each entry of a map from names to summaries. */
void doc_add_summaries(struct buf *out, const struct value *summaries);
/* A module as a task with each of its parameters, or anything else as a call. */
void doc_add_snippet(struct buf *out, const struct value *entry);
/* With its collection, if it has one. */
const char *doc_full_name(struct arena *arena, const struct value *entry);

#endif
