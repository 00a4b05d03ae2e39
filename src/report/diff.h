/* Unified diffs. */
#ifndef PROV_REPORT_DIFF_H
#define PROV_REPORT_DIFF_H

#include "base/buf.h"

/*
 * Appends the hunks, with three lines of context; nothing if the texts are equal. The work is
 * bounded by the size of the input: where the shortest diff would cost more, a longer one is given.
 */
void diff_unified(struct buf *out, struct str before, struct str after);

#endif
