/*
 * Errors with a place and a remedy. A function that can fail returns false or NULL and fills the
 * caller's `struct error`, which owns nothing and needs no freeing. Only src/report prints one.
 */
#ifndef PROV_BASE_ERROR_H
#define PROV_BASE_ERROR_H

#include "base/rule.h"
#include "base/str.h"

/* A place in a user's file; all zero if unknown. Lines and columns count from 1. */
struct loc {
	const char *file; /* from loc_file(), so it lives as long as the process */
	uint32_t line, column;
};

#define NO_LOC ((struct loc){ 0 })

enum error_kind {
	ERROR_GENERAL,
	ERROR_SYNTAX,      /* a file that cannot be understood */
	ERROR_NOT_FOUND,   /* a missing file */
	ERROR_UNDEFINED,   /* an undefined variable */
	ERROR_UNSUPPORTED, /* valid for Ansible, but prov lacks it */
	ERROR_UNREACHABLE, /* no connection, no login, or the connection was lost */
	ERROR_TIMEOUT,     /* the task's own time limit passed */
	ERROR_CANCELLED,   /* the run was interrupted */
	ERROR_USAGE,       /* a mistake on the command line */
	ERROR_UNSLICEABLE, /* it would mean something else under --slice */
	ERROR_UNKNOWN,     /* `prov plan` cannot know a value: see base/unknown.h */
};

struct error {
	enum error_kind kind;
	enum finding_rule rule; /* RULE_OTHER if the kind says enough */
	struct loc loc;
	char message[2048];
	char hint[512]; /* what to do about it, or empty */
};

/* The one lasting copy of a file name. */
NEVER_NULL const char *loc_file(const char *path);

/* Starts the error anew. The arguments may point into its old message. */
void error_format(struct error *error, enum error_kind kind, struct loc loc, const char *format,
                  ...) PRINTF_LIKE(4, 5);
void error_vformat(struct error *error, enum error_kind kind, struct loc loc, const char *format,
                   va_list arguments) PRINTF_LIKE(4, 0);

/* These evaluate to false, for `return error_set(...)`. As macros, analysers see that too. */
#define error_of(error, kind, loc, ...) (error_format(error, kind, loc, __VA_ARGS__), error_false())
#define error_at(error, loc, ...) error_of(error, ERROR_GENERAL, loc, __VA_ARGS__)
#define error_set(error, ...) error_of(error, ERROR_GENERAL, NO_LOC, __VA_ARGS__)
#define error_syntax(error, loc, ...) error_of(error, ERROR_SYNTAX, loc, __VA_ARGS__)
#define error_cancelled(error) error_of(error, ERROR_CANCELLED, NO_LOC, "interrupted")

static inline bool error_false(void)
{
	return false;
}

/* A general error in a host's or a template's own words, which may hold a NUL. Returns false. */
bool error_quote(struct error *error, struct str words);

/* These amend an error that is already set, and return false. */
bool error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3); /* "x: old" */
bool error_place(struct error *error, struct loc loc); /* unless it has a place */

#endif
