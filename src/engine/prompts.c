#include "engine/prompts.h"

#include "base/convert.h"
#include "base/prompt.h"
#include "base/secret_marks.h"
#include "base/warning.h"

static bool is_on(const struct value *entry, const char *key, bool fallback)
{
	value_to_bool(map_get(entry, key), &fallback);
	return fallback;
}

static bool ask(struct arena *arena, const struct value *entry, struct buf *answer,
                struct error *error)
{
	const struct value *prompt = map_get(entry, "prompt"),
			   *fallback = map_get(entry, "default");
	const char *question = value_text(arena, prompt ? prompt : map_get(entry, "name"));
	bool echo = !is_on(entry, "private", true);
	struct buf *again = arena_buf(arena);

	question = value_is_nothing(fallback) ? arena_printf(arena, "%s: ", question)
	                                      : arena_printf(arena, "%s [%s]: ", question,
	                                                     value_text(arena, fallback));
	for (const char *notice = "";; notice = "The two answers differ.\n") {
		buf_truncate(answer, 0);
		buf_truncate(again, 0);
		if (!prompt_ask(arena_printf(arena, "%s%s", notice, question), echo, answer, error))
			return false;
		if (!is_on(entry, "confirm", false))
			return true;
		if (!prompt_ask(arena_printf(arena, "confirm %s", question), echo, again, error))
			return false;
		if (str_eq(buf_str(answer), buf_str(again)))
			return true;
	}
}

static struct value *hashed(struct arena *arena, const struct value *entry,
                            const struct value *answer, struct error *error)
{
	struct value *vars = value_in(arena, value_copy(entry));
	const char *filter =
		arena_printf(arena, "answer | string | password_hash(encrypt%s%s)",
	                     map_get(entry, "salt") ? ", salt=salt" : "",
	                     map_get(entry, "salt_size") ? ", salt_size=salt_size" : "");

	map_set(vars, "answer", value_retain(answer));
	return template_evaluate(&(struct render_context){ .variables = vars },
	                         value_in(arena, value_trusted(str_c(filter), entry->loc)), error);
}

static struct value *answer_to(struct arena *arena, const struct value *entry, struct error *error)
{
	const struct value *answer = map_get(entry, "default");
	struct buf *typed = arena_buf(arena);

	if (!prompt_possible())
		warn_at(entry->loc, "not asking for %s, as standard input is not a terminal",
		        value_c(map_get(entry, "name")));
	else if (!ask(arena, entry, typed, error))
		return NULL;
	if (typed->len || (value_is_nothing(answer) && prompt_possible())) {
		struct value *text = value_in(arena, value_string(buf_str(typed)));

		text->trusted = !is_on(entry, "unsafe", false) && !map_get(entry, "encrypt");
		if (is_on(entry, "private", true))
			secret_mark_all(text);
		answer = text;
	}
	if (value_is_nothing(answer))
		return value_null();
	return value_truthy(map_get(entry, "encrypt")) ? hashed(arena, entry, answer, error)
	                                               : value_retain(answer);
}

bool prompts_ask(struct scope *scope, struct play *play, struct error *error)
{
	struct arena arena = { 0 };
	struct value *answers = value_map();
	bool ok = true;

	list_push(play->vars, answers);
	LIST_EACH (written, play->root->keywords[K_VARS_PROMPT]) {
		if (!ok || run_has_extra_var(scope->run, map_get(written, "name")))
			continue;

		const struct value *entry = scope_render(scope, &arena, written, error);
		struct value *answer = entry ? answer_to(&arena, entry, error) : NULL;

		if (answer)
			map_set_key(answers, value_retain(map_get(written, "name")), answer);
		ok = answer != NULL;
	}
	arena_free(&arena);
	return ok;
}
