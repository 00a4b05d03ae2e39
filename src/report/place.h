/* Places in users' files, and the errors that point at them. */
#ifndef PROV_REPORT_PLACE_H
#define PROV_REPORT_PLACE_H

#include "base/error.h"
#include "report/console.h"

/* "file:line:column", as far as it is known. */
void place_add_name(struct buf *out, struct loc loc);
/* A line that names the place, if there is one. With `source`, its text and a mark follow. */
void place_add(struct page *page, struct loc loc, bool source);
void place_hide_source(bool hide);
/* Frees the file that was kept for the next excerpt. */
void place_forget(void);

/* Ends the current line with `text`, whose further lines are indented. */
void place_add_message(struct page *page, struct str text, enum color color);
void place_add_hint(struct page *page, const char *hint);

#endif
