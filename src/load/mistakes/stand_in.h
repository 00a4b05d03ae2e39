/* A check is often given a few host names in place of the inventory that has the variables. */
#ifndef PROV_LOAD_MISTAKES_STAND_IN_H
#define PROV_LOAD_MISTAKES_STAND_IN_H

#include "load/playbook/project.h"

/* True for a list such as `-i localhost,`, and for a file of mere names outside the project. */
bool inventory_is_stand_in(const struct project *project);

#endif
