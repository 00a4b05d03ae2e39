/* Lets the user edit text that must not be left on disk. */
#ifndef PROV_CLI_EDITOR_H
#define PROV_CLI_EDITOR_H

#include "base/buf.h"
#include "base/error.h"

/*
 * Runs the command line `editor` on a private file called `name` that holds `text`, and appends
 * what it saved. The file is wiped afterwards, and so is any that the editor left beside it.
 */
bool editor_edit(const char *editor, const char *name, struct str text, struct buf *edited,
                 struct error *error);

#endif
