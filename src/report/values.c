#include "report/values.h"

#include "base/convert.h"
#include "base/printable.h"
#include "base/utf8.h"
#include "base/yaml.h"
#include "report/safe.h"

enum { TAB_WIDTH = 8, MOST_YAML_INDENT = 9 };

/* YAML has no literal block for a text with tabs, or with blanks at the end of a line. */
static struct value *as_block(struct str text)
{
	struct buf block = { 0 };

	text = str_trim_right(text, " \t\r\n");
	for (struct str line; str_next_line(&text, &line);) {
		size_t column = 0;

		for (line = str_trim_right(line, " \t\r"); line.len;) {
			uint32_t character = utf8_next(&line);

			do
				utf8_add(&block, character == '\t' ? ' ' : character);
			while (++column % TAB_WIDTH && character == '\t');
		}
		buf_add_c(&block, text.len ? "\n" : "");
	}

	struct value *value = value_string(buf_str(&block));

	buf_free(&block);
	return value;
}

static struct value *prettier(const struct value *value)
{
	if (value->type == V_MAP || value_is_sequence(value))
		return value_convert_items(value, prettier);
	return str_contains(value_str(value), "\n") ? as_block(value->string) : value_retain(value);
}

static void omit_repeated_lines(struct value *values)
{
	static const char *const names[][2] = { { "stdout", "stdout_lines" },
		                                { "stderr", "stderr_lines" } };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (map_get(values, names[i][0]) && map_get(values, names[i][1]))
			map_set(values, names[i][1], value_cstring("<omitted>"));
	}
}

static void show_yaml(struct page *page, const struct value *values,
                      const struct result_style *style)
{
	struct arena arena = { 0 };
	struct value *safe = value_in(&arena, safe_value(values));
	struct buf *text = arena_buf(&arena);
	/* Every line is indented, so that none can pass for prov's own. */
	int indent = style->indent < 1                  ? 1
	             : style->indent > MOST_YAML_INDENT ? MOST_YAML_INDENT
	                                                : style->indent;

	if (style->is_pretty) {
		omit_repeated_lines(safe);
		safe = value_in(&arena, prettier(safe));
	}
	yaml_write_styled(text, safe,
	                  &(struct yaml_style){ .indent = indent, .has_blocks = style->is_pretty });
	for (struct str rest = buf_str(text), line; str_next_line(&rest, &line);) {
		buf_printf(&page->text, "\n%*s", line.len ? indent : 0, "");
		printable_add(&page->text, line, false);
	}
	arena_free(&arena);
}

void values_show(struct page *page, const struct value *values, const struct result_style *style,
                 bool indented)
{
	if (style->is_yaml)
		show_yaml(page, values, style);
	else
		safe_show_json(page, values, indented || style->is_pretty);
}
