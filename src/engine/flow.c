#include "engine/flow.h"

#include "engine/handlers.h"
#include "engine/owed.h"
#include "engine/roles.h"

/* The flush that ends a section, however many came before it. */
#define LAST_FLUSH 0xffffU

bool flow_is_over(struct flow flow)
{
	return run_is_stopped(flow.play_run->run) || flow.play_run->batch_ended;
}

/* A failure that no block will rescue is final, though `always` still runs. */
static void finalize_failures(struct flow flow, const struct vec *hosts)
{
	if (flow.rescuable)
		return;
	VEC_EACH (struct host, host, hosts) {
		if (host->state->progress.is_failing && !host->state->has_failed) {
			host->state->has_failed = true;
			play_run_clear_host_lists(flow.play_run);
		}
	}
}

/* Lets the failing hosts take part again, and appends them to `suspended`. */
static void suspend_failures(const struct vec *hosts, struct vec *suspended)
{
	VEC_EACH (struct host, host, hosts) {
		if (host->state->progress.is_failing)
			vec_push(suspended, host);
		host->state->progress.is_failing = false;
	}
}

static void resume_failures(struct vec *suspended)
{
	VEC_EACH (struct host, host, suspended)
		host->state->progress.is_failing = true;
	vec_free(suspended);
}

static void run_block(struct flow flow, const struct task *block, const struct vec *hosts)
{
	struct position always = { &block->always, 0, flow.position };
	struct flow guarded = { flow.play_run, block->rescue.len ? hosts : flow.rescuable,
		                &always };
	struct vec failed = { 0 };

	flow_tasks(guarded, &block->block, hosts);
	if (block->rescue.len && !flow_is_over(flow)) {
		suspend_failures(hosts, &failed);
		VEC_EACH (struct host, host, &failed) {
			struct host_progress *progress = &host->state->progress;

			progress->is_failing = progress->misses_rescue;
			progress->misses_rescue = false;
		}
		flow_tasks(flow, &block->rescue, &failed);
		vec_free(&failed);
	}
	if (block->always.len) {
		suspend_failures(hosts, &failed);
		flow_tasks(flow, &block->always, hosts);
		resume_failures(&failed);
	}
}

static void run_role(struct flow flow, const struct task *body, const struct vec *hosts)
{
	const struct role *role = body->role;
	struct vec pending = { 0 };

	VEC_EACH (struct host, host, hosts) {
		if (role->allows_duplicates || role_progress(host, role) != ROLE_DONE)
			vec_push(&pending, host);
	}
	flow_tasks(flow, &body->block, &pending);
	VEC_EACH (struct host, host, &pending) {
		if (host->state->progress.leaving_role == role)
			host->state->progress.leaving_role = NULL;
		if (host_is_active(host) && role_progress(host, role) == ROLE_BEGUN)
			role_mark(host, role, ROLE_DONE);
	}
	vec_free(&pending);
}

void flow_task(struct flow flow, const struct task *task, const struct vec *hosts)
{
	struct vec active = { 0 };

	VEC_EACH (struct host, host, hosts) {
		if (host_is_active(host))
			vec_push(&active, host);
	}
	if (active.len && !flow_is_over(flow)) {
		if (task->deferral)
			include_deferred(flow, task, &active);
		else if (task->kind == TASK_BLOCK)
			run_block(flow, task, &active);
		else if (task->kind == TASK_ROLE)
			run_role(flow, task, &active);
		else
			task_run_execute(flow, task, &active);
	}
	finalize_failures(flow, hosts);
	vec_free(&active);
}

void flow_tasks(struct flow flow, const struct vec *tasks, const struct vec *hosts)
{
	struct position position = { tasks, 0, flow.position };

	flow.position = &position;
	while (position.next < tasks->len)
		flow_task(flow, tasks->items[position.next++], hosts);
}

void flow_handlers(struct flow flow, const struct vec *hosts)
{
	struct vec waiting = { 0 }, notified = { 0 };

	VEC_EACH (struct host, host, hosts) {
		owed_notify(flow.play_run, host);
		if (handlers_await(host))
			vec_push(&waiting, host);
	}
	VEC_EACH (const struct handler, handler, &flow.play_run->play->handlers) {
		notified.len = 0;
		VEC_EACH (struct host, host, &waiting) {
			if (host_is_active(host) && handlers_take(flow.play_run, host, handler))
				vec_push(&notified, host);
		}
		flow_task(flow, handler->task, &notified);
		owed_clear(flow, handler, &notified);
	}
	VEC_EACH (struct host, host, hosts)
		host->state->progress.flush++;
	vec_free(&waiting);
	vec_free(&notified);
}

static void run_section(struct flow flow, const struct vec *tasks, const struct vec *hosts)
{
	struct vec entering = { 0 }, failed = { 0 };

	VEC_EACH (struct host, host, hosts) {
		if (host_is_active(host))
			vec_push(&entering, host);
	}
	flow_tasks(flow, tasks, &entering);
	if (flow.play_run->forces_handlers)
		suspend_failures(&entering, &failed);
	VEC_EACH (struct host, host, &entering)
		host->state->progress.flush |= LAST_FLUSH;
	flow_handlers(flow, &entering);
	resume_failures(&failed);
	finalize_failures(flow, hosts);
	vec_free(&entering);
}

void flow_sections(struct play_run *play_run, const struct vec *hosts)
{
	const struct vec *sections = play_run->play->sections;
	struct position post_tasks = { &sections[2] }, tasks = { &sections[1], 0, &post_tasks };

	run_section((struct flow){ play_run, .position = &tasks }, &sections[0], hosts);
	run_section((struct flow){ play_run, .position = &post_tasks }, &sections[1], hosts);
	run_section((struct flow){ play_run }, &sections[2], hosts);
}
