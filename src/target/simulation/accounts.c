/* Planned users and groups, as the lines that passwd and group will have. */
#include "target/simulation/host.h"

#include <inttypes.h>

/* Above what useradd and directory services give out. */
#define FIRST_NEW_ID INT64_C(4200000000)
enum { FIELD_ID = 2, FIELD_HOME = 5 };

static const char *subject_of(enum account_database database)
{
	return database == ACCOUNTS_GROUP ? "group" : "passwd";
}

static const struct value *lines_of(const struct simulation *simulation,
                                    enum account_database database)
{
	return simulation_notes(simulation, subject_of(database));
}

static struct str field_of(struct str line, unsigned index)
{
	struct str field = STR("");

	for (unsigned i = 0; i <= index; i++)
		if (!str_next_field(&line, ':', &field))
			return STR("");
	return field;
}

static int64_t id_of(const struct value *line)
{
	int64_t id;

	return str_to_int(field_of(line->string, FIELD_ID), 10, &id) ? id : NO_ID;
}

void simulation_add_account(struct simulation *simulation, enum account_database database,
                            const char *name, const char *line)
{
	simulation->is_followed = true;
	simulation_note(simulation, subject_of(database), str_c(name), value_cstring(line));
}

int64_t simulation_new_id(struct simulation *simulation)
{
	return FIRST_NEW_ID + (int64_t)simulation->host->serial++;
}

bool simulation_id_is_new(int64_t id)
{
	return id >= FIRST_NEW_ID;
}

const char *simulation_account_name(const struct simulation *simulation,
                                    enum account_database database, int64_t id)
{
	MAP_EACH (entry, lines_of(simulation, database))
		if (id_of(entry->value) == id)
			return arena_dup(simulation->arena, entry->key->string);
	return NULL;
}

static const struct value *line_named(const struct simulation *simulation,
                                      enum account_database database, const char *name)
{
	return name ? map_get(lines_of(simulation, database), name) : NULL;
}

static struct str amended_listing(const struct simulation *simulation,
                                  enum account_database database, struct str rest)
{
	const struct value *planned = lines_of(simulation, database);
	struct buf *out = arena_buf(simulation->arena);
	struct str line;

	while (str_next_line(&rest, &line))
		if (!map_get_str(planned, field_of(line, 0)))
			buf_printf(out, "%.*s\n", STR_FMT(line));
	MAP_EACH (entry, planned)
		if (entry->value->string.len)
			buf_printf(out, "%s\n", value_c(entry->value));
	return buf_str(out);
}

static void amend_entry(struct simulation *simulation, struct question *question)
{
	enum account_database database = question->search.database;
	const char *name = question->name;
	const struct value *line;
	int64_t id;

	if (question->search.or_id && str_to_int(str_c(name), 10, &id))
		name = simulation_account_name(simulation, database, id);
	if (!(line = line_named(simulation, database, name)))
		return;
	if (database == ACCOUNTS_SHADOW && line->string.len) {
		if (!question->reply.out.len)
			simulation_doubt(simulation, DOUBT_ALWAYS,
			                 "an earlier task makes the user %s", name);
		return;
	}
	question->reply.out = str_c(
		arena_printf(simulation->arena, "%s%s", value_c(line), *value_c(line) ? "\n" : ""));
	question->reply.status = line->string.len == 0;
}

static void amend_id(const struct simulation *simulation, enum account_database database,
                     const char *name, int64_t *id)
{
	const struct value *line = line_named(simulation, database, name);

	if (line)
		*id = id_of(line);
}

void accounts_amend(struct simulation *simulation, struct question *question)
{
	struct host_file *file = question->file;
	const struct value *user = line_named(simulation, ACCOUNTS_PASSWD, question->name);

	if (question->kind == QUESTION_INSPECT) {
		amend_id(simulation, ACCOUNTS_PASSWD, file->owner_name, &file->owner_id);
		amend_id(simulation, ACCOUNTS_GROUP, file->group_name, &file->group_id);
	} else if (question->kind == QUESTION_HOME && user) {
		question->reply.out =
			str_c(arena_dup(simulation->arena, field_of(user->string, FIELD_HOME)));
	} else if (question->kind == QUESTION_ACCOUNT && question->name) {
		amend_entry(simulation, question);
	} else if (question->kind == QUESTION_ACCOUNT &&
	           question->search.database != ACCOUNTS_SHADOW) {
		question->reply.out =
			amended_listing(simulation, question->search.database, question->reply.out);
	}
}
