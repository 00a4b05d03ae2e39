/* Addresses and ranges as Neutron spells them: 10.0.1.7/24 is 10.0.1.0/24, FD00:0::1 fd00::1. */
#ifndef PROV_MODULES_CLOUD_OPENSTACK_ADDRESSES_H
#define PROV_MODULES_CLOUD_OPENSTACK_ADDRESSES_H

#include "base/value.h"

/* An address, or a range if it has a slash. NULL if it is neither. */
const char *address_normalized(struct arena *arena, struct str text);
/* A value in the arena, with each address and range in it normalized. Accepts NULL. */
struct value *addresses_normalized(struct arena *arena, const struct value *value);

#endif
