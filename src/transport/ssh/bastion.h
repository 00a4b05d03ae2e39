/* Jump hosts. Each gets one login, which every host behind it shares until prov ends. */
#ifndef PROV_TRANSPORT_SSH_BASTION_H
#define PROV_TRANSPORT_SSH_BASTION_H

#include "transport/ssh/login.h"

/* A session with the route's host through its jump host, before its handshake; or NULL. */
struct session *bastion_connect(const struct route *route, enum setback *setback,
                                struct error *error);

#endif
