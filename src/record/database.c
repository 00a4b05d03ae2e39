#include "record/database.h"

#include "base/file.h"
#include "base/libraries.h"
#include "base/path.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A release that changes the tables or the journals' layout counts this up, and converts. */
#define VERSION 1
#define BUSY_MS 10000

/* Looking for its own symbols in all other libraries first would be half of the record's cost. */
#if defined(RTLD_DEEPBIND) && !defined(TEST_BUILD) /* sanitizers refuse it */
#define LOAD_FLAGS (RTLD_LAZY | RTLD_DEEPBIND)
#else
#define LOAD_FLAGS RTLD_LAZY
#endif

static const char *const schema[] = {
	/* `status` is null until the run's journal has been read into these tables. */
	"CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, command INT, playbooks TEXT, "
	"started INT, ended INT, status INT, changed INT, size INT)",
	"CREATE TABLE IF NOT EXISTS owed (playbook TEXT, host INT, since INT, play INT, "
	"handler INT, handler_name TEXT, flush INT, host_name TEXT, run INT, registered TEXT, "
	"PRIMARY KEY (playbook, host, since)) WITHOUT ROWID",
	"PRAGMA user_version = 1",
};

/* clang-format off */
#define FUNCTIONS(F) \
	F(open_v2) F(close) F(busy_timeout) F(errmsg) F(prepare_v2) F(bind_int64) F(bind_text) \
	F(step) F(finalize) F(column_count) F(column_name) F(column_type) F(column_int64) \
	F(column_text) F(last_insert_rowid)
