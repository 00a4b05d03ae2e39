#include "base/secret.h"

#include "base/convert.h"
#include "base/json.h"
#include "base/table.h"
#include "base/words.h"

#include <pthread.h>

#define MAX_SECRET_FILE_SIZE ((size_t)1 << 20)

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct table known;
/* From a secret's first SECRET_MIN_LENGTH bytes to the lengths of those that start so. */
static struct table lengths_by_start;
static bool can_start[256];

static void add_form(struct str text)
{
	if (text.len < SECRET_MIN_LENGTH)
		return;

	struct str start = str_slice(text, 0, SECRET_MIN_LENGTH);

	pthread_rwlock_wrlock(&lock);

	struct value *lengths = table_get(&lengths_by_start, start);
	bool is_listed = false;

	if (!lengths)
		table_put(&lengths_by_start, start, lengths = value_list());
	LIST_EACH (length, lengths)
		is_listed = is_listed || (size_t)length->integer == text.len;
	if (!is_listed)
		list_push(lengths, value_int((int64_t)text.len));
	table_put(&known, text, &known);
	can_start[(unsigned char)text.ptr[0]] = true;
	pthread_rwlock_unlock(&lock);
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

void secret_add_file(struct str content)
{
	if (content.len <= MAX_SECRET_FILE_SIZE && str_find(content, STR("\0")) == STR_NOT_FOUND)
		secret_add(content);
}

void secret_add_value(const struct value *value)
{
	secret_add(value_str(value));
	LIST_EACH (item, value)
		secret_add_value(item);
	MAP_EACH (entry, value)
		secret_add_value(entry->value);
}

bool secret_is_password_variable(struct str name)
{
	return str_has_prefix(name, "ansible_") && str_contains(name, "pass");
}

/* The length of the longest secret at the start of `text`, or 0. */
static size_t secret_at_start(struct str text)
{
	size_t longest = 0;

	if (!can_start[(unsigned char)text.ptr[0]])
		return 0;

	const struct value *lengths =
		table_get(&lengths_by_start, str_slice(text, 0, SECRET_MIN_LENGTH));

	LIST_EACH (item, lengths) {
		size_t length = (size_t)item->integer;

		if (length > longest && length <= text.len &&
		    table_get(&known, str_slice(text, 0, length)))
			longest = length;
	}
	return longest;
}

void secret_mask(struct buf *out, struct str text)
{
	size_t done = 0; /* all before this is copied or masked */

	pthread_rwlock_rdlock(&lock);
	for (size_t at = 0; known.len && at + SECRET_MIN_LENGTH <= text.len; at++) {
		size_t length = secret_at_start((struct str){ text.ptr + at, text.len - at });

		/* Secrets that overlap share one mask. */
		if (length && at >= done) {
			buf_add(out, str_slice(text, done, at));
			buf_add_c(out, SECRET_MASK);
		}
		if (length && at + length > done)
			done = at + length;
	}
	pthread_rwlock_unlock(&lock);
	buf_add(out, str_from(text, done));
}
