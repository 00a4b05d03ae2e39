/* A group_vars or host_vars folder, listed once. Each name's files are read when first needed. */
#ifndef PROV_LOAD_INVENTORY_VARS_FOLDER_H
#define PROV_LOAD_INVENTORY_VARS_FOLDER_H

#include "load/inventory.h"

struct vars_folder;

/* `kind` is "group_vars" or "host_vars". The result and its layers live in the arena. */
NEVER_NULL struct vars_folder *vars_folder_open(struct arena *arena, const char *parent,
                                                const char *kind);

/* Appends a `struct layer` for each file of the group or host, weakest first. */
bool vars_folder_add_layers(struct vars_folder *folder, const char *name, struct vec *layers,
                            struct error *error);

#endif
