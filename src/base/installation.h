/* Where this prov is, and what came with it. No path is built in, so all of it can be moved. */
#ifndef PROV_BASE_INSTALLATION_H
#define PROV_BASE_INSTALLATION_H

#include <stdbool.h>

/* A bundle is a directory that holds these two, and the program's libraries. */
#define BUNDLE_PROGRAM "prov"
#define BUNDLE_LOADER "loader"

/* A name by which the program's file can be read. */
const char *installation_program(void);
/* Whether the path leads to a prov, as the links with Ansible's names do. */
bool installation_is_prov(const char *path);
/* The directory of the bundle that it runs from, or NULL. */
const char *installation_bundle(void);

/* The directory of the roles that are shipped with prov, or NULL. */
const char *installation_roles(void);
/* For the prov on a bastion, which goes by the caller's. The argument must last. */
void installation_use_roles(const char *directory);

#endif
