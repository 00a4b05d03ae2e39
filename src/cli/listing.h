/* --list-hosts, --list-tasks and --list-tags, laid out as Ansible does. */
#ifndef PROV_CLI_LISTING_H
#define PROV_CLI_LISTING_H

#include "cli/session.h"

extern const struct flag listing_flags[];

/* Whether one of these flags, or --syntax-check, was given. */
bool listing_replaces_play(const struct value *given);
bool listing_print(struct session *session, const struct value *given, const char *playbook,
                   const struct vec *plays);

#endif
