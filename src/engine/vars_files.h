/* A play's vars_files, whose names may depend on the host. */
#ifndef PROV_ENGINE_VARS_FILES_H
#define PROV_ENGINE_VARS_FILES_H

#include "engine/scope.h"

/* Fills scope->vars_files. A name may use the variables of the files before it. */
bool vars_files_resolve(struct scope *scope, struct error *error);

#endif
