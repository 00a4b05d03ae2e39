#include "runner/session.h"

#include <assert.h>

#include "base/runlock.h"
#include "base/warning.h"
#include "module_utils/async/background.h"
#include "python/callbacks.h"
#include "runner/outputs.h"

static bool apply_limit(const struct config *config, struct inventory *inventory, const char *limit,
                        struct error *error)
{
	struct vec hosts = { 0 };
	bool ok = inventory_match(inventory, STR("all"), false, &hosts, error);
	bool is_empty = hosts.len == 0;

	if (ok && is_empty && config->localhost_warning)
		warn_at(NO_LOC, "the inventory has no hosts, and 'all' does not match localhost");
	hosts.len = 0;
	if (ok && limit)
		ok = inventory_limit(inventory, limit, error) &&
		     inventory_match(inventory, STR("all"), true, &hosts, error) &&
		     (is_empty || hosts.len > 0 ||
		      error_set(error, "--limit '%s' leaves no host of the inventory", limit));
	vec_free(&hosts);
	return ok;
}

static struct inventory *load_inventory(const struct config *config, const char *limit,
                                        struct error *error)
{
	struct inventory *inventory = inventory_load(config, error);

	if (inventory && !apply_limit(config, inventory, limit, error)) {
		inventory_free(inventory);
		return NULL;
	}
	return inventory;
}

bool session_start(struct session *session)
{
	assert(!session->run);
	runlock_acquire();
	if (!session->inventory)
		session->inventory =
			load_inventory(&session->config, session->flags.limit, &session->error);
	if (session->inventory)
		session->run = run_new(&session->config, session->inventory, &session->options,
		                       &session->error);
	if (!session->run)
		runlock_release();
	return session->run != NULL;
}

void session_close(struct session *session)
{
	if (session->run) {
		run_free(session->run);
		runlock_release();
	}
	if (session->inventory)
		inventory_free(session->inventory);
	config_free(&session->config);
	arena_free(&session->arena);
}

static bool await_async_jobs(struct error *error)
{
	runlock_release();

	bool all_ended = background_await();

	runlock_acquire();
	return all_ended || error_cancelled(error);
}

static enum exit_status play_all(struct session *session, const struct vec *playbooks)
{
	enum run_outcome outcome = RUN_OK;
	size_t played = 0;

	warning_mute(false); /* from here on, a bastion warns of what its caller could not know */
	run_check_tags(session->run, false);
	run_open_fact_cache(session->run);
	while (played < playbooks->len && outcome == RUN_OK)
		outcome = run_plays(session->run, playbooks->items[played++], &session->error);
	if (!await_async_jobs(&session->error))
		outcome = RUN_STOPPED;
	if (outcome == RUN_STOPPED) {
		if (session->error.kind == ERROR_CANCELLED)
			run_report_recap(session->run, EXIT_INTERRUPTED);
		return exit_with(&session->error);
	}

	enum exit_status status = outcome == RUN_HOST_UNREACHABLE ? EXIT_UNREACHABLE
	                          : outcome == RUN_HOST_FAILED    ? EXIT_HOST_FAILED
	                                                          : EXIT_OK;

	if (outcome == RUN_OK)
		run_check_tags(session->run, true);
	else
		outputs_save_retry_file(session, played - 1);
	run_report_recap(session->run, (int)status);
	return status;
}

static void print_for_callbacks(struct str text)
{
	report_print("%.*s", STR_FMT(text));
}

/* Standard output is for the events alone. */
static void warn_for_callbacks(struct str text)
{
	warn_at(NO_LOC, "a callback plugin printed: %.*s", STR_FMT(str_trim(text)));
}

enum exit_status session_play(struct session *session, const struct vec *playbooks)
{
	const struct vec *first = playbooks->len ? playbooks->items[0] : NULL;
	const struct play *play = first && first->len ? first->items[0] : NULL;
	enum exit_status status;

	assert(session->run);
	/* A plan is no run that a callback should log, or tell anyone of. */
	if (!play || session->report.is_adhoc || session->options.plan ||
	    !callbacks_start(play->root->loc.file ? play->root->loc.file : "",
	                     session->report.json ? warn_for_callbacks : print_for_callbacks))
		return play_all(session, playbooks);
	report_listen(callbacks_add_event, callbacks_replace_output());
	status = play_all(session, playbooks);
	report_listen(NULL, false);
	callbacks_finish();
	return status;
}
