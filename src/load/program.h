/* Files that a project has prov run instead of read: inventory scripts and password scripts. */
#ifndef PROV_LOAD_PROGRAM_H
#define PROV_LOAD_PROGRAM_H

#include "base/process.h"

/*
 * Executable, and a binary or a script with a #! line. On some file systems every file is
 * executable, and a list of hosts or a password must never reach a shell.
 */
bool program_is_runnable(const char *path);

/* process_run(), for which any status but 0 is an error that names the program as `what`. */
bool program_run(const struct process *process, const char *what, struct error *error);

#endif
