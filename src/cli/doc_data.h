/* The tables behind `prov doc` as plain data, which is also what its --json prints. */
#ifndef PROV_CLI_DOC_DATA_H
#define PROV_CLI_DOC_DATA_H

#include "modules/module.h"

/* A new map. */
NEVER_NULL struct value *doc_describe_module(const struct module *module);

#endif
