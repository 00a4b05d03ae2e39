/* Children of prov that run beside it: a /bin/sh on descriptors of the caller's choice. */
#ifndef PROV_TRANSPORT_CHILD_H
#define PROV_TRANSPORT_CHILD_H

#include "base/error.h"

#include <sys/types.h>

/*
 * Both start `/bin/sh -c command` with default signals, outside prov's process group so that
 * Ctrl-C reaches prov alone. They return its id, or -1. `terminal` is the path of a new one.
 */
pid_t child_start(const char *command, const int streams[3], struct error *error);
pid_t child_start_on_terminal(const char *command, const char *terminal, struct error *error);

/* Reaps the child whenever it ends, without waiting for that. */
void child_forget(pid_t child);

#endif
