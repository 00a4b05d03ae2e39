#include "cli/play.h"
#include "cli/project_flags.h"
#include "cli/session_flags.h"

static enum exit_status run(const struct value *given, const struct value *operands)
{
	static const char *const implied[] = { "plan", "check", "diff" };
	struct value *flags = value_copy(given);

	for (size_t i = 0; i < COUNT_OF(implied); i++) {
		struct value *uses = value_list();

		list_push(uses, value_bool(true));
		map_set(flags, implied[i], uses);
	}

	enum exit_status status = play_command("plan", flags, operands);

	value_release(flags);
	return status;
}

const struct subcommand subcommand_plan = {
	.name = "plan",
	.usage = "PLAYBOOK...|PLAYS_FILE|- [-i INVENTORY] [FLAGS]",
	.summary = "Show what `prov play` would change, and change nothing",
	.flags = { inventory_flags, slice_flags, selection_flags, run_flags, vault_flags,
	           play_flags, listing_flags, remote_flags },
	.run = run,
};
