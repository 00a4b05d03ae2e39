/*
 * The record as a run sees it, whether the store is in this process or with the caller of a
 * bastion. Any thread may call these.
 */
#ifndef PROV_RECORD_JOURNAL_H
#define PROV_RECORD_JOURNAL_H

#include "base/value.h"
#include "record/entry.h"

/* It reaches the store in order, at the latest with journal_flush(). Its title is masked. */
void journal_add(const struct entry *entry);
/* The same, with the items of a list as its data. It takes over the list, which may be NULL. */
void journal_add_values(const struct entry *entry, struct value *values);
/* From here on, what was added survives a kill of this process. */
void journal_flush(void);
/* journal_flush(), and on a bastion a wait until the caller has it all. */
void journal_commit(void);

/* Appends all that the run has recorded, in this attempt and in earlier ones. */
void journal_read(struct buf *out);
/* Sets *entries to the playbook's ENTRY_OWEs, latest first. Returns its name in the record. */
struct str journal_owed(struct arena *arena, const char *playbook, struct str *entries);
/* The store drops the values of a run that has succeeded. */
void journal_end(bool has_succeeded);

#endif
