/*
 * Edits a file on a host with a pure function: read it, compute what it should hold, put that.
 *
 * Everything that put.h says holds here too. Tasks that edit one file on one machine take turns,
 * so delegated tasks lose none of each other's edits.
 */
#ifndef PROV_MODULES_FILES_EDIT_H
#define PROV_MODULES_FILES_EDIT_H

#include "modules/files/put.h"
#include "modules/tool.h"

/* The largest file that can be edited. */
#define EDIT_MAX_BYTES ((size_t)128 << 20)

struct file_text {
	bool exists;
	struct str content; /* empty for a missing file */
};

/*
 * Changes *text to what it should be, or leaves it. Setting `exists` creates a missing file, and
 * clearing it removes the file. New content lives in the call's arena. False fails the task.
 */
typedef bool file_editor(struct call *call, struct file_text *text, void *state);

/* A module with an `encoding` parameter gets UTF-8, and the file keeps that encoding. */
bool edit_file(struct call *call, struct put *put, file_editor *editor, void *state);
/* The same, with tool_ask() in the round trip that reads the file. The editor sees the replies. */
bool edit_file_asking(struct call *call, struct put *put, struct query *queries, size_t count,
                      file_editor *editor, void *state);

/* Takes turns in the same way at something that edit_file() cannot reach, such as a crontab. */
bool edit_in_turn(struct call *call, const char *name, bool (*work)(struct call *call));

/* For the `returns` of a module that sets msg and backup_file. */
extern const struct returned edit_returns[];

/* For an editor: fails the task because the file is missing, with Ansible's `rc`. */
bool edit_fail_missing(struct call *call, const char *noun, const char *path);
/* Sets the result's `msg` to `message`, and says there if the attributes changed too. */
void edit_set_message(struct call *call, const struct put *put, const char *message);

#endif
