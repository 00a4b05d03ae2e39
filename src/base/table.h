/* A hash table from byte strings, which it copies, to pointers. Zero-initialise it. */
#ifndef PROV_BASE_TABLE_H
#define PROV_BASE_TABLE_H

#include "base/str.h"

struct table {
	struct table_slot *slots;
	size_t len, cap;
};

/* A key for an address, or for the number in a variable. */
#define ADDRESS_KEY(pointer) ((struct str){ (const char *)&(pointer), sizeof(pointer) })
#define NUMBER_KEY(variable) ADDRESS_KEY(variable)

/* NULL if the key is absent. */
void *table_get(const struct table *table, struct str key);
void table_put(struct table *table, struct str key, const void *item);
/* `release`, if not NULL, gets each item. */
void table_free(struct table *table, void (*release)(void *));

#endif
