#include "modules/accounts/crontab.h"

#include <string.h>

/* Ansible's, so that either tool finds the other's jobs. */
#define NAME_PREFIX "#Ansible: "

struct crontab crontab_parse(struct arena *arena, struct str text)
{
	/* cron ignores a last line that has no newline, so that is a change to make. */
	struct crontab table = { arena, arena_vec(arena),
		                 text.len > 0 && !str_has_suffix(text, "\n") };
	struct str line;

	while (str_next_line(&text, &line))
		vec_push(table.lines, arena_dup(arena, line));
	return table;
}

struct str crontab_text(const struct crontab *table)
{
	struct buf *text = arena_buf(table->arena);

	VEC_EACH (const char, line, table->lines)
		buf_printf(text, "%s\n", line);
	buf_truncate(text, str_trim_right(buf_str(text), "\n").len);
	if (text->len > 0)
		buf_add_char(text, '\n');
	return str_c(buf_c(text));
}

static const char *line_at(const struct crontab *table, size_t index)
{
	return index < table->lines->len ? table->lines->items[index] : "";
}

static void insert_line(struct crontab *table, size_t index, const char *line)
{
	struct vec *lines = table->lines;

	vec_push(lines, line);
	for (size_t i = lines->len - 1; i > index; i--)
		lines->items[i] = lines->items[i - 1];
	lines->items[index] = arena_dup(table->arena, str_c(line));
	table->changed = true;
}

/* Removes it for NULL. */
static void replace_line(struct crontab *table, size_t index, const char *line)
{
	if (line && strcmp(line_at(table, index), line) == 0)
		return;
	if (line)
		table->lines->items[index] = arena_dup(table->arena, str_c(line));
	else
		vec_remove_at(table->lines, index);
	table->changed = true;
}

static bool is_name(const char *line)
{
	return str_has_prefix(str_c(line), NAME_PREFIX);
}

/* Whether the name was there. One whose job was deleted by hand leaves its neighbour alone. */
static bool set_named_jobs(struct crontab *table, const char *comment, const char *line)
{
	bool found = false;

	for (size_t i = table->lines->len; i-- > 0;) {
		if (strcmp(line_at(table, i), comment) != 0)
			continue;
		found = true;
		if (i + 1 < table->lines->len && !is_name(line_at(table, i + 1)))
			replace_line(table, i + 1, line);
		else if (line)
			insert_line(table, i + 1, line);
		if (!line)
			replace_line(table, i, NULL);
	}
	return found;
}

void crontab_set_job(struct crontab *table, const char *name, const char *line)
{
	const char *comment = arena_printf(table->arena, NAME_PREFIX "%s", name);

	if (set_named_jobs(table, comment, line) || !line)
		return;
	/* The same job without a name is adopted. */
	for (size_t i = 0; i < table->lines->len; i++)
		if (strcmp(line_at(table, i), line) == 0 &&
		    (i == 0 || !is_name(line_at(table, i - 1)))) {
			insert_line(table, i, comment);
			return;
		}
	insert_line(table, table->lines->len, comment);
	insert_line(table, table->lines->len, line);
}

static bool sets_variable(const char *line, const char *name)
{
	struct str rest = str_c(line);

	return str_take_prefix(&rest, name) && str_has_prefix(rest, "=");
}

bool crontab_set_variable(struct crontab *table, const char *name, const char *line,
                          const char *neighbour, bool after)
{
	bool found = false;

	for (size_t i = table->lines->len; i-- > 0;)
		if (sets_variable(line_at(table, i), name)) {
			replace_line(table, i, line);
			found = true;
		}
	if (found || !line)
		return true;
	if (!neighbour) {
		insert_line(table, 0, line);
		return true;
	}
	for (size_t i = 0; i < table->lines->len; i++)
		if (sets_variable(line_at(table, i), neighbour)) {
			insert_line(table, i + after, line);
			return true;
		}
	return false;
}

struct value *crontab_job_names(const struct crontab *table)
{
	struct value *names = value_list();

	VEC_EACH (const char, line, table->lines)
		if (is_name(line))
			list_push(names, value_cstring(line + strlen(NAME_PREFIX)));
	return names;
}

struct value *crontab_variable_names(const struct crontab *table)
{
	struct value *names = value_list();

	VEC_EACH (const char, line, table->lines) {
		size_t length = strcspn(line, "= \t");

		if (length > 0 && line[length] == '=')
			list_push(names, value_string((struct str){ line, length }));
	}
	return names;
}
