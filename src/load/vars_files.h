/* Variables kept as NAME, NAME.yml or a folder NAME: group_vars, host_vars, a role's defaults. */
#ifndef PROV_LOAD_VARS_FILES_H
#define PROV_LOAD_VARS_FILES_H

#include "base/value.h"

/*
 * Appends to the list `maps` one map for each file found, weakest first. Finding none is not an
 * error.
 */
bool vars_files_load(const char *folder, const char *name, struct value *maps, struct error *error);

#endif
