/* Which parts of what a template has computed spell a secret. See lua/runtime/secrets.lua. */
#include "base/encrypted.h"
#include "base/json.h"
#include "base/secret.h"
#include "base/table.h"
#include "template/native.h"

#include <stdlib.h>
#include <string.h>

/* What serialisers add by themselves. */
#define OWN_WORDS "true,false,null,True,False,None"

/* What an operation was given, apart from the secrets in it. */
struct inputs {
	struct buf open;
	struct table words;
	bool have_secrets;
};

static void add_open_text(struct inputs *inputs, struct str text)
{
	struct spans spans = secret_find(text, secret_shorts());
	size_t done = 0;

	inputs->have_secrets = inputs->have_secrets || spans.len > 0;
	for (size_t i = 0; i < spans.len; done = spans.items[i++].end) {
		buf_add(&inputs->open, str_slice(text, done, spans.items[i].start));
		buf_add_char(&inputs->open, ' ');
	}
	buf_add(&inputs->open, str_from(text, done));
	buf_add_char(&inputs->open, ' ');
	free(spans.items);
}

/* They count in their JSON spelling too, where \n runs into the next word. */
static void list_words(struct inputs *inputs)
{
	const struct value open = { .type = V_STRING, .string = buf_str(&inputs->open) };
	struct buf both = { 0 };

	json_write(&both, &open, NULL);
	buf_add(&both, open.string);
	for (struct str rest = buf_str(&both), word; secret_next_word(&rest, &word);)
		table_put(&inputs->words, word, inputs);
	buf_free(&both);
}

/* Of a run of text without white space. */
enum origin { ORIGIN_NO_WORDS, ORIGIN_GIVEN, ORIGIN_NEW };

static enum origin origin_of(const struct inputs *inputs, struct str token)
{
	enum origin origin = memchr(token.ptr, '\0', token.len) ? ORIGIN_GIVEN : ORIGIN_NO_WORDS;

	for (struct str word; secret_next_word(&token, &word); origin = ORIGIN_GIVEN)
		if (!table_get(&inputs->words, word) && !str_in_words(word, OWN_WORDS))
			return ORIGIN_NEW;
	return origin;
}

/*
 * A word that is not in the operation's non-secret input was made from a secret. Everything from
 * the first such word to the last, with the punctuation around them, is then treated as secret.
 * `blanked` is the line with NUL in place of the secrets that are known.
 */
static void follow_line(const struct inputs *inputs, struct str line, struct str blanked,
                        bool is_all)
{
	struct span new = { 0, line.len };
	bool has_new = false, has_given = false, is_closed = false;

	for (struct str rest = blanked, token; str_next_word(&rest, &token);) {
		size_t start = (size_t)(token.ptr - blanked.ptr);
		enum origin origin = origin_of(inputs, token);

		if (origin == ORIGIN_NEW) {
			has_new = true;
			is_closed = false;
			new.end = line.len;
		} else if (origin == ORIGIN_GIVEN && !has_new) {
			has_given = true;
			new.start = start + token.len;
		} else if (origin == ORIGIN_GIVEN && !is_closed) {
			is_closed = true;
			new.end = start;
		}
	}
	if (has_new ||
	    (is_all && !has_given && str_find(buf_str(&inputs->open), line) == STR_NOT_FOUND))
		secret_follow(str_slice(line, new.start, new.end));
}

static void follow_output(const struct inputs *inputs, struct str text)
{
	struct spans spans = secret_find(text, secret_shorts());
	char *blanked = str_dup(text);
	bool is_one_line = !str_contains(str_trim(text), "\n");

	for (size_t at = 0; at < text.len; at++)
		if (!blanked[at])
			blanked[at] = '\xFF';
	for (size_t i = 0; i < spans.len; i++)
		memset(blanked + spans.items[i].start, 0,
		       spans.items[i].end - spans.items[i].start);
	for (struct str rest = text, line; str_next_line(&rest, &line);)
		follow_line(inputs, line, (struct str){ blanked + (line.ptr - text.ptr), line.len },
		            is_one_line);
	free(blanked);
	free(spans.items);
}

/* derive(inputs, outputs) -> whether the inputs hold a secret. Both are lists of texts. */
static struct value *native_derive(struct native_call *call)
{
	struct inputs inputs = { 0 };

	LIST_EACH (input, call->args[0])
		add_open_text(&inputs, value_str(input));
	if (inputs.have_secrets) {
		list_words(&inputs);
		LIST_EACH (output, call->args[1])
			follow_output(&inputs, value_str(output));
	}
	buf_free(&inputs.open);
	table_free(&inputs.words, NULL);
	return value_bool(inputs.have_secrets);
}

/* A secret that other pieces make part of a longer word or number takes that word with it. */
static void follow_joined_word(struct str whole, struct span span)
{
	struct span word = span;

	while (word.start > 0 && secret_is_word_at(whole, word.start) &&
	       secret_is_word_at(whole, word.start - 1))
		word.start--;
	while (secret_is_word_at(whole, word.end - 1) && secret_is_word_at(whole, word.end))
		word.end++;
	if (word.start == span.start && word.end == span.end)
		return;

	struct str text = str_slice(whole, word.start, word.end);
	struct spans found = secret_find(text, secret_shorts());
	bool is_covered = false;

	for (size_t i = 0; i < found.len; i++)
		is_covered = is_covered || (word.start + found.items[i].start <= span.start &&
		                            word.start + found.items[i].end >= span.end);
	if (!is_covered)
		secret_follow(text);
	free(found.items);
}

/* follow_joined(pieces, whole) */
static struct value *native_follow_joined(struct native_call *call)
{
	struct str whole = value_str(call->args[1]);
	size_t offset = 0;

	LIST_EACH (item, call->args[0]) {
		struct str piece = value_str(item);
		struct spans spans = secret_find(piece, secret_shorts());

		for (size_t i = 0; i < spans.len; i++)
			if (spans.items[i].start == 0 || spans.items[i].end == piece.len)
				follow_joined_word(whole,
				                   (struct span){ offset + spans.items[i].start,
				                                  offset + spans.items[i].end });
		offset += piece.len;
		free(spans.items);
	}
	return value_null();
}

/* follow(texts) */
static struct value *native_follow(struct native_call *call)
{
	LIST_EACH (text, call->args[0])
		secret_follow(value_str(text));
	return value_null();
}

/* add_unmasked_secret(text) */
static struct value *native_add_unmasked_secret(struct native_call *call)
{
	secret_add_unmasked(value_str(call->args[0]));
	return value_null();
}

/* The texts of the encrypted files that this render has read since it last asked. */
static struct value *native_take_decrypted_files(struct native_call *call)
{
	struct value *files = call->flow->files;

	call->flow->files = NULL;
	return files ? files : value_list();
}

static struct value *native_was_decrypted(struct native_call *call)
{
	return value_bool(encrypted_has(value_c(call->args[0])));
}

static struct value *native_notice_encoded_file(struct native_call *call)
{
	return value_bool(secret_notice_encoded_file(value_str(call->args[0])));
}

const struct native natives_derivation[] = {
	{ "derive", native_derive },
	{ "follow_joined", native_follow_joined },
	{ "follow", native_follow },
	{ "add_unmasked_secret", native_add_unmasked_secret },
	{ "take_decrypted_files", native_take_decrypted_files },
	{ "was_decrypted", native_was_decrypted },
	{ "notice_encoded_file", native_notice_encoded_file },
	{ 0 },
};
