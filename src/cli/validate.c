#include "cli/findings.h"
#include "cli/project_flags.h"
#include "cli/session.h"
#include "report/report.h"

static void review_hosts(struct session *session, struct review *review, const struct play *play)
{
	struct vec *hosts = arena_vec(&session->arena);
	struct error *error = &session->error;

	if (!play->root->keywords[K_HOSTS])
		return;
	/* The pattern may be meant to come from -e, or from an earlier play. */
	if (!run_play_hosts(session->run, play, hosts, error)) {
		review_add(review, error, false);
	} else if (hosts->len == 0 && session->config.strict) {
		error_format(error, ERROR_GENERAL, play->root->keywords[K_HOSTS]->loc,
		             "no host matches this play, which --strict forbids");
		review_add(review, error, true);
	}
	VEC_EACH (struct host, host, hosts) {
		const struct vec *layers = inventory_layers(session->inventory, host, error);

		if (!layers) {
			review_add(review, error, true);
			return;
		}
		VEC_EACH (const struct layer, layer, layers)
			review_vars(review, layer->vars, false);
	}
}

static enum exit_status validate(struct session *session, const struct value *paths)
{
	struct loader loader = run_loader(session->run);
	struct review review = { loader.project, &session->arena, .guesses_includes = true };
	struct vec *plays = arena_vec(&session->arena);

	LIST_EACH (path, paths)
		load_playbook(&loader, value_c(path), plays);
	VEC_EACH (struct play, play, plays) {
		review_hosts(session, &review, play);
		review_play(&review, play);
	}
	if (findings_report(&loader, &review, true) != EXIT_OK)
		return EXIT_INVALID;
	report_print("%zu play%s checked: no errors\n", plays->len, plays->len == 1 ? "" : "s");
	return EXIT_OK;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	struct session session;

	if (list_len(operands) == 0)
		return usage_error("name a playbook: prov validate site.yml -i hosts");

	enum exit_status status =
		session_configure(&session, given) && session_start(&session, given)
			? validate(&session, operands)
			: exit_with(&session.error);

	session_close(&session);
	return status;
}

const struct subcommand subcommand_validate = {
	.name = "validate",
	.usage = "PLAYBOOK... [-i INVENTORY] [FLAGS]",
	.summary = "Report all that is wrong in playbooks, without connecting",
	.flags = { inventory_flags, selection_flags, vault_flags },
	.run = run,
};
