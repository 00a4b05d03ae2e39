/*
 * A thread that joins the far prov's channel to a socket, and keeps saying that the caller lives.
 * So the caller may block on a question, an agent or a slow reader of its output.
 */
#ifndef PROV_REMOTE_PUMP_H
#define PROV_REMOTE_PUMP_H

#include "transport/transport.h"

struct pump;

/* The connection is the thread's until pump_finish(). An interruption is passed on. */
struct pump *pump_start(struct connection *connection, struct channel *channel, struct str early,
                        int ping_seconds, int *socket, struct error *error);
/* Closes the socket. Sets `why_ended`, which matters if the far prov gave no exit status. */
void pump_finish(struct pump *pump, struct error *why_ended);

#endif
