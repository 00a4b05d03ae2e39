/* The part of a review that looks at one node alone. */
#ifndef PROV_LOAD_PLAYBOOK_REVIEW_TASK_H
#define PROV_LOAD_PLAYBOOK_REVIEW_TASK_H

#include "load/playbook/review.h"

void review_task(struct review *review, const struct task *task, bool is_certain);

#endif
