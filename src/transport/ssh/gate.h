/* Lets a few logins at a time through: sshd drops callers once ten are not yet logged in. */
#ifndef PROV_TRANSPORT_SSH_GATE_H
#define PROV_TRANSPORT_SSH_GATE_H

#include "base/mem.h"

#include <stdbool.h>
#include <stdint.h>

#define GATE_WIDTH 8

struct gate;

/* Waits for room, unless the run is cancelled or nobody has left for `patience` milliseconds. */
NEVER_NULL struct gate *gate_enter(const char *name, int64_t patience);
/* `turned_away` narrows the gate: Dropbear allows five from one address; sshd may allow fewer. */
void gate_leave(struct gate *gate, bool turned_away);

#endif
