/* The journal of the run that is being resumed, sorted by play and host. */
#ifndef PROV_ENGINE_RESUME_LOG_H
#define PROV_ENGINE_RESUME_LOG_H

#include "base/arena.h"
#include "record/entry.h"

/* One host in one play. */
struct host_log {
	struct vec steps; /* its entries, but for items, up to the failure that stopped it */
	size_t next;      /* the first that has not been passed */
	struct vec items; /* the ENTRY_ITEMs after them */
	bool is_whole;    /* it got through the play */
	bool was_owed;    /* an ENTRY_NOTIFY has been passed */
	bool is_cut;      /* while the journal is read: the steps from `cut` on are a failure's */
	size_t cut;
};

struct resume_log;

/* It lives in the arena. */
NEVER_NULL struct resume_log *resume_log_read(struct arena *arena);
/* NULL for a host that did nothing in that play. */
struct host_log *resume_log_host(const struct resume_log *log, uint32_t play, uint64_t host);
/* The ENTRY_PLAY with this number, or NULL. */
const struct entry *resume_log_play(const struct resume_log *log, uint32_t play);
/* Whether a task with this digest has stopped any host. */
bool resume_log_stopped_at(const struct resume_log *log, uint64_t task);
/* Whether this host never stopped, while another did, in this play or an earlier one. */
bool resume_log_outran_others(const struct resume_log *log, uint32_t play, uint64_t host);
/* Whether that play has changed a host of this name, but with another identity. */
bool resume_log_has_other_address(const struct resume_log *log, uint32_t play, struct str name,
                                  uint64_t host);

#endif
