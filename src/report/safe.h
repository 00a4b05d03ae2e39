/*
 * Text from users and hosts, made fit to show. Secrets are masked before anything else is done to
 * it, as one that has been cut or escaped can no longer be found.
 */
#ifndef PROV_REPORT_SAFE_H
#define PROV_REPORT_SAFE_H

#include "base/value.h"
#include "report/console.h"

void safe_show_secrets(bool show);
/* Overrules that for this thread, while it writes what goes to a file. */
void safe_insist(bool on);

void safe_mask(struct buf *out, struct str text);
/* The same for text from the task that this thread runs, whose short secrets are masked too. */
void safe_mask_own(struct buf *out, struct str text);
/* A copy of that task's error or result, in the arena, without them. A diff is left to its text. */
const struct error *safe_own_error(struct arena *arena, const struct error *error);
const struct value *safe_own_value(struct arena *arena, const struct value *value);
const struct value *safe_own_result(struct arena *arena, const struct value *result);
/* A new value with each string and key masked, and with only numbers that JSON can hold. */
NEVER_NULL struct value *safe_value(const struct value *value);

/* Masks, then spells out control characters. Tabs stay, and the text takes one line. */
void safe_add(struct buf *out, struct str text);
void safe_add_c(struct buf *out, const char *text);
/* The same for a line of a program's output, whose colours are dropped. */
void safe_add_output(struct buf *out, struct str line);
/* The same, keeping newlines. */
void safe_add_lines(struct buf *out, struct str text);
/* As Python's str() on one line, and as JSON with sorted keys. */
void safe_add_label(struct buf *out, const struct value *value);
void safe_add_json(struct buf *out, const struct value *value, bool indented);
/* The same on a page, which is sent in parts if it grows long. */
void safe_show_json(struct page *page, const struct value *value, bool indented);

#endif
