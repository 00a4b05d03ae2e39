#include "cli/options.h"

#include "base/suggest.h"
#include "cli/ansible_names.h"
#include "report/report.h"
#include "runner/outputs.h"

#include <stdlib.h>
#include <string.h>

#define HELP_COLUMN 36

static const struct flag help_flag = { "help", 'h', NULL, "show this help" };
static const struct flag version_flag = { "version" };

struct parser {
	const struct subcommand *subcommand;
	struct vec flags; /* from all its tables */
	char **rest;
	struct value *given, *operands;
	struct error error;
};

const char *flag_text(const struct value *given, const char *name)
{
	const struct value *values = map_get(given, name);

	return values ? value_c(list_at(values, list_len(values) - 1)) : NULL;
}

int flag_count(const struct value *given, const char *name)
{
	return (int)list_len(map_get(given, name));
}

bool flag_output_format(const struct value *given, bool *is_json, struct error *error)
{
	struct str format = str_c(flag_text(given, "output"));

	*is_json = str_is(format, "json");
	return !format.len || str_in_words(format, "text,json") ||
	       error_of(error, ERROR_USAGE, NO_LOC, "--output must be text or json");
}

enum exit_status usage_error(const char *format, ...)
{
	struct error error;
	va_list arguments;

	va_start(arguments, format);
	char *message = xvasprintf(format, arguments);
	va_end(arguments);
	error_format(&error, ERROR_GENERAL, NO_LOC, "%s", message);
	free(message);
	report_error(&error);
	return EXIT_USAGE;
}

static void print_help(const struct parser *parser)
{
	struct buf line = { 0 };

	report_print("usage: prov %s %s\n\n%s\n\n", parser->subcommand->name,
	             parser->subcommand->usage, parser->subcommand->summary);
	VEC_EACH (const struct flag, flag, &parser->flags) {
		buf_truncate(&line, 0);
		if (flag->letter)
			buf_printf(&line, "-%c, ", flag->letter);
		buf_printf(&line, "%s--%s %s", flag->letter ? "" : "    ", flag->name,
		           flag->argument ? flag->argument : "");
		if (flag->help)
			report_print("  %-*s %s\n", HELP_COLUMN, buf_c(&line), flag->help);
	}
	buf_free(&line);
}

/* `attached` is the text after "=" or after a letter, or NULL. */
static bool record(struct parser *parser, const struct flag *flag, const char *attached)
{
	struct value *values = map_get(parser->given, flag->name);

	if (!flag->argument && attached)
		return error_set(&parser->error, "--%s takes no value", flag->name);
	if (flag->argument && !attached && !*parser->rest)
		return error_set(&parser->error, "--%s needs a value: %s", flag->name,
		                 flag->argument);
	if (flag->argument && !attached)
		attached = *parser->rest++;
	if (!values)
		map_set(parser->given, flag->name, values = value_list());
	list_push(values, attached ? value_trusted(str_c(attached), NO_LOC) : value_bool(true));
	return true;
}

/* As with Ansible, a long flag may be cut short while only one starts that way. */
static const struct flag *find_long(struct parser *parser, struct str name)
{
	struct suggestion suggestion = { .word = name };
	const struct flag *started = NULL;
	size_t starters = 0;

	VEC_EACH (const struct flag, flag, &parser->flags) {
		if (str_is(name, flag->name) || str_in_words(name, flag->aliases))
			return flag;
		if (name.len && str_eq(str_slice(str_c(flag->name), 0, name.len), name)) {
			started = flag;
			starters++;
		}
		suggest_offer(&suggestion, str_c(flag->name));
	}
	if (starters == 1)
		return started;
	error_format(&parser->error, ERROR_GENERAL, NO_LOC, "%s flag --%.*s",
	             starters ? "ambiguous" : "unknown", STR_FMT(name));
	if (suggestion.best[0])
		error_hint(&parser->error, "did you mean --%s?", suggestion.best);
	return NULL;
}

static bool parse_long(struct parser *parser, const char *word)
{
	struct str name, attached;
	bool has_value = str_split(str_c(word), '=', &name, &attached);
	const struct flag *flag = find_long(parser, name);

	return flag && record(parser, flag, has_value ? attached.ptr : NULL);
}

static bool parse_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct flag *found = NULL;

		VEC_EACH (const struct flag, flag, &parser->flags) {
			if (!found && flag->letter == *letters)
				found = flag;
		}
		if (!found)
			return error_set(&parser->error, "unknown flag -%c", *letters);
		if (found->argument && letters[1])
			return record(parser, found, letters + (letters[1] == '=' ? 2 : 1));
		if (!record(parser, found, NULL))
			return false;
	}
	return true;
}

static bool parse(struct parser *parser)
{
	bool only_operands = false;

	while (*parser->rest) {
		const char *word = *parser->rest++;

		if (only_operands || word[0] != '-' || !word[1])
			list_push(parser->operands, value_trusted(str_c(word), NO_LOC));
		else if (strcmp(word, "--") == 0)
			only_operands = true;
		else if (word[1] == '-' ? !parse_long(parser, word + 2)
		                        : !parse_letters(parser, word + 1))
			return false;
	}
	return true;
}

static void add_flag(struct vec *flags, const struct flag *flag)
{
	VEC_EACH (const struct flag, earlier, flags) {
		if (strcmp(earlier->name, flag->name) == 0)
			return;
	}
	vec_push(flags, flag);
}

enum exit_status subcommand_run(const struct subcommand *subcommand, char **argv)
{
	struct parser parser = { subcommand, { 0 }, argv, value_map(), value_list() };
	enum exit_status status = EXIT_OK;

	for (size_t i = 0; i < COUNT_OF(subcommand->flags); i++) {
		for (const struct flag *flag = subcommand->flags[i]; flag && flag->name; flag++)
			add_flag(&parser.flags, flag);
	}
	vec_push(&parser.flags, &help_flag);
	vec_push(&parser.flags, &version_flag);

	bool is_parsed = parse(&parser);
	const char *junit = flag_text(parser.given, "junit");

	if ((junit && !outputs_expect_junit(junit, &parser.error)) || !is_parsed) {
		if (!parser.error.hint[0])
			error_hint(&parser.error, "`prov %s --help` lists the flags",
			           subcommand->name);
		report_error(&parser.error);
		status = subcommand->on_bad_flags ? subcommand->on_bad_flags : EXIT_USAGE;
	} else if (flag_count(parser.given, "help")) {
		print_help(&parser);
	} else if (flag_count(parser.given, "version")) {
		status = print_version();
	} else {
		status = subcommand->run(parser.given, parser.operands);
	}
	vec_free(&parser.flags);
	value_release(parser.given);
	value_release(parser.operands);
	return status;
}
