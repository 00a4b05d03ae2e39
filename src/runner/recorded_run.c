#include "runner/recorded_run.h"

#include "base/secret.h"
#include "base/warning.h"
#include "base/words.h"
#include "engine/resume_log.h"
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

static bool open_store(struct session *session, const struct play_source *source, bool *is_finished)
{
	const char *playbooks = playbooks_of(&session->arena, source);

	if (session->flags.resume && (session->options.check || session->options.step))
		return error_of(&session->error, ERROR_USAGE, NO_LOC,
		                "--resume does not go with a plan, --check or --step");
	if (session->flags.resume)
		return store_resume_run(command_of(session, playbooks), is_finished,
		                        &session->error);
	if (session->options.check)
		store_open_to_read();
	else
		store_begin_run(command_of(session, playbooks), playbooks);
	return true;
}

bool recorded_run_begin(struct session *session, const struct play_source *source,
                        enum exit_status *status)
{
	bool is_finished = false;

	*status = EXIT_OK;
	if (!remote_is_on_bastion() && !open_store(session, source, &is_finished)) {
		*status = exit_with(&session->error);
		return false;
	}
	if (is_finished) {
		warn_at(NO_LOC,
		        "there is nothing to resume: the last run of this command succeeded");
		return false;
	}

	enum record_state state = caller->record_state();

	if (state == RECORD_OFF)
		return true;

	struct recording *recording = ARENA_NEW(&session->arena, struct recording);

	recording->has_debts = state == RECORD_HAS_DEBTS;
	recording->forgets_handlers = session->flags.forget_handlers;
	if (session->flags.resume)
		recording->resumed = resume_log_read(&session->arena);
	session->options.recording = recording;
	if (session->run)
		run_set_recording(session->run, recording);
	return true;
}

/* prov cannot tell which values of -e are secrets, and this line goes to logs. */
static void add_word(struct buf *line, const struct session *session, struct str word)
{
	size_t hidden = secret_may_be_in_setting(word) ? word.len : 0;

	/* The longest counts, since one -e may end as another does. */
	LIST_EACH (text, session->flags.extra_vars) {
		if (text->string.len > hidden && !str_has_prefix(text->string, "@") &&
		    str_has_suffix(word, value_c(text)))
			hidden = text->string.len;
	}
	if (hidden)
		buf_printf(line, " %.*s...", (int)(word.len - hidden), word.ptr);
	else
		words_add(line, word);
}

static void print_resume_command(struct session *session)
{
	struct buf *line = arena_buf(&session->arena), *masked = arena_buf(&session->arena);
	char **word = remote_command_line();

	buf_add_c(line, "To continue: prov play --resume");
	for (word += str_is(str_c(*word), "play"); *word; word++) {
		/* Its text is in the environment of a program such as Terraform. */
		if (str_has_prefix(str_c(*word), "--from-env"))
			return;
		if (!str_in_words(str_c(*word), "--resume,--forget-handlers,--flush-cache,--step"))
			add_word(line, session, str_c(*word));
	}
	buf_add_char(line, '\n');
	secret_mask(masked, buf_str(line));
	report_relay(true, buf_str(masked));
}

void recorded_run_end(struct session *session, enum exit_status status)
{
	if (!session->options.recording)
		return;
	journal_end(status == EXIT_OK);
	/* A resume that was refused has said what to do instead. */
	if (!remote_is_on_bastion() && store_close((int)status) && !session->report.json &&
	    (status != EXIT_ERROR || !session->flags.resume))
		print_resume_command(session);
}
