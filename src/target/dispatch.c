/* Every request passes here on its way to a back end. */
#include "base/clock.h"
#include "base/effects.h"
#include "base/guess.h"
#include "target/internal/ahead.h"
#include "target/internal/backend.h"
#include "target/internal/guards.h"
#include "target/simulation/host.h"

#include <assert.h>

static const struct target_backend *const backend = &executor_backend;

/* The one place where check mode is enforced. Modules should never get this far. */
static bool permit(const struct target *target, enum effect effect, struct error *error)
{
	bool writes_in_check_mode = target->check && effect == EFFECT_WRITES;

#ifdef TEST_BUILD
	assert(!writes_in_check_mode);
#endif
	if (!writes_in_check_mode)
		return true;
	error_format(error, ERROR_GENERAL, NO_LOC,
	             "the module tried to change the host in check mode; nothing was sent");
	return error_hint(error, "this is a bug in prov: please report it");
}

const struct identity *target_identity(struct target *target, struct error *error)
{
	if (target->guesses)
		return target->guesses->identity;

	const struct identity *identity = backend->identity(target, error);

	/* The user to become may be a planned one. */
	if (!identity && target->simulation)
		simulation_use_tool(target->simulation, NULL);
	return identity;
}

/* Sets *out to what is worth asking with a request that must be sent, or to NULL. */
static bool guess(struct target *target, bool after_command, struct guesses **out,
                  struct error *error)
{
	const struct identity *identity;

	*out = NULL;
	if (!ahead_should_guess(target))
		return true;
	if ((identity = target_identity(target, error)))
		*out = ahead_guess(target, identity, after_command);
	return identity != NULL;
}

static bool ask_with(struct guesses *guesses, struct question *questions, size_t count,
                     struct error *error)
{
	struct question *all = guesses_questions(guesses, questions, count);
	struct target *target = guesses->target;
	int64_t deadline = target->deadline;
	bool ok;

	target->deadline = clock_earlier(deadline, clock_ms() + GUESS_MS);
	ok = backend->ask(target, all, count + guesses->noted->len, error);
	target->deadline = deadline;
	if (!ok) {
		guesses_failed(guesses, error->kind == ERROR_TIMEOUT);
		/* It may be the fault of a guess. */
		return (error->kind == ERROR_GENERAL || error->kind == ERROR_TIMEOUT) &&
		       backend->ask(target, questions, count, error);
	}
	for (size_t i = 0; i < count; i++) {
		questions[i].reply = all[i].reply;
		if (questions[i].file)
			*questions[i].file = *all[i].file;
	}
	guesses_keep(guesses, all + count);
	return true;
}

static bool ask(struct target *target, struct question *questions, size_t count,
                struct error *error)
{
	struct guesses *guesses;

	for (size_t i = 0; i < count; i++)
		assert((questions[i].kind == QUESTION_TOOL) == (questions[i].argv != NULL));
	if (target->guesses)
		return guesses_ask(target, questions, count, error);
	if (ahead_answer(target, questions, count))
		return true;
	return guess(target, false, &guesses, error) &&
	       (guesses ? ask_with(guesses, questions, count, error)
	                : backend->ask(target, questions, count, error));
}

bool target_ask(struct target *target, struct question *questions, size_t count,
                struct error *error)
{
	if (!target->simulation)
		return ask(target, questions, count, error);
	return target_identity(target, error) && ask(target, questions, count, error) &&
	       simulation_amend(target, questions, count, error);
}

bool file_download(struct target *target, const char *path,
                   bool (*sink)(void *state, struct str data, struct error *error), void *state,
                   struct error *error)
{
	if (target->simulation)
		simulation_check_text(target->simulation, str_c(path));
	return guess_permits(error) && backend->download(target, path, sink, state, error);
}

static bool may_have_effect(struct target *target, enum effect effect, struct error *error)
{
	if (target->guesses && effect != EFFECT_READS)
		guesses_end(target->guesses);
	if (!guess_permits(error) || !permit(target, effect, error) ||
	    (effect != EFFECT_READS && !ahead_confirm(target, error)))
		return false;
	if (target->before_effect && effect != EFFECT_READS)
		target->before_effect(target->listener);
	return true;
}

