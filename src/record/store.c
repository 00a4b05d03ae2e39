#include "record/store.h"

#include "base/file.h"
#include "base/path.h"
#include "base/warning.h"
#include "record/entry.h"
#include "record/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define QUERY(...) database_query(&database, __VA_ARGS__)

static struct database database;
static struct {
	int64_t id;
	int journal; /* or -1 */
	size_t size;
	int locks; /* a file in which each run that is going on locks the byte of its number */
	bool has_warned;
} run = { .journal = -1, .locks = -1 };

static void warn_of_failure(void)
{
	struct error warning = database.error;

	if (!database.has_failed || run.has_warned)
		return;
	run.has_warned = true;
	error_prefix(&warning, "the run record cannot be used, so handlers may be lost");
	error_hint(&warning, "set PROV_STATE_DIR to another directory, or to /dev/null for none");
	warn_error(&warning);
}

static void close_file(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* It also undoes an open transaction, which would hold up every other prov. */
static void close_all(void)
{
	close_file(&run.journal);
	database_close(&database);
	close_file(&run.locks);
}

static bool is_going_on(int64_t id)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = id, .l_len = 1 };

	return fcntl(run.locks, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static bool open_journal(int flags)
{
	const char *path = database_journal(&database, run.id);
	struct flock lock = { .l_type = F_WRLCK, .l_start = run.id, .l_len = 1 };

	close_file(&run.journal);
	if (!database.has_failed && fcntl(run.locks, F_OFD_SETLK, &lock) == 0)
		run.journal = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
	return run.journal >= 0;
}

static void read_journal(int64_t id, struct buf *out)
{
	struct error ignored;

	file_read(database_journal(&database, id), out, &ignored);
}

static void add_killed_runs(void)
{
	const struct value *rows = QUERY("SELECT id FROM runs WHERE status IS NULL", "");

	LIST_EACH (row, rows) {
		int64_t id = row_number(row, "id");
		struct buf journal = { 0 }, unused = { 0 };

		if (is_going_on(id))
			continue;
		read_journal(id, &journal);
		tables_add_run(&database, id, buf_str(&journal), STORE_KILLED, &unused);
		buf_free(&journal);
		buf_free(&unused);
	}
}

/* It leaves a transaction open. */
static bool open_store(bool creates)
{
	if (!database_open(&database, creates))
		return false;

	const char *path = path_join(&database.arena, database.directory, "locks");

	if ((run.locks = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) < 0)
		return database_fail(&database, path);
	QUERY("BEGIN IMMEDIATE", "");
	add_killed_runs();
	return !database.has_failed;
}

/* A journal with a gap would have a resume repeat commands, so only its debts are kept. */
static void give_up_journal(void)
{
	struct buf journal = { 0 }, unused = { 0 };
	int reason = errno;

	read_journal(run.id, &journal);
	close_file(&run.journal);
	unlink(database_journal(&database, run.id));
	QUERY("BEGIN IMMEDIATE", "");
	tables_add_run(&database, run.id, buf_str(&journal), STORE_KILLED, &unused);
	QUERY("COMMIT", "");
	errno = reason;
	database_fail(&database, database_journal(&database, run.id));
	warn_of_failure();
	close_all();
	buf_free(&journal);
	buf_free(&unused);
}

static void append(struct str entries)
{
	if (run.journal < 0 || entries.len == 0)
		return;
	errno = EFBIG;
	run.size += entries.len;
	if (run.size > FILE_MAX_SIZE || !file_write_fd(run.journal, entries))
		give_up_journal();
}

/* The mark comes first: without it, the debts of the attempt before would be added twice. */
static void begin_attempt(void)
{
	struct buf begin = { 0 };

	entry_add(&begin, &(struct entry){ ENTRY_BEGIN });
	if (run.journal < 0 || !file_write_fd(run.journal, buf_str(&begin)))
		database_fail(&database, database_journal(&database, run.id));
	QUERY("COMMIT", "");
	buf_free(&begin);
}

static void close_if_failed(void)
{
	warn_of_failure();
	if (database.has_failed)
		close_all();
}

void store_begin_run(uint64_t command, const char *playbooks)
{
	if (open_store(true)) {
		QUERY("INSERT INTO runs (command, playbooks, started) VALUES (?, ?, ?)", "isi",
		      (int64_t)command, str_c(playbooks), (int64_t)time(NULL));
		run.id = database_last_id(&database);
		open_journal(O_CREAT | O_TRUNC);
		begin_attempt();
	}
	close_if_failed();
}

/* Cuts off an entry that a kill has left half written. It must keep `least` bytes. */
static bool reopen_journal(size_t least)
{
	struct buf journal = { 0 };
	struct entry entry;

	read_journal(run.id, &journal);

	struct str rest = buf_str(&journal);
	bool ok = entry_take(&rest, &entry) && entry.kind == ENTRY_BEGIN;

	while (entry_take(&rest, &entry))
		continue;
	run.size = journal.len - rest.len;
	buf_free(&journal);
	return ok && run.size >= least && open_journal(0) &&
	       ftruncate(run.journal, (off_t)run.size) == 0 && lseek(run.journal, 0, SEEK_END) >= 0;
}

static bool take_over(const struct value *latest, struct error *error)
{
	run.id = row_number(latest, "id");
	if (!latest) {
		error_set(error, "no run of this command is recorded");
		return error_hint(error,
		                  "give the playbooks, -i, --limit, --slice, --start-at-task "
		                  "and tags of the run that stopped");
	}
	if (is_going_on(run.id))
		return error_set(error, "run %lld is still going on", (long long)run.id);
	if (!reopen_journal(row_number(latest, "status") == STORE_KILLED
	                            ? 0
	                            : (size_t)row_number(latest, "size"))) {
		error_set(error, "run %lld was not recorded to its end", (long long)run.id);
		return error_hint(error, "play without --resume");
	}
	QUERY("UPDATE runs SET status = NULL, ended = NULL WHERE id = ?", "i", run.id);
	begin_attempt();
	return true;
}

bool store_resume_run(uint64_t command, bool *is_finished, struct error *error)
{
	open_store(false);

	const struct value *latest = list_at(QUERY("SELECT id, status, size FROM runs WHERE "
	                                           "command = ? ORDER BY id DESC LIMIT 1",
	                                           "i", (int64_t)command),
	                                     0);

	*is_finished = value_is(map_get(latest, "status"), V_INT) && !row_number(latest, "status");

	bool ok = (*is_finished || take_over(latest, error)) && !database.has_failed;

	if (database.has_failed)
		*error = database.error;
	if (!ok || *is_finished)
		close_all();
	return ok || error_prefix(error, "cannot resume");
}

void store_open_to_read(void)
{
	open_store(false);
	QUERY("COMMIT", "");
	close_if_failed();
}

enum record_state store_state(void)
{
	if (!database.connection)
		return RECORD_OFF;
	return list_len(QUERY("SELECT 1 FROM owed LIMIT 1", "")) ? RECORD_HAS_DEBTS : RECORD_ON;
}

const char *store_directory(void)
{
	return database.connection ? database.directory : NULL;
}

/* Facts and results are kept only while they can serve a resume. */
static void keep_only(struct str history)
{
	const char *path = database_journal(&database, run.id);

	if (!history.len || lseek(run.journal, 0, SEEK_SET) != 0 ||
	    !file_write_fd(run.journal, history) || ftruncate(run.journal, (off_t)history.len) != 0)
		unlink(path);
}

bool store_close(int status)
{
	struct buf journal = { 0 }, history = { 0 };
	bool is_recorded = run.journal >= 0;

	if (is_recorded) {
		read_journal(run.id, &journal);
		/* What a failure leaves owed is worth a wait for the disk. */
		if (status != 0)
			QUERY("PRAGMA synchronous = NORMAL", "");
		QUERY("BEGIN IMMEDIATE", "");
		tables_add_run(&database, run.id, buf_str(&journal), status, &history);
		tables_remove_old(&database, run.id);
		QUERY("COMMIT", "");
		if (status == 0 && !database.has_failed)
			keep_only(buf_str(&history));
	}
	warn_of_failure();
	close_all();
	buf_free(&journal);
	buf_free(&history);
	return is_recorded && status != 0;
}

static void add_owed(struct str playbook, struct buf *answer)
{
	const char *given = arena_dup(&database.arena, playbook);
	const char *real = arena_own(&database.arena, realpath(given, NULL));
	struct str path = str_c(real ? real : given);
	const struct value *rows =
		QUERY("SELECT * FROM owed WHERE playbook = ? ORDER BY since DESC", "s", path);

	buf_add(answer, path);
	buf_add_char(answer, '\0');
	LIST_EACH (row, rows)
		entry_add(answer, &(struct entry){
					  ENTRY_OWE,
					  .position = (uint32_t)row_number(row, "flush"),
					  .host = (uint64_t)row_number(row, "host"),
					  .task = (uint64_t)row_number(row, "play"),
					  .time = (uint64_t)row_number(row, "since"),
					  .name = (uint64_t)row_number(row, "handler"),
					  .title = value_str(map_get(row, "handler_name")),
					  .place = path,
					  .data = value_str(map_get(row, "registered")),
				  });
	warn_of_failure();
}

static void replace_journal(struct str entries)
{
	struct error ignored;

	run.size = entries.len;
	if (!file_replace(database_journal(&database, run.id), entries, 0600, &ignored) ||
	    !open_journal(0) || lseek(run.journal, 0, SEEK_END) < 0)
		give_up_journal();
}

void store_serve(char request, struct str data, struct buf *answer)
{
	if (request == STORE_APPEND)
		append(data);
	else if (request == STORE_READ && answer && run.journal >= 0)
		read_journal(run.id, answer);
	else if (request == STORE_OWED && answer)
		add_owed(data, answer);
	else if (request == STORE_REPLACE && run.journal >= 0)
		replace_journal(data);
}

static void add_details(struct value *row)
{
	struct buf *journal = arena_buf(&database.arena);

	read_journal(row_number(row, "id"), journal);
	map_set(row, "journal", value_string(buf_str(journal)));
	map_set(row, "owed",
	        value_retain(QUERY("SELECT DISTINCT host_name, handler_name AS handler FROM owed "
	                           "WHERE run = ? "
	                           "ORDER BY since",
	                           "i", row_number(row, "id"))));
}

struct value *store_history(int64_t id, struct error *error)
{
	open_store(false);

	struct value *runs = value_retain(
		QUERY("SELECT id, playbooks, started, ended, status, changed FROM runs WHERE ?1 IN "
	              "(0, id) OR (?1 < 0 AND id = (SELECT max(id) FROM runs)) ORDER BY id",
	              "i", id));

	if (id && list_len(runs))
		add_details(list_at(runs, 0));
	QUERY("COMMIT", "");
	if (database.has_failed) {
		*error = database.error;
		value_release(runs);
		runs = NULL;
	}
	close_all();
	return runs;
}
