#include "engine/play_run.h"

#include "base/warning.h"
#include "engine/cached_facts.h"
#include "engine/flow.h"
#include "engine/owed.h"
#include "engine/play_hosts.h"
#include "engine/prompts.h"
#include "engine/recording.h"
#include "engine/resume.h"
#include "engine/slice_guard.h"
#include "target/target.h"

#include <string.h>

struct play_setup {
	struct play_run play_run;
	struct arena arena;
	struct scope *scope; /* the play's, without a host */
	bool gathers_facts, check;
	struct error error;
};

static const char *name_of(struct play_setup *setup)
{
	const struct task *root = setup->play_run.play->root;
	const struct value *hosts = root->keywords[K_HOSTS];
	struct buf *joined = arena_buf(&setup->arena);

	if (root->keywords[K_NAME] || hosts->type != V_LIST)
		return scope_title(setup->scope, &setup->arena,
		                   root->keywords[K_NAME] ? root->keywords[K_NAME] : hosts);
	LIST_EACH (pattern, hosts)
		buf_printf(joined, "%s%s", joined->len ? "," : "",
		           scope_label(setup->scope, &setup->arena, pattern));
	return buf_c(joined);
}

static bool read_strategy(struct play_setup *setup)
{
	const struct value *given;

	if (!scope_keyword(setup->scope, &setup->arena, K_STRATEGY, &given, &setup->error))
		return false;

	struct str name = str_c(given ? value_c(given) : setup->play_run.run->config->strategy);

	str_take_prefix(&name, "ansible.builtin.");
	str_take_prefix(&name, "mitogen_");
	setup->play_run.is_free = str_in_words(name, "free,host_pinned");
	return setup->play_run.is_free || str_is(name, "linear") ||
	       error_of(&setup->error, ERROR_UNSUPPORTED, given ? given->loc : NO_LOC,
	                "prov has no strategy '%s'; it has linear, free and host_pinned", name.ptr);
}

static bool read_settings(struct play_setup *setup)
{
	struct play_run *play_run = &setup->play_run;
	const struct config *config = play_run->run->config;
	struct scope *scope = setup->scope;
	struct error *error = &setup->error;
	const struct value *limit;

	play_run->name = name_of(setup);
	play_run->forces_handlers = config->force_handlers;
	play_run->max_fail_percentage = -1;
	setup->gathers_facts = config->gathering != GATHERING_EXPLICIT;
	setup->check = play_run->run->options.check;
	/* Here it only labels the play, and a host's variables may be needed to tell. */
	scope_flag(scope, K_CHECK_MODE, &setup->check, error);
	return read_strategy(setup) &&
	       scope_flag(scope, K_FORCE_HANDLERS, &play_run->forces_handlers, error) &&
	       scope_flag(scope, K_GATHER_FACTS, &setup->gathers_facts, error) &&
	       scope_keyword(scope, &setup->arena, K_MAX_FAIL_PERCENTAGE, &limit, error) &&
	       (!limit || play_percentage(limit, &play_run->max_fail_percentage) ||
	        error_syntax(error, limit->loc, "max_fail_percentage must be a number"));
}

static void play_sections(struct play_setup *setup, const struct vec *hosts)
{
	struct play_run *play_run = &setup->play_run;
	bool is_smart = play_run->run->config->gathering == GATHERING_SMART;
	struct vec unknown = { 0 };

	VEC_EACH (struct host, host, hosts) {
		/* The fact cache has since learnt, or forgotten, that it gathered. */
		bool is_known = is_smart && (resume_is_behind(host) ? !resume_has_gathered(host)
		                                                    : host->state->has_gathered);

		if (setup->gathers_facts && !is_known)
			vec_push(&unknown, host);
	}
	flow_task((struct flow){ play_run }, play_run->play->facts, &unknown);
	vec_free(&unknown);
	flow_sections(play_run, hosts);
}

static void play_one_host(void *argument, size_t index)
{
	struct play_setup *setup = argument;

	play_sections(setup, &(struct vec){ &setup->play_run.batch.items[index], 1 });
}

static size_t count_failed(const struct vec *hosts)
{
	size_t count = 0;

	VEC_EACH (const struct host, host, hosts)
		count += host->state->has_failed || host->state->is_unreachable;
	return count;
}

/* Descriptors reserved for more forks than hosts would be missing for connections. */
static void choose_forks(struct run *run, size_t hosts)
{
	int64_t wanted = run->config->forks < (int64_t)hosts ? run->config->forks : (int64_t)hosts;

	run->forks = target_make_room(wanted);
	if (run->forks < wanted)
		warn_at(NO_LOC,
		        "the limit on open files (ulimit -Hn) leaves room for only %lld forks",
		        (long long)run->forks);
}

