/* A run's own folder on the bastion, locked for as long as the run lives. */
#ifndef PROV_REMOTE_FAR_WORKSPACE_H
#define PROV_REMOTE_FAR_WORKSPACE_H

#include "base/arena.h"
#include "base/error.h"

/* Makes one in the `area` of `home`, after sweeping what dead runs have left. NULL on error. */
const char *workspace_open(struct arena *arena, const char *home, const char *area,
                           struct error *error);

#endif
