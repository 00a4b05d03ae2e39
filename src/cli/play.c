#include "cli/findings.h"
#include "cli/listing.h"
#include "cli/project_flags.h"
#include "cli/session.h"

static const struct flag play_flags[] = {
	{ "start-at-task", 0, "NAME", "leave out the tasks before this one" },
	{ "step", 0, NULL, "ask before each task" },
	{ "force-handlers", 0, NULL, "run handlers on hosts that have failed too" },
	{ "syntax-check", 0, NULL, "only load the playbooks" },
	{ "flush-cache", 0, NULL, NULL }, /* prov keeps no facts between runs */
	{ 0 },
};

static enum exit_status load_and_play(struct session *session, const struct value *given,
                                      const struct value *paths)
{
	struct loader loader = run_loader(session->run);
	struct vec *playbooks = arena_vec(&session->arena);
	struct review review = { loader.project, &session->arena };

	LIST_EACH (path, paths) {
		struct vec *plays = arena_vec(&session->arena);

		load_playbook(&loader, value_c(path), plays);
		VEC_EACH (struct play, play, plays)
			review_play(&review, play);
		vec_push(playbooks, plays);
	}

	enum exit_status status = findings_report(&loader, &review, false);

	if (status != EXIT_OK)
		return status;
	if (!flag_count(given, "syntax-check") && !listing_is_wanted(given))
		return session_play(session, playbooks);
	LIST_EACH (path, paths) {
		if (!listing_print(session, given, value_c(path), playbooks->items[path_index]))
			return exit_with(&session->error);
	}
	return EXIT_OK;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	struct session session;

	if (list_len(operands) == 0)
		return usage_error("name a playbook: prov play site.yml -i hosts");

	enum exit_status status =
		session_configure(&session, given) && session_start(&session, given)
			? load_and_play(&session, given, operands)
			: exit_with(&session.error);

	session_close(&session);
	return status;
}

const struct subcommand subcommand_play = {
	.name = "play",
	.usage = "PLAYBOOK... [-i INVENTORY] [FLAGS]",
	.summary = "Run playbooks on the hosts of an inventory",
	.flags = { inventory_flags, selection_flags, run_flags, vault_flags, play_flags,
	           listing_flags },
	.run = run,
};
