/* Notes, for the rest of a plan, the account that a task would change. */
#ifndef PROV_MODULES_ACCOUNTS_PLANNED_H
#define PROV_MODULES_ACCOUNTS_PLANNED_H

#include "modules/accounts/user.h"

/* `found` is the group as it is before the task. */
void planned_group(struct call *call, const struct record *found);
bool planned_user(struct account *account);

#endif
