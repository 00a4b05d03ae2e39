/* JSON, YAML and Python literals: what is read is written, and must read back the same. */
#include "harness.h"

#include "base/convert.h"
#include "base/json.h"
#include "base/literal.h"
#include "base/utf8.h"
#include "base/yaml.h"

#define FILE_NAME "data"

typedef struct value *parse_fn(struct str text, const char *file, bool trusted,
                               struct error *error);

static void expect_untrusted(const struct value *value, void *unused)
{
	(void)unused;
	EXPECT(!value->trusted);
}

static void expect_place(const struct value *value, void *unused)
{
	(void)unused;
	EXPECT(value->type != V_STRING ||
	       (value->loc.file && value->loc.line && value->loc.column));
}

/* NULL if it is refused. */
static const struct value *parsed(struct arena *arena, parse_fn *parse, struct str text)
{
	struct error error = { 0 };
	const struct value *value = value_in(arena, parse(text, FILE_NAME, false, &error));

	if (!value) {
		expect_placed(&error, text);
		return NULL;
	}
	each_value(value, expect_untrusted, NULL);
	each_value(value, expect_place, NULL);
	return value;
}

static void expect_reads_as(struct arena *arena, parse_fn *parse, struct str text,
                            const struct value *value)
{
	struct error error;
	const struct value *again = value_in(arena, parse(text, FILE_NAME, true, &error));

	if (!again)
		fuzz_fail("%s, in %.*s", error.message, STR_FMT(text));
	expect_same(value, again);
}

static void read_json(struct arena *arena, struct str input, uint32_t choice)
{
	const struct value *value = parsed(arena, json_parse, input);
	struct json_style style = { .keep_unicode = choice & 1, .indent = choice & 2 ? " " : NULL };
	struct buf *text = arena_buf(arena);

	if (!value)
		return;
	json_write(text, value, &style);
	expect_reads_as(arena, json_parse, buf_str(text), value);
}

/* As in PyYAML, tuples and bytes that are not UTF-8 do not come back as they were. */
static void note_lossy(const struct value *value, void *is_lossy)
{
	struct str text = value->type == V_VAULT ? value->string : value_str(value);

	if (value->type == V_TUPLE || utf8_valid_length(text) < text.len)
		*(bool *)is_lossy = true;
}

static void read_yaml(struct arena *arena, struct str input, uint32_t choice)
{
	const struct value *value = parsed(arena, yaml_parse, input);
	struct yaml_style style = { .layout = choice % 3,
		                    .width = choice & 8 ? 20 : 0,
		                    .keep_order = true,
		                    .escape_unicode = choice & 16 };
	struct buf *text = arena_buf(arena);
	bool is_lossy = false;

	if (!value)
		return;
	each_value(value, note_lossy, &is_lossy);
	yaml_write_styled(text, value, &style);
	if (!is_lossy)
		expect_reads_as(arena, yaml_parse, buf_str(text), value);
	if (utf8_valid_length(input) == input.len)
		expect_reads_as(arena, yaml_parse, as_saved_on_windows(arena, input), value);
}

static void read_literal(struct arena *arena, struct str input)
{
	const struct value *value = value_in(arena, literal_parse(input));
	struct buf *text = arena_buf(arena);

	if (!value)
		return;
	each_value(value, expect_untrusted, NULL);
	value_add_repr(text, value);
	if (!str_contains(buf_str(text), "inf")) /* which Python prints, but does not read */
		expect_same(value, value_in(arena, literal_parse(buf_str(text))));
}

void fuzz_begin(void)
{
}

void fuzz_one(struct arena *arena, struct str input)
{
	read_json(arena, input, str_hash(input));
	read_yaml(arena, input, str_hash(input));
	read_literal(arena, input);
}
