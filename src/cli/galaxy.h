/* Installing roles, for `prov galaxy` and for a plays file. */
#ifndef PROV_CLI_GALAXY_H
#define PROV_CLI_GALAXY_H

#include "galaxy/galaxy.h"
#include "load/config.h"

/* What the config says, with progress on stdout. */
struct galaxy_install galaxy_defaults(const struct config *config);

#endif
