#include "base/secret.h"

#include "base/arena.h"
#include "base/convert.h"
#include "base/json.h"
#include "base/table.h"
#include "base/words.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SECRET_FILE_SIZE ((size_t)1 << 20)
#define MAX_CONTEXT 16 /* bytes on each side of a short secret */
#define START_BITS 18
#define UNMASKED ((size_t)INT32_MAX) /* in place of margins */

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
/* From a text to its margins: how much of it, at its start and its end, is only context. */
static struct table known;
/* From a text's first SECRET_MIN_LENGTH bytes to the lengths of those that start so. */
static struct table lengths_by_start;
/* By a hash of those bytes, so that most text is passed over without the lock. */
static atomic_bool may_start[1 << START_BITS];
static atomic_size_t known_count, unmasked_count;
static struct table encoded_files;
/* From a place to the map of the short secrets that were left there. */
static struct table shared;
static atomic_bool has_shared;

static _Thread_local struct secret_flow *current;

struct secret_flow *secret_flow_swap(struct secret_flow *flow)
{
	struct secret_flow *before = current;

	current = flow;
	return before;
}

void secret_flow_free(struct secret_flow *flow)
{
	value_release(flow->shorts);
	value_release(flow->files);
	*flow = (struct secret_flow){ 0 };
}

const struct value *secret_shorts(void)
{
	return current ? current->shorts : NULL;
}

const char *secret_source(void)
{
	return current ? current->source : NULL;
}

static void add_short(struct str text)
{
	if (!current->shorts)
		current->shorts = value_map();
	map_set_str(current->shorts, text, value_bool(true));
}

void secret_share(struct str place)
{
	if (!current || place.len == 0 || !(current->shorts || has_shared))
		return;
	pthread_rwlock_wrlock(&lock);

	struct value *left = table_get(&shared, place);

	if (!left && current->shorts) {
		table_put(&shared, place, left = value_map());
		has_shared = true;
	}
	MAP_EACH (entry, current->shorts)
		map_set_str(left, entry->key->string, value_bool(true));
	MAP_EACH (entry, left)
		add_short(entry->key->string);
	pthread_rwlock_unlock(&lock);
}

static atomic_bool *start_flag(const char *start)
{
	uint32_t head;
	uint16_t tail;

	_Static_assert(sizeof(head) + sizeof(tail) == SECRET_MIN_LENGTH, "one start is hashed");
	memcpy(&head, start, sizeof(head));
	memcpy(&tail, start + sizeof(head), sizeof(tail));
	return &may_start[(((uint64_t)tail << 32 | head) * 0x9E3779B97F4A7C15U) >>
	                  (64 - START_BITS)];
}

/* Adds a number to the list under `key`. Returns whether it is new there. */
static bool add_number(struct table *table, struct str key, size_t number)
{
	struct value *numbers = table_get(table, key);

	if (!numbers)
		table_put(table, key, numbers = value_list());
	LIST_EACH (listed, numbers)
		if ((size_t)listed->integer == number)
			return false;
	list_push(numbers, value_int((int64_t)number));
	return true;
}

static void add_known(struct str text, size_t margins)
{
	if (text.len < SECRET_MIN_LENGTH)
		return;
	pthread_rwlock_wrlock(&lock);
	if (add_number(&known, text, margins)) {
		add_number(&lengths_by_start, str_slice(text, 0, SECRET_MIN_LENGTH), text.len);
		*start_flag(text.ptr) = true;
		++*(margins == UNMASKED ? &unmasked_count : &known_count);
	}
	pthread_rwlock_unlock(&lock);
}

static void add_form(struct str text)
{
	add_known(text, 0);
}

void secret_add_unmasked(struct str text)
{
	add_known(text, UNMASKED);
}

void secret_add_in_context(struct str text, struct span span)
{
	size_t before = 0, after = 0;

	while (before < MAX_CONTEXT && before < span.start &&
	       text.ptr[span.start - before - 1] != '\n')
		before++;
	while (after < MAX_CONTEXT && span.end + after < text.len &&
	       !char_in(text.ptr[span.end + after], "\r\n"))
		after++;
	add_known(str_slice(text, span.start - before, span.end + after),
	          (before * (MAX_CONTEXT + 1)) + after);
}