bool target_change(struct change *change, struct question *questions, size_t count,
                   struct error *error)
{
	if (!may_have_effect(change->target, change->effect, error))
		return false;
	if (change->target->simulation)
		VEC_EACH (const struct operation, operation, change->operations)
			simulation_use_tool(change->target->simulation,
			                    operation->script.arguments);
	effects_begin();

	bool ok = backend->change(change, questions, count, error);

	effects_end(true);
	return ok;
}

/*
 * Learns by questions whether a command is held back, where that may save a round trip. A guess
 * takes it to be so, unless a kept answer says otherwise.
 */
static bool ask_guards(struct target *target, const struct command *command, struct reply *reply,
                       bool *is_held, struct error *error)
{
	struct guards *guards = ARENA_NEW(target->arena, struct guards);
	struct guesses *guesses;

	if (!guards_as_questions(guards, target, command))
		return guess_permits(error);
	if (target->guesses || guards->count == 0) {
		if (guards->count && !guesses_ask(target, guards->questions, guards->count, error))
			return false;
		*is_held = guards_hold_back(guards, command, reply);
		return target_identity(target, error);
	}
	if (ahead_answer(target, guards->questions, guards->count)) {
		/* Otherwise the back end looks for itself. */
		if (!(*is_held = guards_hold_back(guards, command, reply)))
			ahead_disregard(target, guards->count);
		return true;
	}
	if (!guess(target, false, &guesses, error) ||
	    (guesses && !ask_with(guesses, guards->questions, guards->count, error)))
		return false;
	*is_held = guesses && guards_hold_back(guards, command, reply);
	return true;
}

/* In a plan, `creates` may be a file that an earlier task would make. */
static bool simulate_guards(struct target *target, const struct command *command,
                            struct reply *reply, bool *is_held, struct error *error)
{
	struct guards *guards = ARENA_NEW(target->arena, struct guards);

	if (!command->dry_run || !guards_as_questions(guards, target, command)) {
		simulation_use_tool(target->simulation, command->dry_run ? NULL : command->argv);
		return true;
	}
	if (guards->count && !target_ask(target, guards->questions, guards->count, error))
		return false;
	*is_held = guards_hold_back(guards, command, reply);
	return true;
}

static bool run_with(struct guesses *guesses, const struct command *command, struct reply *reply,
                     struct error *error)
{
	struct question *questions = guesses_questions(guesses, NULL, 0);
	size_t count = guesses->noted->len;

	if (!backend->run(guesses->target, command, reply, questions, &count, error))
		return false;
	if (count > 0)
		guesses_keep(guesses, questions);
	else if (reply->status == 0)
		guesses_cannot_follow(guesses);
	return true;
}

bool target_run(struct target *target, const struct command *command, struct reply *reply,
                struct error *error)
{
	enum effect effect = command->dry_run ? EFFECT_READS : command->effect;
	bool is_guarded = guards_may_hold_back(command), is_held = false, ok;
	struct guesses *guesses = NULL;
	size_t none = 0;

	if (!value_c(list_at(command->argv, 0)))
		return error_set(error, "no command given");
	if (target->simulation && !simulate_guards(target, command, reply, &is_held, error))
		return false;
	if (is_guarded && !is_held && (target->guesses || ahead_is_on(target)) &&
	    !ask_guards(target, command, reply, &is_held, error))
		return false;
	if (is_held)
		return true;
	/* A live command is the user's own, and the last that its task does. */
	if ((command->live && !command->streamed_input && !is_guarded &&
	     ahead_may_follow_command(target) && !guess(target, true, &guesses, error)) ||
	    !may_have_effect(target, effect, error))
		return false;
	if (effect == EFFECT_READS)
		return backend->run(target, command, reply, NULL, &none, error);
	effects_begin();
	ok = guesses ? run_with(guesses, command, reply, error)
	             : backend->run(target, command, reply, NULL, &none, error);
	effects_end(!ok || (reply->launch != LAUNCH_CREATED && reply->launch != LAUNCH_REMOVED));
	return ok;
}

bool target_timed_out(struct error *error)
{
	return error_of(error, ERROR_TIMEOUT, NO_LOC, "the task ran past its time limit");
}
