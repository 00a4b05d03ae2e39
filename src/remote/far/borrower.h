/* The far end of remote/lender.h: fills in base/caller.h with questions to the caller. */
#ifndef PROV_REMOTE_FAR_BORROWER_H
#define PROV_REMOTE_FAR_BORROWER_H

#include "base/caller.h"
#include "remote/message.h"

/* Keeps what a MESSAGE_SSH_FILE or MESSAGE_INVENTORY brings, which saves asking. */
void borrower_keep(const struct message *message);
/* Sets the caller's functions, which will ask through the blocking `socket`. */
void borrower_start(struct caller *caller, int socket);

#endif
