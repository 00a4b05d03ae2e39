#ifndef PROV_ENGINE_CONCLUDE_H
#define PROV_ENGINE_CONCLUDE_H

#include "engine/job.h"

/* Stores the result, counts it, and moves the host on or out. */
void conclude_job(struct job *job, const struct trial *trial);
/* The part of that for a failure that is not ignored. */
void conclude_failure(struct turn *turn, struct host *host, const struct value *result);

#endif
