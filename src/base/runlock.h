/*
 * The one lock that guards the variables, the inventory and the Lua state. A thread holds it to
 * render and to store results, and lets go of it whenever it waits.
 */
#ifndef PROV_BASE_RUNLOCK_H
#define PROV_BASE_RUNLOCK_H

void runlock_acquire(void);
void runlock_release(void);

#endif
