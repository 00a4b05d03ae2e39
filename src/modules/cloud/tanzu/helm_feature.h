#ifndef PROV_MODULES_CLOUD_TANZU_HELM_FEATURE_H
#define PROV_MODULES_CLOUD_TANZU_HELM_FEATURE_H

#include "modules/cloud/tanzu/tmc.h"

/* Whether the Helm feature is on in the scope of `object`, which may be a release. */
bool helm_feature_is_on(struct object *object, bool *on);

#endif
