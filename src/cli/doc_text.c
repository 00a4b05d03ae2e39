#include "cli/doc_text.h"

#include "base/utf8.h"
#include "base/yaml.h"

enum { WIDTH = 100, HELP_COLUMN = 26, COMMENT_COLUMN = 29 };

static const char *text_of(const struct value *map, const char *key)
{
	const char *text = value_c(map_get(map, key));
	return text ? text : "";
}

/* Goes on from `column`, starts each further line at `indent`, and ends the last. */
static void add_wrapped(struct buf *out, struct str text, int column, int indent)
{
	bool is_line_empty = true;
	for (struct str word; str_next_word(&text, &word); is_line_empty = false) {
		int length = (int)utf8_length(word);
		if (is_line_empty ? column > indent : column + 1 + length > WIDTH) {
			buf_add_char(out, '\n');
			column = 0;
		}
		int gap = column < indent ? indent - column : !is_line_empty;
		buf_printf(out, "%*s%.*s", gap, "", STR_FMT(word));
		column += gap + length;
	}
	buf_add_char(out, '\n');
}

static void add_row(struct buf *out, int indent, const char *name, struct str text)
{
	size_t from = out->len;
	buf_printf(out, "%*s%s", indent, "", name);
	int column = (int)(out->len - from);
	add_wrapped(out, text, column < HELP_COLUMN ? column : HELP_COLUMN + 1, HELP_COLUMN);
}

static void add_names(struct buf *out, const char *before, const struct value *names)
{
	LIST_EACH (name, names)
		buf_printf(out, "%s%s", name_index ? ", " : before, value_c(name));
}

static void add_params(struct buf *out, const struct value *params, int indent)
{
	LIST_EACH (param, params) {
		struct buf facts = { 0 };
		buf_add_c(&facts, text_of(param, "type"));
		if (value_truthy(map_get(param, "required")))
			buf_add_c(&facts, "; required");
		if (value_truthy(map_get(param, "secret")))
			buf_add_c(&facts, "; secret");
		add_names(&facts, "; one of ", map_get(param, "choices"));
		if (*text_of(param, "default"))
			buf_printf(&facts, "; default %s", text_of(param, "default"));
		if (*text_of(param, "fits"))
			buf_printf(&facts, "; a single %s", text_of(param, "fits"));
		add_names(&facts, "; cannot start with ", map_get(param, "never_first"));
		add_names(&facts, "; also named ", map_get(param, "aliases"));
		add_row(out, indent, text_of(param, "name"), buf_str(&facts));
		if (*text_of(param, "help"))
			add_wrapped(out, str_c(text_of(param, "help")), 0, HELP_COLUMN);
		add_params(out, map_get(param, "options"), indent + 2);
		buf_free(&facts);
	}
}

/* Returns the part, after a heading if there is anything in it. */
static const struct value *add_heading(struct buf *out, const char *heading,
                                       const struct value *entry, const char *key)
{
	if (value_truthy(map_get(entry, key)))
		buf_printf(out, "\n%s:\n", heading);
	return map_get(entry, key);
}

static void add_lines(struct buf *out, const struct value *lines)
{
	LIST_EACH (line, lines)
		add_wrapped(out, value_str(line), 0, 2);
}

static void add_full_name(struct buf *out, const struct value *entry)
{
	const char *collection = text_of(entry, "collection");
	buf_printf(out, "%s%s%s", collection, *collection ? "." : "", text_of(entry, "name"));
}

const char *doc_full_name(struct arena *arena, const struct value *entry)
{
	struct buf *name = arena_buf(arena);
	add_full_name(name, entry);
	return buf_c(name);
}

