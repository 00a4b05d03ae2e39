#include "report/junit.h"

#include "base/convert.h"
#include "base/path.h"
#include "base/utf8.h"
#include "report/failure.h"
#include "report/safe.h"
#include "report/text.h"

#include <inttypes.h>

enum verdict { VERDICT_PASSED, VERDICT_SKIPPED, VERDICT_FAILURE, VERDICT_ERROR, VERDICT_COUNT };

struct test_case {
	const char *name;
	struct loc loc;
	int64_t milliseconds;
	enum verdict verdict;
	struct str message, details;
};

static struct {
	struct junit_options options;
	struct buf play, cases;
	unsigned counts[VERDICT_COUNT];
	int64_t milliseconds;
} suite;

void junit_start(const struct junit_options *given)
{
	suite.options = *given;
}

void junit_play(const char *name)
{
	buf_truncate(&suite.play, 0);
	buf_add(&suite.play, str_c(name));
}

/* XML cannot hold control characters even as references, so they are spelled out. */
static void add_escaped(struct buf *out, struct str text, bool is_attribute)
{
	struct buf safe = { 0 };

	safe_add_lines(&safe, text);
	for (struct str rest = buf_str(&safe); rest.len;) {
		uint32_t character = utf8_next(&rest);

		if (character == '&')
			buf_add_c(out, "&amp;");
		else if (character == '<' || character == '>')
			buf_add_c(out, character == '<' ? "&lt;" : "&gt;");
		else if (is_attribute && character == '"')
			buf_add_c(out, "&quot;");
		else if (is_attribute && character < ' ')
			buf_printf(out, "&#%" PRIu32 ";", character);
		else if (character == 0xFFFE || character == 0xFFFF)
			buf_printf(out, "\\u%" PRIx32, character);
		else
			utf8_add(out, character);
	}
	buf_free(&safe);
}

static void add_attribute(struct buf *out, const char *name, struct str text)
{
	buf_printf(out, " %s=\"", name);
	add_escaped(out, text, true);
	buf_add_char(out, '"');
}

static void add_time(struct buf *out, int64_t milliseconds)
{
	buf_printf(out, " time=\"%" PRId64 ".%03" PRId64 "\"", milliseconds / 1000,
	           milliseconds % 1000);
}

static const char *relative_path(struct arena *arena, const char *path)
{
	const char *directory = suite.options.relative_to, *up = "";

	if (!directory || path[0] != '/')
		return path;
	for (; directory[1] && !path_is_within(path, directory);
	     directory = path_dirname(arena, directory))
		up = arena_printf(arena, "%s../", up);
	if (*up && suite.options.out_of_tree)
		return arena_printf(arena, "%s%s", suite.options.out_of_tree, path_basename(path));
	return arena_printf(arena, "%s%s", up,
	                    str_trim_left(str_from(str_c(path), str_c(directory).len), "/").ptr);
}

static struct str class_name(struct arena *arena, struct loc loc)
{
	struct str stem, ending;

	if (!loc.file)
		return str_c(suite.options.name);

	const char *path = relative_path(arena, path_on_caller(loc.file));

	if (!suite.options.class_is_file)
		return str_c(arena_printf(arena, "%s:%u", path, loc.line));
	return str_split_last(str_c(path), '.', &stem, &ending) && str_in_words(ending, "yml,yaml")
	               ? stem
	               : str_c(path);
}

static void add_case(struct arena *arena, const struct test_case *test)
{
	static const char *const elements[] = { "system-out", "skipped", "failure", "error" };
	const char *element = elements[test->verdict];
	struct buf *out = &suite.cases;

	suite.counts[test->verdict]++;
	suite.milliseconds += test->milliseconds;
	buf_add_c(out, "\t\t<testcase");
	add_attribute(out, "classname", class_name(arena, test->loc));
	add_attribute(out, "name", str_c(test->name));
	add_time(out, test->milliseconds);
	buf_printf(out, ">\n\t\t\t<%s", element);
	if (test->verdict >= VERDICT_FAILURE) {
		add_attribute(out, "message", test->message);
		add_attribute(out, "type", str_c(element));
	}
	buf_add_char(out, '>');
	add_escaped(out, test->verdict == VERDICT_SKIPPED ? test->message : test->details, false);
	buf_printf(out, "</%s>\n\t\t</testcase>\n", element);
}