/* False if every host of the batch failed in it. */
static bool play_batch(struct play_setup *setup)
{
	struct play_run *play_run = &setup->play_run;
	struct play *play = play_run->play;
	size_t handlers = play->handlers.len, roles = play->roles.len;
	size_t failed_before = count_failed(&play_run->batch);
	struct arena arena = { 0 };

	play_run->arena = &arena;
	play_run->batch_ended = false;
	choose_forks(play_run->run, play_run->batch.len);
	VEC_EACH (struct host, host, &play_run->batch)
		host->state->progress.has_ended =
			host->state->has_failed || host->state->is_unreachable;
	report_play(play_run->name, play->root->loc, setup->check);
	resume_begin_batch(play_run);
	owed_begin_batch(play_run);
	if (play_run->is_free)
		workers_run(&play_run->run->workers, play_run->batch.len,
		            (size_t)play_run->run->forks, play_one_host, setup);
	else
		play_sections(setup, &play_run->batch);
	VEC_EACH (struct host, host, &play_run->batch) {
		if (host->state->progress.is_failing || host->state->progress.has_left)
			play_run_clear_host_lists(play_run);
		host->state->has_failed =
			host->state->has_failed || host->state->progress.is_failing;
		resume_end_batch(play_run, host);
		owed_end_batch(play_run, host);
		recording_end_play(play_run, host);
		host_progress_reset(&host->state->progress);
	}

	/* What includes added lived in the batch's arena. */
	play->handlers.len = handlers;
	play_keep_roles(play, roles);
	vec_free(&play_run->handler_names);
	table_free(&play_run->handlers_by_name, NULL);
	table_free(&play_run->throttled, NULL);
	value_release(play_run->batch_names);
	play_run->batch_names = NULL;
	arena_free(&arena);
	/* That all of one slice's hosts failed does not mean that all of the play's did. */
	if (play_run->is_shared && !play_run->run->options.slice.allows_per_slice)
		return true;
	return !play_run->failed_too_many &&
	       (failed_before > 0 || count_failed(&play_run->batch) < play_run->batch.len);
}

static bool play_batches(struct play_setup *setup)
{
	struct play_run *play_run = &setup->play_run;
	size_t total = play_run->hosts.len;

	for (size_t number = 0, next = 0; next < total && !play_run->play_ended; number++) {
		size_t size = play_batch_size(setup->scope, number, total, &setup->error);

		if (size == 0)
			run_stop(play_run->run, &setup->error);
		if (run_is_stopped(play_run->run))
			return false;
		play_run->batch.len = 0;
		while (size-- > 0 && next < total)
			vec_push(&play_run->batch, play_run->hosts.items[next++]);
		if (!play_batch(setup)) {
			if (next < total || play_run->failed_too_many)
				report_no_hosts_left();
			return false;
		}
	}
	return true;
}

static bool prepare(struct play_setup *setup)
{
	struct play_run *play_run = &setup->play_run;
	const struct task *root = play_run->play->root;
	struct error *error = &setup->error;

	setup->scope = scope_in(&setup->arena, play_run->run, NULL, root, NULL, error);
	if (!setup->scope || !prompts_ask(setup->scope, play_run->play, error))
		return false;
	/* The answers may name vars_files. */
	setup->scope = scope_in(&setup->arena, play_run->run, NULL, root, NULL, error);
	if (!setup->scope || !play_hosts_find(setup->scope, &play_run->hosts, error) ||
	    !slice_guard_play(play_run, error))
		return false;
	VEC_EACH (struct host, host, &play_run->hosts) {
		/* A file of variables that cannot be read stops the play before it starts. */
		if (!inventory_layers(play_run->run->inventory, host, error))
			return false;
		host_state(play_run->run, host);
	}
	cached_facts_load(play_run->run, &play_run->hosts);
	setup->scope->play_run = play_run;
	if (play_run->hosts.len == 0 && !play_run->is_shared && play_run->run->config->strict)
		return error_at(error, root->keywords[K_HOSTS]->loc,
		                "no host matches this play, which --strict forbids");
	return read_settings(setup);
}

bool play_run_execute(struct run *run, struct play *play)
{
	struct play_setup setup = { .play_run = { run, play } };
	struct play_run *play_run = &setup.play_run;
	bool goes_on = prepare(&setup);

	recording_begin_play(play_run);
	if (!goes_on) {
		error_place(&setup.error, play->root->loc);
		run_stop(run, &setup.error);
	} else if (play_run->hosts.len == 0) {
		report_play(play_run->name, play->root->loc, setup.check);
		report_no_hosts_matched();
	} else {
		goes_on = play_batches(&setup);
	}
	arena_free(&setup.arena);
	play_run_clear_host_lists(play_run);
	value_release(play_run->all_names);
	vec_free(&play_run->hosts);
	vec_free(&play_run->batch);
	return goes_on && !run_is_stopped(run);
}
