/* Templates, checked and rendered. As in tests/unit/templates, "when: " or "file: " may lead. */
#include "template_probe.h"

#include "base/vault.h"
#include "base/yaml.h"
#include "template/template.h"

#include <stdlib.h>

/* What a host might send, what it would give if it were rendered, and a part of it. */
#define FOREIGN "{{ 1234567 * 7654321 }}"
#define FOREIGN_RESULT "9449772114007"
#define FOREIGN_MARK "7654321"

#define VARIABLES                                                                                  \
	"{ n: 5, s: abc, e: '', t: true, nul: null, l: [1, 2, 3], d: { a: 1, b: { c: 2 } },"       \
	"  users: [{ name: ann, uid: 1001 }, { name: bob }], day: 2024-02-28,"                     \
	"  moment: 2024-02-28 10:30:00, cond: n > 4, bad: '{{ nope }}', rec: '{{ rec }}',"         \
	"  part: { ok: 1, bad: '{{ nope }}' }, lo: [1, '{{ omit }}'],"                             \
	"  braces: !unsafe '" FOREIGN "', foreign: !unsafe '1234567 * 7654321' }"

/* Compiling takes at most this many lines of Lua for each byte, after a fixed amount. */
#define LINES_PER_BYTE 1000
#define LINES_AT_LEAST 20000

static const struct loc origin = { "playbook", 1, 1 };
static struct render_context context;

static void expect_finished(const struct value *value, void *state)
{
	struct str source = *(const struct str *)state, text = value_str(value);

	EXPECT(value->type != V_UNDEFINED && value->type != V_VAULT && value->type != V_VIEW);
	if (str_contains(source, FOREIGN_MARK) || str_contains(source, FOREIGN_RESULT))
		return;
	EXPECT(!value->trusted || !str_contains(text, FOREIGN_MARK));
	EXPECT(!str_contains(text, FOREIGN_RESULT));
}

static void note_problem(void *is_broken, const struct error *problem)
{
	EXPECT(problem->message[0]);
	*(bool *)is_broken |= problem->kind == ERROR_SYNTAX;
}

static struct value *render_file(const char *path, struct error *error)
{
	struct buf text = { 0 };
	bool ok = template_render_file(&context, path, NULL, &text, error);
	struct value *result = ok ? value_string(buf_str(&text)) : NULL;

	buf_free(&text);
	return result;
}

static struct value *decide(const struct value *condition, struct error *error)
{
	bool holds;

	return template_condition(&context, condition, &holds, error) ? value_bool(holds) : NULL;
}

void fuzz_begin(void)
{
	struct value *search_path = value_list();
	struct error error;

	fuzz_file("base.j2",
	          STR("a{% block b %}c{% endblock %}{% macro m(x) %}{{ x }}{% endmacro %}"));
	fuzz_file("a.ini", STR("[global]\na = 1\nb: %(a)s\n  more\n"));
	fuzz_file("a.csv", STR("a,\"b,c\"\r\nabc\td\n"));
	list_push(search_path, value_cstring(getenv("HOME")));
	context.search_path = search_path;
	context.variables = yaml_parse(STR(VARIABLES), "variables", true, &error);
	EXPECT(context.variables);
}

static void check_and_render(struct arena *arena, struct str input)
{
	bool is_condition = str_take_prefix(&input, "when: "), is_broken = false;
	const char *path = str_take_prefix(&input, "file: ") ? fuzz_file("input.j2", input) : NULL;
	const struct value *source = value_in(arena, value_trusted(input, origin));
	size_t lines_before = probe_lines_run();
	struct error error = { 0 };

	if (path)
		template_check_file(path, NULL, note_problem, &is_broken);
	else
		template_check(source, is_condition ? TEMPLATE_CONDITION : TEMPLATE_VALUE,
		               note_problem, &is_broken);
	EXPECT(probe_lines_run() - lines_before <= LINES_AT_LEAST + LINES_PER_BYTE * input.len);

	struct value *result = path           ? render_file(path, &error)
	                       : is_condition ? decide(source, &error)
	                                      : template_render(&context, source, &error);

	if (result) {
		EXPECT(!is_broken);
		each_value(value_in(arena, result), expect_finished, &input);
	} else if (error.loc.file == path || error.loc.file == origin.file) {
		expect_placed(&error, input);
	} else if (path && vault_is_encrypted(input) && !error.loc.file) {
		/* A vault that does not open has no line to point at. */
		EXPECT(str_has_prefix(str_c(error.message), path));
	} else {
		EXPECT(error.message[0] && error.loc.file);
	}
}

void fuzz_one(struct arena *arena, struct str input)
{
	static unsigned uses;

	/* The engine keeps each template that it has compiled. */
	if (uses++ % 5000 == 0)
		probe_begin();
	check_and_render(arena, input);
}