/* Adds what stands between the quotes that `form` holds, and empties it. */
static void add_quoted_form(struct buf *form, struct str text)
{
	if (form->len > text.len + 2)
		add_form(str_slice(buf_str(form), 1, form->len - 1));
	buf_wipe(form);
}

static void add_with_spellings(struct str text)
{
	if (text.len < SECRET_MIN_LENGTH)
		return;

	const struct value string = { .type = V_STRING, .string = text };
	struct buf form = { 0 };

	add_form(text);
	json_write(&form, &string, NULL);
	add_quoted_form(&form, text);
	json_write(&form, &string, &(struct json_style){ .keep_unicode = true });
	add_quoted_form(&form, text);
	value_add_repr(&form, &string);
	add_quoted_form(&form, text);
	words_quote(&form, text);
	add_quoted_form(&form, text);
}

void secret_add(struct str text)
{
	struct str line;

	if (str_contains(text, "\n"))
		add_with_spellings(str_trim(text));
	while (str_next_line(&text, &line))
		add_with_spellings(str_trim(line));
}

void secret_add_value(const struct value *value)
{
	secret_add(value_str(value));
	LIST_EACH (item, value)
		secret_add_value(item);
	MAP_EACH (entry, value)
		secret_add_value(entry->value);
}

bool secret_is_word_at(struct str text, size_t at)
{
	return at < text.len && (isalnum((unsigned char)text.ptr[at]) || text.ptr[at] & 0x80);
}

bool secret_next_word(struct str *rest, struct str *word)
{
	size_t start = 0, end;

	while (start < rest->len && !secret_is_word_at(*rest, start))
		start++;
	for (end = start; secret_is_word_at(*rest, end);)
		end++;
	*word = str_slice(*rest, start, end);
	*rest = str_from(*rest, end);
	return word->len > 0;
}

static bool has_word(struct str text)
{
	struct str word;

	return secret_next_word(&text, &word);
}

void secret_follow(struct str text)
{
	bool has_lines = str_contains(str_trim(text), "\n");

	secret_add(text);
	if (!current)
		return;
	current->has_secrets = true;
	for (struct str line; str_next_line(&text, &line);) {
		line = str_trim(line);
		/* Among other lines, a brace or a rule is only layout. */
		if (!line.len || line.len >= SECRET_MIN_LENGTH || (has_lines && !has_word(line)))
			continue;
		add_short(line);
	}
}

void secret_follow_file(struct str content)
{
	if (content.len <= MAX_SECRET_FILE_SIZE && str_find(content, STR("\0")) == STR_NOT_FOUND)
		secret_follow(content);
	else
		add_form(str_trim(content));
}

void secret_add_encoded_file(struct str content, struct str base64)
{
	struct spans spans = secret_find(content, secret_shorts());

	free(spans.items);
	if (spans.len == 0)
		return;
	secret_follow(base64);
	secret_share(base64);
	pthread_rwlock_wrlock(&lock);
	table_put(&encoded_files, base64, &encoded_files);
	pthread_rwlock_unlock(&lock);
}

bool secret_notice_encoded_file(struct str base64)
{
	pthread_rwlock_rdlock(&lock);

	bool is_known = table_get(&encoded_files, base64);

	pthread_rwlock_unlock(&lock);
	if (is_known)
		secret_share(base64);
	return is_known;
}

bool secret_has_any(void)
{
	return known_count > 0;
}

size_t secret_count(void)
{
	return known_count;
}

size_t secret_count_with_unmasked(void)
{
	return known_count + unmasked_count;
}

bool secret_is_password_variable(struct str name)
{
	return str_has_prefix(name, "ansible_") && str_contains(name, "pass");
}

static bool is_digit_at(struct str text, size_t at)
{
	return at < text.len && isdigit((unsigned char)text.ptr[at]);
}

/* A short secret does not count within a longer word, nor a number within a longer number. */
static bool stands_alone(struct str text, struct span span)
{
	bool (*joins)(struct str, size_t) = secret_is_word_at;

	if (span.end - span.start >= SECRET_MIN_LENGTH) {
		for (size_t at = span.start; at < span.end; at++)
			if (!is_digit_at(text, at))
				return true;
		joins = is_digit_at;
	}
	return !(span.start > 0 && joins(text, span.start - 1) && joins(text, span.start)) &&
	       !(joins(text, span.end - 1) && joins(text, span.end));
}

