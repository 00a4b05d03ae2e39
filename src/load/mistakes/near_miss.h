/*
 * Finds the name that is one slip of the keyboard away. Siblings are no slips: disk1 and disk2,
 * package and packages, node_id and node_ip.
 */
#ifndef PROV_LOAD_MISTAKES_NEAR_MISS_H
#define PROV_LOAD_MISTAKES_NEAR_MISS_H

#include "base/suggest.h"

/* Fills in the suggestion if it finds one. It tries each slip, so more names take no longer. */
bool near_miss_find(struct suggestion *suggestion,
                    bool (*exists)(const void *state, struct str name), const void *state);

#endif
