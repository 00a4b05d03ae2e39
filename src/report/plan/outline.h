/* What a person is shown of a plan's document, in any layout. All text is printable lines. */
#ifndef PROV_REPORT_PLAN_OUTLINE_H
#define PROV_REPORT_PLAN_OUTLINE_H

#include "report/plan/entry.h"

/* Ends each note about something that is left out. */
#define OUTLINE_SEE_FULL "--full shows all"

struct outline_entry {
	const char *task;                    /* NULL for an error */
	const char *item, *place, *delegate; /* each may be NULL */
	bool continues;                      /* the one before it is of the same task and item */
	struct vec *hosts;
	/* These are prov's own words. Each may be NULL. */
	const char *more_hosts; /* follows the names */
	const char *remark;     /* such as "3 times" */
	const char *left_out;   /* the further entries of this task and item */
	struct vec *lines;      /* the message and the details */
	struct vec *diff;
};

struct outline_section {
	const char *title;
	struct vec *entries;
};

struct outline {
	struct outline_section sections[PLAN_UNLISTED], errors;
	const char *closing_line;
	bool is_complete, has_changes, is_full;
};

/* Unless it `is_full`, long lists of hosts and long diffs are cut, and a note says so. */
NEVER_NULL struct outline *outline_make(struct arena *arena, const struct value *document,
                                        bool is_full);

void outline_show_text(const struct outline *outline);
void outline_show_markdown(const struct outline *outline);
/* A line for each of the first few entries. */
NEVER_NULL const char *outline_brief_changes(struct arena *arena, const struct outline *outline);
NEVER_NULL const char *outline_brief_failures(struct arena *arena, const struct outline *outline);

#endif
