#include "cli/findings.h"
#include "cli/listing.h"
#include "cli/plays_file.h"
#include "cli/project_flags.h"
#include "cli/remote.h"

static const struct flag play_flags[] = {
	{ "start-at-task", 0, "NAME", "leave out the tasks before this one" },
	{ "step", 0, NULL, "ask before each task" },
	{ "force-handlers", 0, NULL, "run handlers on hosts that have failed too" },
	{ "syntax-check", 0, NULL, "only load the playbooks" },
	FROM_ENV_FLAG,
	{ "flush-cache", 0, NULL, NULL }, /* prov keeps no facts between runs */
	{ 0 },
};

static enum exit_status load_and_play(struct session *session, const struct value *given,
                                      const struct play_source *source)
{
	struct loader loader = run_loader(session->run);
	struct vec *playbooks = arena_vec(&session->arena);
	struct review review = { loader.project, &session->arena };

	LIST_EACH (path, source->names) {
		struct vec *plays = arena_vec(&session->arena);

		play_source_load(source, &loader, value_c(path), plays);
		VEC_EACH (struct play, play, plays)
			review_play(&review, play);
		vec_push(playbooks, plays);
	}

	enum exit_status status = findings_report(&loader, &review, false);

	if (status != EXIT_OK)
		return status;
	if (!flag_count(given, "syntax-check") && !listing_is_wanted(given))
		return remote_is_wanted(given) ? remote_play_session(session, given, source->text)
		                               : session_play(session, playbooks);
	LIST_EACH (path, source->names) {
		if (!listing_print(session, given, value_c(path), playbooks->items[path_index]))
			return exit_with(&session->error);
	}
	return EXIT_OK;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	struct session session;
	struct play_source source;
	enum exit_status status;

	if (list_len(operands) == 0 && !flag_count(given, "from-env"))
		return usage_error("name a playbook: prov play site.yml -i hosts");
	if (!session_configure(&session, given) ||
	    !play_source_read(&source, &session, given, operands))
		status = exit_with(&session.error);
	else if (plays_file_is(source.document))
		status = plays_file_play(&session, given, &source);
	else if (!remote_check_flags(given, &session.error))
		status = exit_with(&session.error);
	else
		status = session_start(&session, given) ? load_and_play(&session, given, &source)
		                                        : exit_with(&session.error);
	session_close(&session);
	return status;
}

const struct subcommand subcommand_play = {
	.name = "play",
	.usage = "PLAYBOOK...|PLAYS_FILE|- [-i INVENTORY] [FLAGS]",
	.summary = "Run playbooks on the hosts of an inventory, or a plays file",
	.flags = { inventory_flags, selection_flags, run_flags, vault_flags, play_flags,
	           listing_flags, remote_flags },
	.run = run,
};
