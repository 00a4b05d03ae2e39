/* File modes that do not mean what they seem to. */
#include "load/mistakes/mistakes.h"

#include "base/file.h"
#include "load/mistakes/reference.h"
#include "module_utils/files/mode.h"
#include "template/template.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct checker {
	struct survey *survey;
	struct arena arena;
	struct table lines; /* a file's path to a vector of its lines */
	struct table done;  /* the variables that were checked, each with its attribute */
};

/* Whether nobody may do more than the owner, or write without reading: 420 is meant as 0644. */
static bool is_usual(int64_t mode)
{
	int64_t owner = mode >> 6 & 7, group = mode >> 3 & 7, others = mode & 7;

	/* 500 is 0764, which is rarer than 0500. */
	return mode <= 07777 && owner & 4 && !(group & ~owner) && !(others & ~group) &&
	       (group & 6) != 2 && (others & 6) != 2 && mode != 500;
}

static const struct vec *lines_of(struct checker *checker, const char *path)
{
	struct vec *lines = table_get(&checker->lines, str_c(path));

	if (lines)
		return lines;

	struct buf *text = arena_buf(&checker->arena);
	struct error ignored;

	lines = arena_vec(&checker->arena);
	table_put(&checker->lines, str_c(path), lines);
	if (file_is_regular(path))
		file_read(path, text, &ignored);
	for (struct str rest = buf_str(text), line; str_next_line(&rest, &line);)
		vec_push(lines, arena_dup(&checker->arena, line));
	return lines;
}

/* A loaded number keeps no spelling, and 0620 is 400 too. Standard input cannot be read again. */
static bool is_written_as(struct checker *checker, const struct value *number, const char *digits)
{
	const struct vec *lines = number->loc.file ? lines_of(checker, number->loc.file) : NULL;

	if (!lines || number->loc.line == 0 || number->loc.line > lines->len)
		return number->integer > 0777;
	return strstr(lines->items[number->loc.line - 1], digits);
}

static bool is_decimal(struct checker *checker, const struct value *mode, struct error *error)
{
	char digits[24];

	if (mode->type != V_INT || mode->integer < 100 || mode->integer > 7777 ||
	    is_usual(mode->integer))
		return false;
	snprintf(digits, sizeof(digits), "%" PRId64, mode->integer);
	if (strpbrk(digits, "89") || !is_written_as(checker, mode, digits))
		return false;
	error_format(error, ERROR_GENERAL, mode->loc,
	             "the mode %s is a decimal number, which is %s in octal", digits,
	             mode_text(&checker->arena, mode));
	error_hint(error, "write it in quotes: '%04" PRId64 "'", mode->integer);
	error->rule = RULE_DECIMAL_MODE;
	return true;
}

static bool is_invalid(const struct value *mode, struct error *error)
{
	mode_t bits = 0;

	if (!value_str(mode).len || template_is_template(mode) ||
	    str_is(mode->string, "preserve") || mode_apply(value_c(mode), 0, &bits))
		return false;
	error_format(error, ERROR_GENERAL, mode->loc, "the mode '%s' is neither octal nor symbolic",
	             value_c(mode));
	error_hint(error, "write it as '0644' or as u=rw,go=r");
	error->rule = RULE_INVALID_MODE;
	return true;
}

static void check_mode(struct checker *checker, const struct value *mode, bool is_certain)
{
	struct error error;

	if (mode && !mode->secrecy &&
	    (is_decimal(checker, mode, &error) || is_invalid(mode, &error)))
		validation_add(checker->survey->validation, &error, is_certain);
}

static bool is_variable(const struct value *value, struct reference *reference)
{
	return reference_parse(value, reference) && !reference->before.len && !reference->after.len;
}

static void check_items(struct checker *checker, const struct value *items,
                        const struct reference *mode, bool is_certain)
{
	LIST_EACH (item, items)
		check_mode(checker, reference_member(mode, item), is_certain);
}

/* Something else may override any of its values, so these are never certain. */
static void check_variable(struct checker *checker, struct str name, const struct reference *mode,
                           bool is_loop)
{
	const struct variable *variable = table_get(checker->survey->by_name, name);
	struct str key = str_c(arena_printf(&checker->arena, "%d %.*s.%.*s", is_loop, STR_FMT(name),
	                                    STR_FMT(mode->attribute)));

	if (!variable || table_get(&checker->done, key))
		return;
	table_put(&checker->done, key, variable);
	VEC_EACH (const struct value, value, variable->values) {
		if (is_loop)
			check_items(checker, value, mode, false);
		else
			check_mode(checker, reference_member(mode, value), false);
	}
}

static void check_use(struct checker *checker, const struct mode_use *use)
{
	struct reference mode, loop;

	if (!is_variable(use->mode, &mode))
		check_mode(checker, use->mode, use->is_certain);
	else if (!str_is(mode.name, "item"))
		check_variable(checker, mode.name, &mode, false);
	else if (!is_variable(use->loop, &loop))
		check_items(checker, use->loop, &mode, use->is_certain);
	else if (!loop.attribute.len)
		check_variable(checker, loop.name, &mode, true);
}

void mistakes_in_modes(struct survey *survey)
{
	struct checker checker = { survey };

	VEC_EACH (const struct mode_use, use, survey->modes)
		check_use(&checker, use);
	table_free(&checker.lines, NULL);
	table_free(&checker.done, NULL);
	arena_free(&checker.arena);
}