static void add_span(struct spans *spans, struct str text, struct span span)
{
	if (!stands_alone(text, span))
		return;
	if (spans->len == spans->cap) {
		spans->cap = spans->cap ? spans->cap * 2 : 8;
		spans->items = xreallocarray(spans->items, spans->cap, sizeof(*spans->items));
	}
	spans->items[spans->len++] = span;
}

static void find_long_at(struct spans *spans, struct str text, size_t at, bool with_unmasked)
{
	pthread_rwlock_rdlock(&lock);

	const struct value *lengths =
		table_get(&lengths_by_start, str_slice(text, at, at + SECRET_MIN_LENGTH));

	LIST_EACH (length, lengths) {
		size_t end = at + (size_t)length->integer;
		const struct value *margins =
			end <= text.len ? table_get(&known, str_slice(text, at, end)) : NULL;

		LIST_EACH (margin, margins) {
			size_t both = (size_t)margin->integer;

			if (both != UNMASKED)
				add_span(spans, text,
				         (struct span){ at + (both / (MAX_CONTEXT + 1)),
				                        end - (both % (MAX_CONTEXT + 1)) });
			else if (with_unmasked)
				add_span(spans, text, (struct span){ at, end });
		}
	}
	pthread_rwlock_unlock(&lock);
}

static void find_long(struct spans *spans, struct str text, bool with_unmasked)
{
	for (size_t at = 0; at + SECRET_MIN_LENGTH <= text.len; at++)
		if (atomic_load_explicit(start_flag(text.ptr + at), memory_order_relaxed))
			find_long_at(spans, text, at, with_unmasked);
}

bool secret_is_in_with_unmasked(struct str text)
{
	struct spans spans = { 0 };

	if (secret_count_with_unmasked())
		find_long(&spans, text, true);
	free(spans.items);
	return spans.len > 0;
}

static void find_shorts(struct spans *spans, struct str text, const struct value *shorts)
{
	for (size_t at = 0; at < text.len; at++) {
		if (at > 0 && secret_is_word_at(text, at - 1) && secret_is_word_at(text, at))
			continue;
		for (size_t end = at + 1; end <= text.len && end - at < SECRET_MIN_LENGTH; end++)
			if (!(secret_is_word_at(text, end - 1) && secret_is_word_at(text, end)) &&
			    map_get_str(shorts, str_slice(text, at, end)))
				add_span(spans, text, (struct span){ at, end });
	}
}

static int compare_starts(const void *a, const void *b)
{
	size_t first = ((const struct span *)a)->start, second = ((const struct span *)b)->start;

	return (first > second) - (first < second);
}

struct spans secret_find(struct str text, const struct value *shorts)
{
	struct spans spans = { 0 };
	size_t last = 0;

	if (secret_has_any())
		find_long(&spans, text, false);
	if (shorts)
		find_shorts(&spans, text, shorts);
	if (spans.len == 0)
		return spans;
	qsort(spans.items, spans.len, sizeof(*spans.items), compare_starts);
	for (size_t i = 1; i < spans.len; i++) {
		if (spans.items[i].start >= spans.items[last].end)
			spans.items[++last] = spans.items[i];
		else if (spans.items[i].end > spans.items[last].end)
			spans.items[last].end = spans.items[i].end;
	}
	spans.len = last + 1;
	return spans;
}

void secret_mask_with(struct buf *out, struct str text, const struct value *shorts)
{
	struct spans spans = secret_find(text, shorts);
	size_t done = 0;

	for (size_t i = 0; i < spans.len; done = spans.items[i++].end) {
		buf_add(out, str_slice(text, done, spans.items[i].start));
		buf_add_c(out, SECRET_MASK);
	}
	buf_add(out, str_from(text, done));
	free(spans.items);
}

void secret_mask(struct buf *out, struct str text)
{
	secret_mask_with(out, text, NULL);
}

bool secret_may_be_in_setting(struct str text)
{
	struct arena arena = { 0 };
	struct str lower = str_c(arena_dup_lower(&arena, text));
	bool may_be = (str_contains(text, "://") && str_contains(text, "@")) ||
	              str_contains(lower, "sshpass") || str_contains(lower, "proxycommand") ||
	              str_contains(lower, "setenv");

	arena_free(&arena);
	return may_be;
}
