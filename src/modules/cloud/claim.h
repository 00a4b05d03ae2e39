/* Locks by name, so that one host at a time logs in or works on a resource. */
#ifndef PROV_MODULES_CLOUD_CLAIM_H
#define PROV_MODULES_CLOUD_CLAIM_H

#include "modules/call.h"

/* Waits for its turn, unless the run or the task's time ends. `name` must last until release. */
bool claim_take(struct call *call, const char *name);
void claim_release(const char *name);

#endif
