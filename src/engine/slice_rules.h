/* The keywords, modules and settings that need all of a play's hosts on one controller. */
#ifndef PROV_ENGINE_SLICE_RULES_H
#define PROV_ENGINE_SLICE_RULES_H

#include "engine/scope.h"

#define PLAY_HOST_LISTS "ansible_play_hosts_all,ansible_play_hosts,ansible_play_batch,play_hosts"
#define ONLY_OWN_HOSTS "it would list only this slice's hosts"

/* For a task, or a play's root. A template that the scope cannot render passes; it may be NULL. */
bool slice_rules_allow(const struct run *run, const struct task *task, struct scope *scope,
                       struct error *error);
/* Sets the error, and returns false. */
bool slice_refuse(struct error *error, struct loc loc, const char *what, const char *why);

#endif
