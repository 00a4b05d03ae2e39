/*
 * The far prov is two processes. The player runs the command. The supervisor passes on what it
 * prints and asks, stops it when the caller says so or is gone, and outlives it to tidy up.
 */
#ifndef PROV_REMOTE_FAR_SUPERVISOR_H
#define PROV_REMOTE_FAR_SUPERVISOR_H

#include "base/error.h"

#include <sys/types.h>

struct player {
	/* Set by whoever starts it. */
	unsigned short columns; /* if its stdout is to be a terminal */
	bool has_one_output;
	int64_t silence_seconds;

	pid_t pid; /* 0 in the player itself */
	int outputs[2];
	int socket; /* for questions, on either side */
};

/* Returns in both processes, as fork() does. */
bool player_start(struct player *player, struct error *error);
/* Serves until the player has ended, and sets its wait status. False if the caller is gone. */
bool player_supervise(struct player *player, int *status);

#endif
