/* Regular expressions with Python's syntax, on PCRE2. Subjects need not be valid UTF-8. */
#ifndef PROV_BASE_REGEX_H
#define PROV_BASE_REGEX_H

#include "base/arena.h"
#include "base/error.h"

enum regex_flag {
	REGEX_IGNORE_CASE = 1,
	REGEX_MULTILINE = 2,
	REGEX_DOT_ALL = 4,
};

enum regex_anchor { REGEX_SEARCH, REGEX_MATCH, REGEX_FULL_MATCH };
enum regex_outcome { REGEX_FAILED = -1, REGEX_NO_MATCH, REGEX_MATCHED };

/* A pattern and its latest match, for one thread at a time. */
struct regex;

/* Freed with the arena. NULL for a bad pattern. */
struct regex *regex_compile(struct arena *arena, struct str pattern, unsigned flags,
                            struct error *error);

/* REGEX_FAILED, with the error set, means that matching ran past its limit of steps. */
enum regex_outcome regex_run(struct regex *regex, struct str subject, enum regex_anchor anchor,
                             struct error *error);
/* After a match: the next one in the same subject, as finditer(). */
enum regex_outcome regex_next(struct regex *regex, struct error *error);

/* Group 0 is the whole match, and is not counted. A group that took no part has a NULL `ptr`. */
size_t regex_group_count(const struct regex *regex);
struct str regex_group(const struct regex *regex, size_t number);
/* The number of a named group, or -1. */
int regex_group_number(const struct regex *regex, struct str name);

/* Matches can multiply a subject. False, with the error set, if this many bytes are too many. */
bool regex_result_fits(size_t size, struct error *error);
/* Appends `replacement` with \1, \g<name> and escapes filled in from the latest match. */
bool regex_expand(const struct regex *regex, struct str replacement, struct buf *out,
                  struct error *error);
/* re.subn(): a `limit` of 0 replaces every match. `count` may be NULL. */
bool regex_replace(struct regex *regex, struct str subject, struct str replacement, size_t limit,
                   struct buf *out, size_t *count, struct error *error);
/* re.escape(). */
void regex_escape(struct buf *out, struct str text);

#endif
