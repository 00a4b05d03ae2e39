#include "engine/run.h"

#include "base/path.h"
#include "base/runlock.h"
#include "base/warning.h"
#include "engine/facts.h"
#include "engine/magic.h"
#include "engine/owed.h"
#include "engine/play_hosts.h"
#include "engine/play_run.h"
#include "engine/slice_guard.h"
#include "load/fact_cache.h"
#include "target/target.h"

#include <assert.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct value *render_without_host(void *state, const struct task *task,
                                         const struct value *value, struct error *error)
{
	struct scope *scope = scope_new(state, NULL, task, NULL, error);
	struct value *rendered = scope ? template_render(&scope->context, value, error) : NULL;

	scope_release(scope);
	return rendered;
}

static bool runs_task(void *state, const struct task *task)
{
	struct run *run = state;
	struct value *tags = run_task_tags(run, task, &(struct error){ 0 });
	bool runs = !run->options.only_lists && (!tags || run_selects_tags(run, tags));

	value_release(tags);
	return runs;
}

static void enter_directory(struct run *run, const char *directory)
{
	value_release(run->search_path);
	run->search_path = value_list();
	list_push(run->search_path, value_cstring(directory));
}

struct run *run_new(const struct config *config, struct inventory *inventory,
                    const struct run_options *options, struct error *error)
{
	const struct template_settings settings = { config->ansible_managed, config->filter_plugins,
		                                    config->test_plugins, config->lookup_plugins,
		                                    config->by_key };

	if (!template_configure(&settings, error))
		return NULL;

	struct run *run = xcalloc(1, sizeof(*run));
	const struct passwd *user = getpwuid(geteuid());

	run->config = config;
	run->options = *options;
	run->inventory = inventory;
	run->project = (struct project){ config, render_without_host, run, runs_task };
	run->constants = value_in(&run->arena, magic_constants(run));
	run->stats = value_in(&run->arena, value_map());
	run->local_user = user ? arena_dup(&run->arena, str_c(user->pw_name)) : NULL;
	enter_directory(run, config->playbook_dir ? config->playbook_dir
	                                          : path_absolute(&run->arena, "."));
	workers_init(&run->workers);
	target_use_executor(config->executor);
	slice_guard_start(run);
	fact_cache_note_use(config);
	return run;
}

void run_free(struct run *run)
{
	assert(runlock_is_held());
	workers_close(&run->workers);
	runlock_release();
	target_close_all();
	runlock_acquire();
	template_shutdown();
	VEC_EACH (struct host, host, &run->hosts) {
		facts_clear(host->state);
		value_release(host->state->included_vars);
		value_release(host->state->set_vars);
		host_progress_reset(&host->state->progress);
		host->state = NULL;
	}
	vec_free(&run->hosts);
	value_release(run->search_path);
	value_release(run->unsaved_facts);
	table_free(&run->vars_file_paths, NULL);
	table_free(&run->private_paths, NULL);
	table_free(&run->owing_playbooks, NULL);
	table_free(&run->included_files, NULL);
	table_free(&run->included_maps, NULL);
	arena_free(&run->arena);
	project_free(&run->project);
	free(run);
}

struct loader run_loader(struct run *run)
{
	return (struct loader){ &run->project, &run->arena };
}

void run_set_recording(struct run *run, struct recording *recording)
{
	run->options.recording = recording;
}

void run_enter_play(struct run *run, const struct play *play)
{
	enter_directory(run, play->directory);
	inventory_set_playbook_directory(run->inventory, play->directory);
}

enum run_outcome run_plays(struct run *run, const struct vec *plays, struct error *error)
{
	enum run_outcome outcome = RUN_OK;

	assert(runlock_is_held());
	run->plays = plays;
	VEC_EACH (struct play, play, plays) {
		run_enter_play(run, play);
		if (!play_run_execute(run, play))
			break;
		if (play_index + 1 == plays->len)
			owed_end_plays(run);
	}
	if (run_is_stopped(run)) {
		*error = run->stop_reason;
		return RUN_STOPPED;
	}
	VEC_EACH (const struct host, host, &run->hosts) {
		if (host->state->is_unreachable)
			return RUN_HOST_UNREACHABLE;
		if (host->state->has_failed)
			outcome = RUN_HOST_FAILED;
	}
	return outcome;
}

static int compare_counts(const void *a, const void *b)
{
	return strcmp(((const struct report_counts *)a)->host,
	              ((const struct report_counts *)b)->host);
}

void run_report_recap(struct run *run, int exit_status)
{
	struct report_counts *rows = xcalloc(run->hosts.len, sizeof(*rows));
	size_t count = 0;

	if (run->options.start_at_task)
		warn_at(NO_LOC, "--start-at-task '%s' matched no task", run->options.start_at_task);
	VEC_EACH (const struct host, host, &run->hosts) {
		const struct report_counts *row = &host->state->counts;

		if (row->ok || row->unreachable || row->failed || row->skipped || row->rescued)
			rows[count++] = *row;
	}
	qsort(rows, count, sizeof(*rows), compare_counts);
	report_recap(rows, count,
	             run->config->show_custom_stats && map_len(run->stats) ? run->stats : NULL,
	             exit_status);
	free(rows);
}

void run_failed_hosts(const struct run *run, struct vec *names)
{
	VEC_EACH (const struct host, host, &run->hosts) {
		if (host->state->has_failed || host->state->is_unreachable)
			vec_push(names, host->name);
	}
}

bool run_has_extra_var(const struct run *run, const struct value *name)
{
	LIST_EACH (vars, run->options.extra_vars) {
		if (map_get_key(vars, name))
			return true;
	}
	return false;
}

bool run_awaits_start(const struct run *run)
{
	return run->options.start_at_task != NULL;
}

const struct value *run_stats(const struct run *run)
{
	return run->stats;
}

bool run_play_hosts(struct run *run, const struct play *play, struct vec *hosts,
                    struct error *error)
{
	run_enter_play(run, play);

	struct scope *scope = scope_new(run, NULL, play->root, NULL, error);
	bool ok = scope && play_hosts_find(scope, hosts, error);

	scope_release(scope);
	return ok;
}
