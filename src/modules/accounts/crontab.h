/* The text of a crontab. Pure functions on its lines, which are C strings in the arena. */
#ifndef PROV_MODULES_ACCOUNTS_CRONTAB_H
#define PROV_MODULES_ACCOUNTS_CRONTAB_H

#include "base/value.h"

struct crontab {
	struct arena *arena;
	struct vec *lines;
	bool changed;
};

struct crontab crontab_parse(struct arena *arena, struct str text);
struct str crontab_text(const struct crontab *table);

/* A job is the line after the comment with its name. A NULL `line` removes it. */
void crontab_set_job(struct crontab *table, const char *name, const char *line);
/*
 * The same for a variable. A new one goes on top, or beside the variable `neighbour`: false if
 * there is no such variable.
 */
bool crontab_set_variable(struct crontab *table, const char *name, const char *line,
                          const char *neighbour, bool after);

/* New lists. */
NEVER_NULL struct value *crontab_job_names(const struct crontab *table);
NEVER_NULL struct value *crontab_variable_names(const struct crontab *table);

#endif
