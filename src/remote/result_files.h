/*
 * The files that a run leaves on the user's machine: JUnit reports and retry files. The prov there
 * decides each one's path, and a bastion can only ask for one by its name. Only for the main
 * thread.
 */
#ifndef PROV_REMOTE_RESULT_FILES_H
#define PROV_REMOTE_RESULT_FILES_H

#include "base/buf.h"
#include "base/error.h"

void result_file_declare(const char *name, const char *path);
/* The local caller->save_result_file(). */
bool result_file_save(const char *name, struct str text, struct buf *path, struct error *error);
/* Whether it was asked for, perhaps in vain. */
bool result_file_was_asked_for(const char *name);
void result_files_forget(void);

#endif
