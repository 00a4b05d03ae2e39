/*
 * The walk through a play's tree. Under the linear strategy one walk carries all hosts, and each
 * task ends on all of them before the next begins. Under the free strategy each host has its own.
 */
#ifndef PROV_ENGINE_FLOW_H
#define PROV_ENGINE_FLOW_H

#include "engine/job.h"

/* These take hosts of any state, and work with those that are active. */
void flow_tasks(struct flow flow, const struct vec *tasks, const struct vec *hosts);
void flow_task(struct flow flow, const struct task *task, const struct vec *hosts);
/* Runs the handlers that the hosts wait for. */
void flow_handlers(struct flow flow, const struct vec *hosts);
/* A play's tasks or its pre_tasks or post_tasks, and then the handlers. */
void flow_section(struct stage *stage, const struct vec *tasks, const struct vec *hosts);
bool flow_is_over(struct flow flow);

/* turn.c: a task that is no block, on hosts that are all active. */
void turn_run(struct flow flow, const struct task *task, const struct vec *hosts);
/* include.c: loads and runs what the turn's jobs asked for. */
void include_run(struct turn *turn);
/* meta.c */
void meta_run(struct turn *turn);

#endif
