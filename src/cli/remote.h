/* Hands a command over to a bastion. */
#ifndef PROV_CLI_REMOTE_H
#define PROV_CLI_REMOTE_H

#include "cli/session.h"
#include "remote/remote.h"

/*
 * Adds what a started session has loaded so far to the `remote`: the config, inventories, roles,
 * vars files and playbooks' folders, and the key and password files to withhold. Call it after the
 * review, once for each session if there are several. The paths live in the arena.
 */
void remote_add_session(struct remote *remote, struct arena *arena, struct session *session);

/*
 * Has the bastion run the command line that this prov was given, with the output here, and returns
 * its exit status. There, remote_is_far() is true. `session` need only be configured: it supplies
 * the login and become passwords. Frees the remote's vectors.
 */
enum exit_status remote_play(struct remote *remote, struct session *session,
                             const struct value *given);

#endif
