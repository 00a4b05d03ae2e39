/*
 * How modules use a host's tools. Each tool gets the task's environment, the sbin folders on its
 * PATH, and the C locale. One that is missing fails the task, with the package that brings it.
 *
 *	struct query known = { ARGV(call, "getent", "group", name) };
 *
 *	if (!tool_ask(call, &known, 1) || !tool_found(call, &known))
 *		return false;
 *	if (known.reply.status == 0)
 *		return true;
 *	return tool_apply(call, ARGV(call, "groupadd", name));
 */
#ifndef PROV_MODULES_TOOL_H
#define PROV_MODULES_TOOL_H

#include "modules/call.h"

/* As a shell ends for a program that it cannot find. */
#define STATUS_NOT_FOUND 127

#define WORDS_(...)                                                                                \
	(const char *[]){ __VA_ARGS__ }, sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *)
/* A list of these strings, living in the call's arena. Both macros leave out a NULL. */
#define ARGV(call, ...) argv_add(value_in((call)->arena, value_list()), WORDS_(__VA_ARGS__))
#define ARGV_ADD(argv, ...) argv_add(argv, WORDS_(__VA_ARGS__))

NEVER_NULL struct value *argv_add(struct value *argv, const char *const *words, size_t count);
/* Appends both words, unless `value` is NULL. */
void argv_option(struct value *argv, const char *option, const char *value);
/* The list as one line for sh. */
NEVER_NULL const char *argv_line(struct arena *arena, const struct value *argv);

/* A quick question that changes nothing. With neither `argv` nor `script` it is left out. */
struct query {
	const struct value *argv;
	const char *script; /* as for target_steps() */
	struct reply reply; /* a missing argv[0] gives LAUNCH_NO_PROGRAM and status 127 */
	bool is_bulk;       /* it may rightly say more than tool_check_size() allows */
};

#define TOOL_MAX_LINES 500000
/*
 * Fails the task if a host's text has too many lines or fields to keep a record of each, which
 * takes hundreds of times the memory of the shortest. tool_ask() and edit_file() see to this.
 */
bool tool_check_size(struct call *call, const char *what, struct str text);

/* Asks them all, in order, in one round trip. False only if no usable reply came. */
bool tool_ask(struct call *call, struct query *queries, size_t count);
/* Fails the task if the query's tool is missing. */
bool tool_found(struct call *call, const struct query *query);
/* Fails the task unless the query ended with status 0. */
bool tool_answered(struct call *call, const struct query *query);

/*
 * Runs a tool that may change something or take long: one round trip, which a timeout or an
 * interruption ends. False only if it could not be started: its status is the caller's to judge.
 * For several tools in a row, run ARGV(call, "sh", "-ec", script).
 */
bool tool_try(struct call *call, const struct command *command, struct reply *reply);
/* tool_try() for which a status other than 0 fails the task. `reply` may be NULL. */
bool tool_run(struct call *call, const struct command *command, struct reply *reply);
/* Marks the task as changed and, unless in check mode, calls tool_run(). */
bool tool_change(struct call *call, const struct command *command, struct reply *reply);
/* tool_change() for plain words, whose output is not wanted. */
bool tool_apply(struct call *call, const struct value *argv);

/* Puts cmd, rc, stdout and stderr in the result, and fails the task with the tool's complaint. */
bool tool_fail(struct call *call, const struct value *argv, const struct reply *reply);
/* Fails the task for want of this program. */
bool tool_missing(struct call *call, const char *program);

#endif