/* clang-format on */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define MEMBER(name) __typeof__(sqlite3_##name) *name;

static struct {
	FUNCTIONS(MEMBER)
} lib;

static bool fail(struct database *database, const char *subject, const char *reason)
{
	if (!database->has_failed)
		error_format(&database->error, ERROR_GENERAL, NO_LOC, "%s: %s", subject, reason);
	database->has_failed = true;
	return false;
}

bool database_fail(struct database *database, const char *path)
{
	return fail(database, path, strerror(errno));
}

static const char *file_of(struct database *database)
{
	return path_join(&database->arena, database->directory, "record.db");
}

const char *database_journal(struct database *database, int64_t id)
{
	return arena_printf(&database->arena, "%s/%lld.journal", database->directory,
	                    (long long)id);
}

/* It is not linked, since most commands and every bastion do without it. */
static bool load(struct database *database)
{
	void *library = dlopen(LIBSQLITE_FILE, LOAD_FLAGS);
	bool is_loaded = library;

#define FIND(name)                                                                                 \
	is_loaded =                                                                                \
		is_loaded && (lib.name = (__typeof__(lib.name))dlsym(library, "sqlite3_" #name));
	FUNCTIONS(FIND)
	return is_loaded || fail(database, LIBSQLITE_FILE, "it cannot be loaded");
}

/* NULL if there is to be no record, or no place for one. */
static const char *find_directory(struct database *database)
{
	struct arena *arena = &database->arena;
	const char *given = getenv("PROV_STATE_DIR"), *state = getenv("XDG_STATE_HOME");

	if (given && *given)
		return strcmp(given, "/dev/null") == 0 ? NULL : path_absolute(arena, given);
	if (!state || *state != '/')
		state = path_expand_home(arena, "~/.local/state");
	if (*state == '/')
		return path_join(arena, state, "prov");
	fail(database, "HOME", "it does not name a home directory");
	return NULL;
}

/* Under `sudo -E`, root would leave directories of its own in the user's home. */
static bool lies_in_anothers_home(struct database *database)
{
	const char *home = path_absolute(&database->arena, "~");
	struct stat status;

	return geteuid() == 0 && path_is_within(database->directory, home) &&
	       stat(home, &status) == 0 && status.st_uid != 0;
}

static bool make_directory(struct database *database)
{
	if (lies_in_anothers_home(database))
		return fail(database, database->directory, "it lies in another user's home");
	database->has_failed = !file_make_directories(database->directory, 0700, &database->error);
	return !database->has_failed;
}

/* Whoever can write there chooses what a resumed run takes for facts. */
static bool check_directory(struct database *database, bool creates)
{
	const char *path = database->directory;
	struct stat status;

	if (stat(path, &status) != 0 &&
	    (!creates || !make_directory(database) ||
	     (stat(path, &status) != 0 && !database_fail(database, path))))
		return false;
	if (status.st_uid != geteuid())
		return fail(database, path, "it belongs to another user");
	return !(status.st_mode & 022) || fail(database, path, "others can write to it");
}

static bool check_version(struct database *database)
{
	int64_t version = row_number(
		list_at(database_query(database, "PRAGMA user_version", ""), 0), "user_version");

	if (version > VERSION)
		return fail(database, file_of(database), "a later release of prov has written it");
	/* Waiting for the disk would cost more than a short run does. */
	database_query(database, "PRAGMA synchronous = OFF", "");
	if (version == VERSION)
		return !database->has_failed;
	database_query(database, "BEGIN IMMEDIATE", "");
	for (size_t i = 0; i < COUNT_OF(schema); i++)
		database_query(database, schema[i], "");
	database_query(database, "COMMIT", "");
	return !database->has_failed;
}

bool database_open(struct database *database, bool creates)
{
	database->directory = find_directory(database);
	if (!database->directory || !check_directory(database, creates))
		return false;

	const char *path = file_of(database);
	/* SQLite would make it readable for all. */
	int fd = open(path, O_RDWR | O_CLOEXEC | (creates ? O_CREAT : 0), 0600);

	if (fd < 0)
		return (creates || errno != ENOENT) && database_fail(database, path);
	close(fd);
	if (!load(database))
		return false;
	if (lib.open_v2(path, &database->connection, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
		return fail(database, path, lib.errmsg(database->connection));
	lib.busy_timeout(database->connection, BUSY_MS);
	return check_version(database);
}

void database_close(struct database *database)
{
	if (database->connection)
		lib.close(database->connection);
	arena_free(&database->arena);
	*database = (struct database){ 0 };
}

static struct value *read_row(sqlite3_stmt *statement)
{
	struct value *row = value_map();

	for (int i = 0; i < lib.column_count(statement); i++)
		map_set(row, lib.column_name(statement, i),
		        lib.column_type(statement, i) == SQLITE_INTEGER
		                ? value_int(lib.column_int64(statement, i))
		                : value_cstring((const char *)lib.column_text(statement, i)));
	return row;
}

static void bind_text(sqlite3_stmt *statement, int index, struct str text)
{
	lib.bind_text(statement, index, text.ptr ? text.ptr : "", (int)text.len, SQLITE_STATIC);
}

const struct value *database_query(struct database *database, const char *sql, const char *types,
                                   ...)
{
	struct value *rows = value_in(&database->arena, value_list());
	sqlite3_stmt *statement = NULL;
	va_list arguments;

	if (database->has_failed || !database->connection)
		return rows;

	int status = lib.prepare_v2(database->connection, sql, -1, &statement, NULL);

	va_start(arguments, types);
	for (int i = 0; statement && types[i]; i++) {
		if (types[i] == 'i')
			lib.bind_int64(statement, i + 1, va_arg(arguments, int64_t));
		else
			bind_text(statement, i + 1, va_arg(arguments, struct str));
	}
	va_end(arguments);
	while (statement && (status = lib.step(statement)) == SQLITE_ROW)
		list_push(rows, read_row(statement));
	if (status != SQLITE_DONE)
		fail(database, file_of(database),
		     status == SQLITE_CORRUPT || status == SQLITE_NOTADB
		             ? "it is damaged; delete it and the journals beside it"
		             : lib.errmsg(database->connection));
	lib.finalize(statement);
	return rows;
}

int64_t database_last_id(const struct database *database)
{
	return lib.last_insert_rowid(database->connection);
}

int64_t row_number(const struct value *row, const char *column)
{
	const struct value *value = map_get(row, column);

	return value_is(value, V_INT) ? value->integer : 0;
}
