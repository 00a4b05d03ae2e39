#include "record/journal.h"

#include "base/caller.h"
#include "base/path.h"
#include "base/secret.h"
#include "record/store.h"
#include "record/values.h"

#include <pthread.h>

#define BUFFER_SIZE ((size_t)4 << 20)
#define VALUE_ROOM ((size_t)2 << 20)
/* Past the first, a value has only the second. */
#define JOURNAL_ROOM ((size_t)128 << 20)
#define SMALL_VALUE_ROOM ((size_t)1 << 10)
#define MAX_WAITING 8
/* A run may read its journal again for new secrets: so many bytes, and twice what it wrote. */
#define REREAD_ROOM ((size_t)1 << 20)

/* The latest entries are not encoded yet, since a run that succeeds has no use for its values. */
struct waiting {
	struct entry entry; /* without texts */
	struct value *values;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	struct waiting waiting[MAX_WAITING];
	size_t waiting_count;
	struct buf unwritten, data;
	struct buf lasting; /* the unwritten entries that the store would keep after a success */
	size_t written, reread;
	bool has_titles, has_values;
	size_t secret_count; /* the entries are free of so many */
} journal;

static void ask(enum store_request request, struct str data, struct buf *answer)
{
	caller->ask_record((char)request, data, answer);
}

static bool is_on_bastion(void)
{
	return caller->hops->len > 0;
}

static void add_masked(struct buf *out, struct entry entry)
{
	struct buf title = { 0 };

	if (entry.title.len && secret_has_any()) {
		secret_mask(&title, entry.title);
		entry.title = buf_str(&title);
	}
	entry_add(out, &entry);
	buf_free(&title);
}

/* A result becomes a secret when a later task passes it as a password. */
static void withhold_new_secrets(void)
{
	struct buf old = { 0 }, new = { 0 }, data = { 0 };
	struct value *withheld = values_withheld();

	journal.secret_count = secret_count_with_unmasked();
	ask(STORE_READ, STR(""), &old);
	journal.reread += old.len;

	struct str rest = buf_str(&old);

	for (struct entry entry; entry_take(&rest, &entry); buf_truncate(&data, 0)) {
		if (entry_is_debt(&entry)) {
			add_masked(&new, entry);
			continue;
		}
		for (struct value *value; (value = values_take(&entry.data, withheld));) {
			values_add(&data, value, VALUES_NO_LIMIT);
			value_release(value);
		}
		entry.data = buf_str(&data);
		add_masked(&new, entry);
	}
	if (!str_eq(buf_str(&old), buf_str(&new)))
		ask(STORE_REPLACE, buf_str(&new), NULL);
	value_release(withheld);
	buf_wipe(&old);
	buf_free(&new);
	buf_free(&data);
}

/* Releases the values. */
static void encode(struct entry entry, struct value *values)
{
	struct buf *data = &journal.data;

	buf_truncate(data, 0);
	for (size_t i = 0; i < list_len(values); i++)
		values_add(data, list_at(values, i),
		           data->len + (journal.written + data->len < JOURNAL_ROOM
		                                ? VALUE_ROOM
		                                : SMALL_VALUE_ROOM));
	if (values)
		entry.data = buf_str(data);
	add_masked(&journal.unwritten, entry);
	value_release(values);
}

static void encode_waiting(void)
{
	for (size_t i = 0; i < journal.waiting_count; i++)
		encode(journal.waiting[i].entry, journal.waiting[i].values);
	journal.waiting_count = 0;
}

static void write_entries(void)
{
	encode_waiting();
	if (journal.unwritten.len == 0)
		return;
	ask(STORE_APPEND, buf_str(&journal.unwritten), NULL);
	journal.written += journal.unwritten.len;
	buf_truncate(&journal.unwritten, 0);
	buf_truncate(&journal.lasting, 0);
}

static void flush(void)
{
	write_entries();
	if (journal.has_values && journal.secret_count != secret_count_with_unmasked() &&
	    !is_on_bastion() && journal.reread < REREAD_ROOM + (2 * journal.written))
		withhold_new_secrets();
}

void journal_add_values(const struct entry *entry, struct value *values)
{
	bool is_history = entry_is_history(entry), lasts = is_history || entry_is_debt(entry);

	pthread_mutex_lock(&lock);
	if (!journal.has_titles && !journal.has_values)
		journal.secret_count = secret_count_with_unmasked();
	journal.has_titles |= is_history;
	journal.has_values |= values != NULL;
	if (lasts || journal.waiting_count == MAX_WAITING)
		encode_waiting();
	if (lasts) {
		add_masked(&journal.lasting, *entry);
		encode(*entry, values);
	} else {
		journal.waiting[journal.waiting_count++] = (struct waiting){ *entry, values };
	}
	if (journal.unwritten.len >= BUFFER_SIZE)
		flush();
	pthread_mutex_unlock(&lock);
}

void journal_add(const struct entry *entry)
{
	journal_add_values(entry, NULL);
}

void journal_flush(void)
{
	pthread_mutex_lock(&lock);
	flush();
	pthread_mutex_unlock(&lock);
}

void journal_commit(void)
{
	struct buf answer = { 0 };

	journal_flush();
	if (is_on_bastion())
		ask(STORE_APPEND, STR(""), &answer);
	buf_free(&answer);
}

void journal_read(struct buf *out)
{
	pthread_mutex_lock(&lock);
	ask(STORE_READ, STR(""), out);
	journal.written = out->len;
	journal.has_values = true;
	pthread_mutex_unlock(&lock);
}

struct str journal_owed(struct arena *arena, const char *playbook, struct str *entries)
{
	struct buf *answer = arena_buf(arena);
	struct str name = str_c(path_on_caller(playbook));

	*entries = STR("");
	pthread_mutex_lock(&lock);
	ask(STORE_OWED, name, answer);
	pthread_mutex_unlock(&lock);
	if (answer->len)
		str_split(buf_str(answer), '\0', &name, entries);
	return name;
}

void journal_end(bool has_succeeded)
{
	pthread_mutex_lock(&lock);
	if (!has_succeeded)
		write_entries();
	else if (journal.lasting.len)
		ask(STORE_APPEND, buf_str(&journal.lasting), NULL);
	buf_free(&journal.unwritten);
	buf_free(&journal.lasting);
	buf_free(&journal.data);
	while (journal.waiting_count)
		value_release(journal.waiting[--journal.waiting_count].values);
	if (journal.secret_count != secret_count_with_unmasked() &&
	    (journal.has_titles || (journal.has_values && !has_succeeded)))
		withhold_new_secrets();
	pthread_mutex_unlock(&lock);
}
