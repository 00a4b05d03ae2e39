/* Jump hosts. Each gets one login, which every host behind it shares until prov ends. */
#ifndef PROV_TRANSPORT_SSH_BASTION_H
#define PROV_TRANSPORT_SSH_BASTION_H

#include "transport/ssh/login.h"

/* A socket to the route's host, through its jump host, or -1. */
int bastion_connect(const struct route *route, enum setback *setback, struct error *error);

#endif
