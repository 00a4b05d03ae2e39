/* Runs apt-get, as the arguments of the calling module say. */
#ifndef PROV_MODULES_PACKAGES_APT_GET_H
#define PROV_MODULES_PACKAGES_APT_GET_H

#include "modules/packages/dpkg.h"

/* The parameters that apt_update() reads, for a module's `shared_params`. */
extern const struct param apt_update_params[];

/* Fetches the package lists, and tries again if that fails. Not for check mode. */
bool apt_update(struct call *call);

/* apt-get with the options that suit every change. In check mode it only simulates. */
NEVER_NULL struct value *apt_get_argv(struct call *call);
/* The same, with the options for installing and upgrading. */
NEVER_NULL struct value *apt_get_install_argv(struct call *call);
/* Runs it under `policy_rc_d`, and sets the result's changed, stdout, stderr and diff. */
bool apt_get_run(struct call *call, const struct value *argv);

#endif
