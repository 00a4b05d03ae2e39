#include "cli/play.h"

#include "cli/play_source.h"
#include "cli/project_flags.h"
#include "cli/session_flags.h"
#include "runner/findings.h"
#include "runner/listing.h"
#include "runner/outputs.h"
#include "runner/plays_file/plays_file.h"
#include "runner/recorded_run.h"
#include "runner/remote.h"
#include "template/template.h"

const struct flag play_flags[] = {
	{ "resume", 0, NULL, "continue the last run, on each host at the task that stopped it" },
	{ "start-at-task", 0, "NAME", "leave out the tasks before this one" },
	{ "step", 0, NULL, "ask before each task" },
	{ "force-handlers", 0, NULL, "run handlers on hosts that have failed too" },
	{ "forget-handlers", 0, NULL, "drop the handlers that earlier runs still owe" },
	{ "syntax-check", 0, NULL, "only load the playbooks" },
	FROM_ENV_FLAG,
	{ "flush-cache", 0, NULL,
	  "first forget the hosts' cached facts, and the inventory's cache" },
	{ 0 },
};

static enum exit_status play(struct session *session, const struct play_source *source,
                             const struct vec *playbooks)
{
	enum exit_status status;

	if (!recorded_run_begin(session, source, &status))
		return status;
	if (remote_is_wanted(&session->flags))
		return remote_play_session(session, source->text);
	slicing_add_text(session, source->text);
	slicing_add(session, session, SIZE_MAX);
	slicing_begin(session);
	return session_play(session, playbooks);
}

enum exit_status play_playbooks(struct session *session, const struct play_source *source)
{
	outputs_start(session, source->names);
	if (!remote_check_flags(&session->flags, &session->error) || !session_start(session))
		return exit_with(&session->error);

	struct loader loader = run_loader(session->run);
	struct vec *playbooks = arena_vec(&session->arena);
	struct validation validation = { loader.project, &session->arena };

	LIST_EACH (path, source->names) {
		struct vec *plays = arena_vec(&session->arena);

		play_source_load(source, &loader, value_c(path), plays);
		validate_plays(&validation, plays);
		vec_push(playbooks, plays);
	}

	enum exit_status status = findings_report(&loader, &validation, false);

	if (status != EXIT_OK)
		return status;
	if (!listing_replaces_play(&session->flags))
		return play(session, source, playbooks);
	run_check_tags(session->run, false);
	LIST_EACH (path, source->names) {
		if (!listing_print(session, value_c(path), playbooks->items[path_index]))
			return exit_with(&session->error);
	}
	return EXIT_OK;
}

enum exit_status play_plays_file(struct session *session, const struct play_source *source)
{
	outputs_start(session, source->names);
	return plays_file_play(session, source);
}

enum exit_status play_end(struct session *session, enum exit_status status)
{
	recorded_run_end(session, status);
	slicing_end(session, status);
	return status;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	const struct command_line flags = command_line_read(given);
	const struct source_command command = { "play", play_playbooks, play_plays_file,
		                                listing_replaces_play(&flags) ? NULL : play_end };

	if (listing_replaces_play(&flags))
		template_forbid_writes();
	return play_source_run(&command, given, operands);
}

const struct subcommand subcommand_play = {
	.name = "play",
	.usage = "PLAYBOOK...|PLAYS_FILE|- [-i INVENTORY] [FLAGS]",
	.summary = "Run playbooks on the hosts of an inventory, or a plays file",
	.flags = { inventory_flags, slice_flags, selection_flags, run_flags, vault_flags,
	           play_flags, listing_flags, remote_flags },
	.run = run,
};
