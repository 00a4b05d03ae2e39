#include "record/tables.h"

#include "record/entry.h"

#include <time.h>
#include <unistd.h>

#define DAY ((int64_t)24 * 60 * 60)
#define RUN_AGE (30 * DAY)
#define OWED_AGE (90 * DAY)
#define MAX_RUNS ((int64_t)200)
#define MAX_SIZE ((int64_t)512 << 20) /* of all journals */

#define QUERY(...) database_query(database, __VA_ARGS__)

static void apply_debt(struct database *database, int64_t id, const struct entry *debt)
{
	if (debt->kind == ENTRY_OWE)
		QUERY("INSERT OR IGNORE INTO owed VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		      "siiiisisis", debt->place, (int64_t)debt->host, (int64_t)debt->time,
		      (int64_t)debt->task, (int64_t)debt->name, debt->title,
		      (int64_t)debt->position, debt->host_name, id, debt->data);
	else if (debt->kind == ENTRY_CLEAR)
		QUERY("DELETE FROM owed WHERE playbook = ? AND host = ? AND since = ?", "sii",
		      debt->place, (int64_t)debt->host, (int64_t)debt->time);
}

/* Most debts are cleared in the run that made them, and never reach the database. */
static void note_debt(struct arena *arena, struct vec *debts, struct table *by_key,
                      const struct entry *entry)
{
	const uint64_t numbers[] = { entry->host, entry->time };
	struct str key = { (const char *)numbers, sizeof(numbers) };
	struct entry *debt = table_get(by_key, key);

	if (debt && debt->kind == ENTRY_OWE && entry->kind == ENTRY_CLEAR) {
		debt->kind = 0;
		return;
	}
	*(debt = ARENA_NEW(arena, struct entry)) = *entry;
	table_put(by_key, key, debt);
	vec_push(debts, debt);
}

void tables_add_run(struct database *database, int64_t id, struct str journal, int status,
                    struct buf *history)
{
	struct arena arena = { 0 };
	struct vec *debts = arena_vec(&arena);
	struct table by_key = { 0 };
	int64_t changed = 0, size = (int64_t)journal.len;

	for (struct entry entry; entry_take(&journal, &entry);) {
		if (entry.kind == ENTRY_BEGIN) {
			/* What came before it is in the tables already. */
			debts->len = 0;
			table_free(&by_key, NULL);
		} else if (entry_is_debt(&entry)) {
			note_debt(&arena, debts, &by_key, &entry);
		} else if (entry_is_history(&entry)) {
			changed += entry.kind == ENTRY_TASK;
			entry.data.len = 0;
			entry_add(history, &entry);
		}
	}
	VEC_EACH (const struct entry, debt, debts)
		apply_debt(database, id, debt);
	QUERY("UPDATE runs SET status = ?1, ended = CASE WHEN ?1 >= 0 THEN ?2 END, changed = ?3, "
	      "size = ?4 WHERE id = ?5",
	      "iiiii", (int64_t)status, (int64_t)time(NULL), changed,
	      status == 0 ? (int64_t)history->len : size, id);
	table_free(&by_key, NULL);
	arena_free(&arena);
}

void tables_remove_old(struct database *database, int64_t kept)
{
	int64_t now = (int64_t)time(NULL);
	const struct value *totals = list_at(
		QUERY("SELECT count(*) AS runs, sum(size) AS size, min(started) AS first FROM runs",
	              ""),
		0);
	int64_t runs = row_number(totals, "runs"), size = row_number(totals, "size");
	bool is_old = row_number(totals, "first") < now - RUN_AGE;

	QUERY("DELETE FROM owed WHERE since < ?", "i", (now - OWED_AGE) * 1000000);
	for (; is_old || runs > MAX_RUNS || size > MAX_SIZE; runs--) {
		/* The latest stays, so that no number is given twice. */
		const struct value *oldest = list_at(
			QUERY("SELECT id, started, size FROM runs WHERE status NOT NULL AND id < ? "
		              "ORDER BY id LIMIT 1",
		              "i", kept),
			0);

		is_old = row_number(oldest, "started") < now - RUN_AGE;
		if (!oldest || (!is_old && runs <= MAX_RUNS && size <= MAX_SIZE))
			return;
		size -= row_number(oldest, "size");
		unlink(database_journal(database, row_number(oldest, "id")));
		QUERY("DELETE FROM runs WHERE id = ?", "i", row_number(oldest, "id"));
	}
}
