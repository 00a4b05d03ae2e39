#include "modules/accounts/database.h"

#include "base/words.h"
#include "modules/files/edit.h"
#include "modules/files/text.h"

#include <string.h>

struct record record_parse(struct arena *arena, struct str line)
{
	struct record record;
	struct str field;

	line = text_without_line_end(line);
	record.exists = line.len > 0;
	for (size_t i = 0; i < RECORD_FIELDS; i++)
		record.field[i] = str_next_field(&line, ':', &field) ? arena_dup(arena, field) : "";
	return record;
}

int64_t record_number(const struct record *record, int field)
{
	int64_t number;

	return str_to_int(str_c(record->field[field]), 10, &number) ? number : -1;
}

/* getent takes a number for an id, so its answer is matched too. musl's lacks `--` and shadow. */
static const char *search_script(struct call *call, const char *database, const char *key,
                                 const char *pattern)
{
	return arena_printf(
		call->arena,
		"entry=\n"
		"if %s && prov_find getent; then entry=$(getent %s %s 2>/dev/null); fi\n"
		"if [ -z \"$entry\" ] && [ -r /etc/%s ]; then\n"
		"  while IFS= read -r entry; do\n"
		"    case $entry in %s) break; esac\n"
		"  done </etc/%s\n"
		"fi\n"
		"case $entry in %s) printf '%%s\\n' \"$entry\";; *) entry=; esac\n",
		arg_bool(call, "local") || key[0] == '-' ? "false" : "true", database,
		words_quoted(call->arena, key), database, pattern, database, pattern);
}

static const char *name_pattern(struct call *call, const char *name)
{
	/* Quoted even where it need not be: a bare `esac` would end the case. */
	return arena_printf(call->arena, "''%s:*", words_quoted(call->arena, name));
}

const char *lookup_script(struct call *call, const char *database, const char *name)
{
	return search_script(call, database, name, name_pattern(call, name));
}

const char *lookup_group_script(struct call *call, const char *name_or_gid)
{
	const char *pattern = name_pattern(call, name_or_gid);

	if (name_or_gid[0] && !name_or_gid[strspn(name_or_gid, "0123456789")])
		pattern = arena_printf(call->arena, "%s|*:*:%s:*", pattern, name_or_gid);
	return search_script(call, "group", name_or_gid, pattern);
}

const char *all_groups_script(const struct call *call)
{
	return arg_bool(call, "local")
	               ? "cat /etc/group"
	               : "if prov_find getent; then getent group; else cat /etc/group; fi";
}

const char *lookup_user_script(struct call *call, const char *name)
{
	return arena_printf(call->arena,
	                    "%shome=${entry%%:*}; home=${home##*:}; uid=${entry#*:*:}; "
	                    "uid=${uid%%%%:*}\n",
	                    lookup_script(call, "passwd", name));
}

bool lookup_now(struct call *call, const char *script, struct record *out)
{
	struct query query = { .script = script };

	if (!tool_ask(call, &query, 1))
		return false;
	*out = record_parse(call->arena, query.reply.out);
	return true;
}

enum toolset toolset_of(const struct call *call, const struct query *toolset_script)
{
	if (toolset_script->reply.status == 0)
		return TOOLS_BUSYBOX;
	return arg_bool(call, "local") ? TOOLS_LIBUSER : TOOLS_SHADOW;
}

struct record_change {
	const char *path, *name;
	const char *const *fields;
};

static struct str changed_line(struct arena *arena, struct str line, const char *const *fields)
{
	struct buf *out = arena_buf(arena);
	struct str field;

	for (size_t i = 0;; i++) {
		bool more = str_split(line, ':', &field, &line);

		buf_add(out, i < RECORD_FIELDS && fields[i] ? str_c(fields[i]) : field);
		if (!more)
			return buf_str(out);
		buf_add_char(out, ':');
	}
}

static bool edit_record(struct call *call, struct file_text *text, void *state)
{
	const struct record_change *change = state;
	const char *prefix = arena_printf(call->arena, "%s:", change->name);
	struct str rest = text->content, line;

	while (str_next_line(&rest, &line))
		if (str_has_prefix(line, prefix)) {
			text->content =
				text_splice(call->arena, text->content, line,
			                    changed_line(call->arena, line, change->fields));
			return true;
		}
	return call_fail(call, "%s has no line for %s", change->path, change->name);
}

bool record_edit(struct call *call, const char *database, const char *name,
                 const char *const *fields)
{
	struct record_change change = { arena_printf(call->arena, "/etc/%s", database), name,
		                        fields };
	struct put put = { .path = change.path };
	bool diff = call->diff, any = false, ok;

	for (size_t i = 0; i < RECORD_FIELDS; i++)
		any = any || fields[i];
	if (!any)
		return true;
	call->diff = false; /* these files hold password hashes */
	ok = edit_file(call, &put, edit_record, &change);
	call->diff = diff;
	return ok;
}
