#include "cli/drift_query.h"
#include "cli/play.h"
#include "cli/project_flags.h"
#include "runner/listing.h"

static const struct flag plan_flags[] = {
	{ "output", 0, "FORMAT", "text, json or markdown" },
	{ "full", 0, NULL, "cut no long diff or list of hosts short" },
	{ "verbose", 'v', NULL, "show the tasks as they run; repeat it for more" },
	{ "drift", 0, NULL, "answer the Terraform module's check for drift" },
	{ 0 },
};

static enum exit_status end_plan(struct session *session, enum exit_status status)
{
	bool was_printed = session->was_played_remotely;
	bool has_changes = report_plan_end(play_end(session, status) == EXIT_OK, was_printed);

	if (report_write_failed())
		return EXIT_ERROR;
	if (was_printed && status == EXIT_CHANGES)
		return EXIT_CHANGES;
	return status != EXIT_OK ? EXIT_ERROR : has_changes ? EXIT_CHANGES : EXIT_OK;
}

/* The answer tells of errors. Any other status would stop Terraform, even from destroying. */
static enum exit_status end_drift(struct session *session, enum exit_status status)
{
	report_plan_end(play_end(session, status) == EXIT_OK, session->was_played_remotely);
	return session->was_played_remotely && status != EXIT_OK ? EXIT_ERROR : EXIT_OK;
}

static bool read_layout(const struct value *given, struct plan_layout *layout)
{
	const char *name = flag_text(given, "output");
	int format = name ? str_word_index(str_c(name), "text,json,markdown") : PLAN_TEXT;
	bool is_drift = flag_count(given, "drift") > 0;

	if (format < 0 || (name && is_drift)) {
		usage_error(is_drift ? "--drift has an output of its own"
		                     : "--output must be text, json or markdown");
		return false;
	}
	*layout = (struct plan_layout){ is_drift ? PLAN_DRIFT : (enum plan_format)format,
		                        flag_count(given, "full") > 0 };
	return true;
}

/* A new map of the flags as `prov play` would be given them. */
static struct value *flags_of_play(const struct value *given)
{
	static const char *const implied[] = { "plan", "check", "diff" };
	struct value *flags = value_copy(given);

	map_remove(flags, STR("output"));
	for (size_t i = 0; i < COUNT_OF(implied); i++) {
		struct value *uses = value_list();

		list_push(uses, value_bool(true));
		map_set(flags, implied[i], uses);
	}
	return flags;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	const struct command_line line = command_line_read(given);
	struct source_command command = { "plan", play_playbooks, play_plays_file, end_plan };
	struct plan_layout layout;

	if (listing_replaces_play(&line))
		return subcommand_play.run(given, operands) == EXIT_OK ? EXIT_OK : EXIT_ERROR;
	if (!read_layout(given, &layout))
		return EXIT_ERROR;
	if (layout.format == PLAN_DRIFT) {
		command.on_end = end_drift;
		command.decode = drift_query_open;
	}
	if (!play_source_is_named(&command, given, operands))
		return EXIT_ERROR;
	report_plan_begin(&layout);

	struct value *flags = flags_of_play(given);
	enum exit_status status = play_source_run(&command, flags, operands);

	value_release(flags);
	return status;
}

const struct subcommand subcommand_plan = {
	.name = "plan",
	.usage = "PLAYBOOK...|PLAYS_FILE|- [-i INVENTORY] [FLAGS]",
	.summary = "Show what a play would change, and change nothing",
	.flags = { plan_flags, inventory_flags, slice_flags, selection_flags, run_flags,
	           vault_flags, play_flags, listing_flags, remote_flags },
	.run = run,
	.on_bad_flags = EXIT_ERROR,
};
