/* How hosts are written: name:port, [IPv6]:port, and ranges such as web[01:20]. */
#ifndef PROV_LOAD_INVENTORY_ADDRESS_H
#define PROV_LOAD_INVENTORY_ADDRESS_H

#include "base/value.h"

#ifndef MAX_RANGE_HOSTS
#define MAX_RANGE_HOSTS 250000
#endif

struct address {
	struct str host;
	int64_t port; /* 0 if none is given */
};

/* False if this is no name or IP address, with or without a port. Then all of it is the host. */
bool address_parse(struct str text, bool allow_ranges, struct address *address);

/* A new list of the names that `pattern` stands for, or NULL. */
struct value *address_expand(struct str pattern, struct error *error);

#endif
