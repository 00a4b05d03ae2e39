/* A service in a plan, after what earlier tasks would do to it. Its init system knows none of that.
 */
#ifndef PROV_MODULES_SERVICES_PLANNED_H
#define PROV_MODULES_SERVICES_PLANNED_H

#include "module_utils/call.h"

/* For one that the host lacks: sets *is_planned, and the result, if an earlier task may bring it.
 */
bool planned_service_find(struct call *call, bool *is_planned);
/* Corrects the result of a task that succeeded, and notes the state that it leaves. */
void planned_service_settle(struct call *call);

#endif
