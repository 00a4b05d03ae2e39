/* What apt's tasks tell each other in a plan. */
#ifndef PROV_MODULES_PACKAGES_APT_PLANNED_H
#define PROV_MODULES_PACKAGES_APT_PLANNED_H

#include "module_utils/call.h"
#include "target/simulation.h"

/* Notes the packages that `apt-get --simulate` would install or remove. */
void apt_planned_read(struct call *call, const struct value *argv, struct str output);
/* Notes that the package lists would be fetched. */
void apt_planned_update(struct call *call);
/* In a plan, lists that would be fetched may bring newer versions. Returns true. */
bool apt_planned_doubt_upgrades(struct call *call);
/* For a package that the lists lack. False outside a plan, and unless they would be fetched. */
bool apt_planned_install_unlisted(struct call *call, const char *name, bool is_installed);

#endif
