/* Text that may have come from a host, made fit for a terminal. */
#ifndef PROV_BASE_PRINTABLE_H
#define PROV_BASE_PRINTABLE_H

#include "base/buf.h"

/* Spells out control characters, but for tabs, and bytes that are not UTF-8. */
void printable_add(struct buf *out, struct str text, bool keeps_newlines);
/* Appends the text without its colours, which would be noise when spelled out. */
void printable_drop_colors(struct buf *out, struct str text);

#endif