void doc_add_entry(struct buf *out, const struct value *entry)
{
	buf_printf(out, "%s ", text_of(entry, "kind"));
	add_full_name(out, entry);
	add_names(out, ", also named ", map_get(entry, "aliases"));
	buf_add_char(out, '\n');
	add_wrapped(out, str_c(text_of(entry, "summary")), 0, 2);

	add_lines(out, add_heading(out, "In ansible.cfg", entry, "keys"));
	add_lines(out, add_heading(out, "In the environment", entry, "variables"));
	if (value_truthy(add_heading(out, "Default", entry, "default")))
		add_wrapped(out, str_c(text_of(entry, "default")), 0, 2);
	add_lines(out, add_heading(out, "Choices", entry, "choices"));
	if (value_truthy(add_heading(out, "Usage", entry, "usage")))
		add_wrapped(out, str_c(text_of(entry, "usage")), 0, 2);
	add_params(out, add_heading(out, "Parameters", entry, "parameters"), 2);
	add_lines(out, add_heading(out, "Rules", entry, "rules"));
	const struct value *returns = add_heading(out, "Returns", entry, "returns");
	LIST_EACH (returned, returns)
		add_row(out, 2, text_of(returned, "name"), str_c(text_of(returned, "help")));
	struct str notes = value_str(add_heading(out, "Notes", entry, "notes"));
	for (struct str paragraph; str_next_line(&notes, &paragraph);)
		add_wrapped(out, paragraph, 0, 2);
	struct str example = value_str(add_heading(out, "Example", entry, "example"));
	for (struct str line; str_next_line(&example, &line);)
		buf_printf(out, "%s%.*s\n", line.len ? "  " : "", STR_FMT(line));
}

void doc_add_index(struct buf *out, const struct value *entries)
{
	LIST_EACH (entry, entries)
		buf_printf(out, "%-*s %s\n", HELP_COLUMN - 1, text_of(entry, "name"),
		           text_of(entry, "summary"));
}

void doc_add_summaries(struct buf *out, const struct value *summaries)
{
	int width = 0;
	MAP_EACH (entry, summaries)
		if ((int)entry->key->string.len > width)
			width = (int)entry->key->string.len;
	MAP_EACH (entry, summaries)
		buf_printf(out, "%-*s %.*s\n", width, value_c(entry->key),
		           STR_FMT(value_str(entry->value)));
}

/* Goes on from `column`. Each line of the comment starts at `indent`, or after a space. */
static void add_comment(struct buf *out, struct str text, int column, int indent)
{
	struct buf wrapped = { 0 };
	add_wrapped(&wrapped, text, 0, indent + 2);
	struct str rest = buf_str(&wrapped);
	for (struct str line; str_next_line(&rest, &line); column = 0)
		buf_printf(out, "%*s# %.*s\n", column < indent ? indent - column : column > 0, "",
		           STR_FMT(str_trim(line)));
	buf_free(&wrapped);
}

static void add_snippet_param(struct buf *out, const struct value *param)
{
	struct buf comment = { 0 };
	size_t from = out->len;
	buf_printf(out, "    %s:", text_of(param, "name"));
	buf_printf(&comment, "%s%s", value_truthy(map_get(param, "required")) ? "(required) " : "",
	           *text_of(param, "help") ? text_of(param, "help") : text_of(param, "type"));
	add_names(&comment, " One of: ", map_get(param, "choices"));
	buf_add_c(&comment, list_len(map_get(param, "choices")) ? "." : "");
	if (*text_of(param, "default"))
		buf_printf(&comment, " Default: %s.", text_of(param, "default"));
	add_comment(out, buf_str(&comment), (int)(out->len - from), COMMENT_COLUMN);
	buf_free(&comment);
}

void doc_add_snippet(struct buf *out, const struct value *entry)
{
	struct str summary = str_c(text_of(entry, "summary"));
	if (!str_is(str_c(text_of(entry, "kind")), "module")) {
		add_comment(out, summary, 0, 0);
		buf_printf(out, "%s\n", text_of(entry, "usage"));
		return;
	}
	struct value *name = value_string(str_trim_right(summary, "."));
	buf_add_c(out, "- name: ");
	yaml_write_styled(out, name, &(struct yaml_style){ .width = -1 });
	value_release(name);
	buf_add_c(out, "  ");
	add_full_name(out, entry);
	buf_add_c(out, ":\n");
	LIST_EACH (param, map_get(entry, "parameters"))
		add_snippet_param(out, param);
}
