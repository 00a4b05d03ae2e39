/* Runs a loop's items with nothing sent and no lookups, to learn which files they will ask about.
 */
#ifndef PROV_ENGINE_REHEARSAL_H
#define PROV_ENGINE_REHEARSAL_H

#include "engine/invoke.h"

/* Zero it. */
struct rehearsal {
	/* Of the first item that would run; its target does the asking. */
	struct trial trial;
	struct invocation invocation;
	size_t count;
};

bool rehearsal_is_worthwhile(const struct task *task);
/* For the item that the job's scope shows. False if later items are not worth trying. */
bool rehearsal_add(struct rehearsal *rehearsal, struct job *job);
/* Fills job->lookahead, and returns how many round trips that took. */
unsigned rehearsal_finish(struct rehearsal *rehearsal, struct job *job);

#endif
