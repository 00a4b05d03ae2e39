#include "runner/recorded_run.h"

#include "record/digest.h"
#include "record/journal.h"
#include "record/store.h"
#include "remote/remote.h"

#include <stdlib.h>

static const char *playbooks_of(struct arena *arena, const struct play_source *source)
{
	struct buf *names = arena_buf(arena);

	LIST_EACH (name, source->names) {
		const char *real =
			source->text.ptr ? NULL : arena_own(arena, realpath(value_c(name), NULL));

		buf_printf(names, "%s%s", names->len ? " " : "", real ? real : value_c(name));
	}
	if (source->text.ptr)
		buf_printf(names, " in %s", source->directory);
	return buf_c(names);
}

/* All that chooses the hosts and the tasks. */
static uint64_t command_of(const struct session *session, const char *playbooks)
{
	const struct run_options *options = &session->options;
	uint64_t digest = digest_of_text(0, str_c(playbooks));

	digest = digest_of_value(digest, session->config.inventory);
	digest = digest_of_value(digest, session->config.run_tags);
	digest = digest_of_value(digest, session->config.skip_tags);
	digest = digest_of_text(digest, str_c(session->flags.limit));
	digest = digest_of_text(digest, str_c(options->start_at_task));
	return digest + ((uint64_t)options->slice.count * MAX_SLICES) + options->slice.index;
}

static void open_store(struct session *session, const struct play_source *source)
{
	const char *playbooks = playbooks_of(&session->arena, source);

	if (session->options.check)
		store_open_to_read();
	else
		store_begin_run(command_of(session, playbooks), playbooks);
}

bool recorded_run_begin(struct session *session, const struct play_source *source,
                        enum exit_status *status)
{
	*status = EXIT_OK;
	if (!remote_is_on_bastion())
		open_store(session, source);

	enum record_state state = caller->record_state();

	if (state == RECORD_OFF)
		return true;

	struct recording *recording = ARENA_NEW(&session->arena, struct recording);

	recording->has_debts = state == RECORD_HAS_DEBTS;
	recording->forgets_handlers = session->flags.forget_handlers;
	session->options.recording = recording;
	if (session->run)
		run_set_recording(session->run, recording);
	return true;
}

void recorded_run_end(struct session *session, enum exit_status status)
{
	if (!session->options.recording)
		return;
	journal_end(status == EXIT_OK);
	if (!remote_is_on_bastion())
		store_close((int)status);
}
