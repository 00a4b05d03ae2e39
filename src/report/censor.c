#include "report/censor.h"

#include "base/convert.h"
#include "base/secret.h"
#include "base/table.h"

#include <stdio.h>
#include <string.h>

/* A message, and for each of its bytes whether that came from one of the task's values. */
struct message {
	struct str text;
	bool *is_hidden;
	struct table value_parts; /* the runs of letters and digits in those values */
};

static void hide_text(struct message *message, struct str value)
{
	struct str text = message->text;
	for (size_t at = 0; value.len >= SECRET_MIN_LENGTH && at + value.len <= text.len; at++)
		if (memcmp(text.ptr + at, value.ptr, value.len) == 0)
			memset(message->is_hidden + at, true, value.len);
	for (struct str part; secret_next_word(&value, &part);)
		table_put(&message->value_parts, part, message);
}

static void hide_value(struct arena *arena, struct message *message, const struct value *value)
{
	LIST_EACH (item, value)
		hide_value(arena, message, item);
	MAP_EACH (entry, value)
		hide_value(arena, message, entry->value);
	if (value_is(value, V_INT) || value_is(value, V_BIGINT))
		hide_text(message, str_c(value_text(arena, value)));
	hide_text(message, str_trim(value_str(value)));
}

/* A message may hold just a piece of a value: one word of a command, or a path's directory. */
static void hide_words(struct message *message)
{
	struct str rest = message->text;
	for (struct str word; str_next_word(&rest, &word);)
		for (struct str parts = word, part; secret_next_word(&parts, &part);)
			if (table_get(&message->value_parts, part))
				memset(message->is_hidden + (word.ptr - message->text.ptr), true,
				       word.len);
}

/* Messages quote the values that they are about, wherever those came from. */
static void hide_quoted(struct message *message)
{
	struct str text = message->text;
	for (size_t at = 0; at < text.len; at++) {
		char quote = text.ptr[at];
		if ((quote != '\'' && quote != '"') || (at && secret_is_word_at(text, at - 1)))
			continue;
		const char *last = memrchr(text.ptr + at + 1, quote, text.len - at - 1);
		size_t end = last ? (size_t)(last - text.ptr) : text.len;
		memset(message->is_hidden + at + 1, true, end - at - 1);
		at = end;
	}
}

static const char *without_values(struct arena *arena, const struct report_result *result,
                                  struct str text)
{
	static const char *const outputs[] = { "cmd", "stdout", "stderr", "content" };
	struct message message = { text, arena_alloc(arena, text.len + 1) };
	hide_value(arena, &message, result->arguments);
	hide_value(arena, &message, result->item);
	for (size_t i = 0; i < COUNT_OF(outputs); i++)
		hide_value(arena, &message, map_get(result->result, outputs[i]));
	hide_words(&message);
	table_free(&message.value_parts, NULL);
	if (!result->error || result->error->kind != ERROR_UNDEFINED)
		hide_quoted(&message);

	struct buf *out = arena_buf(arena);
	for (size_t at = 0; at < text.len; at++) {
		if (!message.is_hidden[at])
			buf_add_char(out, text.ptr[at]);
		else if (!at || !message.is_hidden[at - 1])
			buf_add_c(out, SECRET_MASK);
	}
	return buf_c(out);
}

/* The message of these modules is a value like any other. */
static bool has_users_message(const struct report_task *task)
{
	const char *dot = task->module ? strrchr(task->module, '.') : NULL;
	return str_in_words(str_c(dot ? dot + 1 : task->module), "assert,debug,fail");
}

static struct error *censor_error(struct arena *arena, const struct report_result *result)
{
	struct error *error = ARENA_NEW(arena, struct error);
	if (result->error)
		*error = *result->error;
	else
		error_quote(error, value_str(map_get(result->result, "msg")));
	const char *reason = error->kind == ERROR_GENERAL && has_users_message(result->task)
	                             ? "the task failed with a message of its own"
	                             : without_values(arena, result, str_c(error->message));
	const char *hint = without_values(arena, result, str_c(error->hint));
	snprintf(error->message, sizeof error->message, "%s", reason);
	snprintf(error->hint, sizeof error->hint, "%s", hint);
	return error;
}

struct report_result censor_result(struct arena *arena, const struct report_result *result)
{
	static const char *const harmless[] = { "changed", "rc", "attempts", "known_after_apply" };
	struct value *left = value_in(arena, value_map());
	map_set(left, "censored", value_cstring("the values are hidden by no_log"));
	for (size_t i = 0; i < COUNT_OF(harmless); i++) {
		const struct value *value = map_get(result->result, harmless[i]);
		if (value_is(value, V_BOOL) || value_is(value, V_INT))
			map_set(left, harmless[i], value_retain(value));
	}
	struct value *warnings = value_list();
	LIST_EACH (warning, map_get(result->result, "warnings"))
		list_push(warnings,
		          value_cstring(without_values(arena, result, value_str(warning))));
	if (list_len(value_in(arena, warnings)))
		map_set(left, "warnings", value_retain(warnings));

	struct report_result censored = *result;
	censored.result = left;
	censored.shows_result = false;
	censored.arguments = NULL;
	censored.error = result->outcome >= OUTCOME_FAILED ? censor_error(arena, result) : NULL;
	if (result->item)
		censored.item = value_in(arena, value_cstring("(censored due to no_log)"));
	return censored;
}
