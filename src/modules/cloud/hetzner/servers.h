/* The servers of a vSwitch. Robot runs one change at a time, and each takes a while. */
#ifndef PROV_MODULES_CLOUD_HETZNER_SERVERS_H
#define PROV_MODULES_CLOUD_HETZNER_SERVERS_H

#include "modules/cloud/hetzner/robot.h"

/* For the table of fields: whether the wanted servers are exactly those attached. */
bool servers_same(struct object *object, const struct value *wanted, const struct value *actual);
/* Attaches and detaches, with one request for each at most. */
bool servers_make_exact(struct object *object);
/* Detaches those that are not wanted, and waits for that. */
bool servers_detach_others(struct object *object);
/* As ready() of a resource: each wanted server must be listed and ready. */
bool servers_ready(struct object *object, const char **pending);
/* Sends a write, and if an earlier change is in its way, sends it again once that has ended. */
bool servers_send_when_idle(struct object *object, const struct api_request *request);

#endif