/* The two phrases in a task's name are those of Ansible's junit callback. */
static void judge(struct arena *arena, const struct report_result *result, struct test_case *test)
{
	struct str name = str_c(result->task->name);
	bool has_failed = result->outcome >= OUTCOME_FAILED;
	bool counts_as_failed =
		has_failed ? !result->ignored || suite.options.fail_on_ignore
			   : result->outcome == OUTCOME_CHANGED && suite.options.fail_on_change;

	test->message = has_failed ? failure_reason(arena, result) : STR("the task made a change");
	if (result->outcome == OUTCOME_SKIPPED) {
		const struct value *reason = map_get(result->result, "skip_reason");

		test->verdict = VERDICT_SKIPPED;
		test->message = reason ? value_str(reason) : STR("skipped");
	} else if (result->outcome == OUTCOME_UNREACHABLE) {
		test->verdict = counts_as_failed ? VERDICT_ERROR : VERDICT_PASSED;
	} else if (counts_as_failed) {
		if (!str_contains(name, "EXPECTED FAILURE") && !str_contains(name, "TOGGLE RESULT"))
			test->verdict = VERDICT_FAILURE;
	} else if (str_contains(name, "TOGGLE RESULT")) {
		test->verdict = VERDICT_FAILURE;
		test->message = STR("the task did not fail");
	}
}

static bool is_left_out(const struct report_task *task, enum verdict verdict)
{
	struct str collection, module;

	str_split_last(str_c(task->module), '.', &collection, &module);
	return verdict < VERDICT_FAILURE &&
	       ((suite.options.omits_setup && str_in_words(module, "gather_facts,setup")) ||
	        (suite.options.prefix && !str_has_prefix(str_c(task->name), suite.options.prefix)));
}

void junit_result(const struct report_result *result)
{
	const struct report_task *task = result->task;
	struct arena arena = { 0 };
	struct test_case test = {
		arena_printf(&arena, "[%s] %s: %s", result->host, buf_c(&suite.play), task->name),
		task->loc,
		result->milliseconds,
	};

	judge(&arena, result, &test);
	if (!is_left_out(task, test.verdict)) {
		struct value *shown = value_in(&arena, text_shown_values(result));
		struct buf *json = arena_buf(&arena);

		/* Reports get published, and facts hold a host's whole environment. */
		map_remove(shown, STR("ansible_facts"));
		safe_add_json(json, shown, true);
		test.details = buf_str(json);
		add_case(&arena, &test);
	}
	arena_free(&arena);
}

void junit_error(const struct error *error)
{
	struct arena arena = { 0 };

	add_case(&arena, &(struct test_case){ "prov", error->loc, .verdict = VERDICT_ERROR,
	                                      .message = str_c(error->message),
	                                      .details = str_c(error->hint) });
	arena_free(&arena);
}

static unsigned case_count(void)
{
	unsigned count = 0;

	for (size_t i = 0; i < VERDICT_COUNT; i++)
		count += suite.counts[i];
	return count;
}

static void add_totals(struct buf *out)
{
	buf_printf(out, " errors=\"%u\" failures=\"%u\" tests=\"%u\"", suite.counts[VERDICT_ERROR],
	           suite.counts[VERDICT_FAILURE], case_count());
	add_time(out, suite.milliseconds);
	buf_add_c(out, ">\n");
}

void junit_finish(struct buf *out, int status)
{
	struct error error;

	/* An empty report would pass. */
	if (status && case_count() == 0) {
		error_set(&error, "the run ended with exit status %d", status);
		junit_error(&error);
	}
	buf_add_c(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
	add_totals(out);
	buf_add_c(out, "\t<testsuite");
	add_attribute(out, "name", str_c(suite.options.name));
	buf_printf(out, " skipped=\"%u\"", suite.counts[VERDICT_SKIPPED]);
	add_totals(out);
	buf_add(out, buf_str(&suite.cases));
	buf_add_c(out, "\t</testsuite>\n</testsuites>\n");
	buf_free(&suite.cases);
	buf_free(&suite.play);
}
