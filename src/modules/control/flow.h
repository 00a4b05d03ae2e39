/* Modules that the loader and the engine know by sight. */
#ifndef PROV_MODULES_CONTROL_FLOW_H
#define PROV_MODULES_CONTROL_FLOW_H

#include "modules/module.h"

extern const struct module module_import_playbook, module_import_role, module_import_tasks;
extern const struct module module_include, module_include_role, module_include_tasks;
extern const struct module module_meta, module_validate_argument_spec;

#endif
