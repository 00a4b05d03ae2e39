/*
 * Changing bytes seldom gives a well-formed call. So some mutations write one: a filter, test,
 * lookup, method or function from the reference, with awkward values as its arguments.
 */
#include "harness.h"

#include "template/template.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum family { FILTER, TEST, LOOKUP, METHOD, FUNCTION, FAMILIES };

// clang-format off
static const char *const values[] = {
	"0", "1", "2", "(-1)", "70", "1.5", "(-0.0)", "1e308", "(1e308 * 10)", "('nan' | float)",
	"9223372036854775807", "(-9223372036854775807 - 1)", "(2 ** 64)", "(-(10 ** 400))", "4294967296",
	"true", "false", "none", "omit", "nope", "bad", "part", "lo", "braces", "foreign",
	"''", "s", "'a'", "'name'", "' a b\\n\\tc '", "'é€'", "'\\x00'", "'\\udc80'", "'1'", "'-1.5e3'",
	"'%s %(a)d %*.*f'", "'{} {0.a!r:>{1}}'", "'(a)|[b'", "'(?P<x>a*)'", "'\\\\1\\\\g<x>'", "'%Y-%m-%d'",
	"'2024-02-28'", "'10.0.0.5/24'", "'::1/64'", "'0.0.0.0/0'", "'aa:bb:cc:dd:ee:ff'", "'1.2.3-a+b'",
	"'http://u:p@h:1/a?b=c#d'", "'a.ini'", "'a.csv'", "'base.j2'", "'~/a/../*'", "'a=1 b=2'",
	"'[?a>`1`].b | [0:2]'", "'{\"a\": [1]}'", "'<a>&amp;'", "'utf-16'", "'sha256'", "'upper'", "'eq'",
	"[]", "l", "users", "['a', 1, none]", "['a', 'b']", "[[1, 2], ['a', []]]", "[nope]", "()", "(1, 'a')",
	"{}", "d", "{1: 2, none: 3}", "[{'key': [], 'value': 1}]", "d.items()", "range(3)", "range",
	"day", "moment", "(moment - moment)", "s.encode()", "s.upper", "namespace(a=1)",
	"(1 if false)", "[1 if false]", "{'a': 1 if false}", "[(1 if false), 'a']",
};
// clang-format on

static const char *const operators[] = { "+", "-",  "*", "/",  "//", "%", "**",
	                                 "~", "==", "<", "in", "or", "if" };

static const struct value *pick_entry(enum family family, unsigned *seed)
{
	static const char *const names[] = { "filter", "test", "lookup", "method", "function" };
	static const struct value *entries[FAMILIES];
	struct error error;

	if (!entries[family])
		entries[family] = template_reference(names[family], &error);
	EXPECT(list_len(entries[family]) > 0);
	return list_at(entries[family], (size_t)rand_r(seed) % list_len(entries[family]));
}

#define PICK(array, seed) (array)[(size_t)rand_r(seed) % COUNT_OF(array)]

static void add_call(struct buf *out, unsigned *seed);

static void add_value(struct buf *out, unsigned *seed)
{
	if (rand_r(seed) % 12 == 0)
		add_call(out, seed);
	else
		buf_add_c(out, PICK(values, seed));
}

/* Gives each parameter by position, by name or not at all. */
static void add_arguments(struct buf *out, struct str parameters, unsigned *seed)
{
	bool by_name = false;

	for (struct str parameter; str_next_field(&parameters, ',', &parameter);) {
		struct str name = str_trim_left(parameter, " *");
		size_t length = strcspn(name.ptr, "=?,)");
		bool is_optional = length < name.len && name.ptr[length] != ')';

		if (length == 0 || str_contains(parameter, "**"))
			continue;
		if (is_optional && rand_r(seed) % 2) {
			by_name = true;
			continue;
		}
		if (by_name)
			buf_printf(out, "%.*s=", (int)length, name.ptr);
		do {
			add_value(out, seed);
			buf_add_c(out, ", ");
		} while (str_contains(parameter, "*") && rand_r(seed) % 2);
	}
}

static void add_entry(struct buf *out, enum family family, unsigned *seed)
{
	struct str name, parameters, first, kind;

	str_split(value_str(map_get(pick_entry(family, seed), "signature")), '(', &name,
	          &parameters);
	if (family == LOOKUP) {
		buf_printf(out, "query('%.*s', ", STR_FMT(name));
	} else if (family == FUNCTION) {
		buf_printf(out, "%.*s(", STR_FMT(name));
	} else {
		str_next_field(&parameters, ',', &first);
		if (family == METHOD && str_split(name, '.', &kind, &name))
			buf_add_char(out, '(');
		add_value(out, seed);
		buf_printf(out, "%s%.*s(",
		           family == METHOD ? ")."
		           : family == TEST ? " is "
		                            : " | ",
		           STR_FMT(name));
	}
	add_arguments(out, parameters, seed);
	buf_add_char(out, ')');
}

static void add_call(struct buf *out, unsigned *seed)
{
	static const enum family odds[] = { FILTER, FILTER, FILTER, FILTER, FILTER, FILTER,  TEST,
		                            LOOKUP, LOOKUP, METHOD, METHOD, METHOD, FUNCTION };

	buf_add_char(out, '(');
	if (rand_r(seed) % 10) {
		add_entry(out, PICK(odds, seed), seed);
	} else {
		add_value(out, seed);
		buf_printf(out, " %s ", PICK(operators, seed));
		add_value(out, seed);
	}
	buf_add_char(out, ')');
}

/* Swaps one argument, so that a call which got far is tried with others. */
static bool add_with_other_value(struct buf *out, struct str input, unsigned *seed)
{
	for (int tries = 0; tries < 100; tries++) {
		char old[64];
		size_t length = (size_t)snprintf(old, sizeof(old), "%s%s", PICK(values, seed),
		                                 rand_r(seed) % 3 ? ", " : " |");
		size_t at = str_find(input, str_c(old));

		if (at == STR_NOT_FOUND || at == 0 || !strchr("(= ", input.ptr[at - 1]))
			continue;
		buf_add(out, str_slice(input, 0, at));
		add_value(out, seed);
		buf_add(out, str_from(input, at + length - 2));
		return true;
	}
	return false;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	struct buf text = { 0 };
	int choice = rand_r(&seed) % 4;

	if (choice == 0) {
		buf_add_c(&text, "{{ ");
		add_call(&text, &seed);
		buf_add_c(&text, " }}");
	} else if (choice == 1 ||
	           !add_with_other_value(&text, (struct str){ (const char *)data, size }, &seed)) {
		return LLVMFuzzerMutate(data, size, max_size);
	}
	size = text.len < max_size ? text.len : max_size;
	memcpy(data, buf_c(&text), size);
	buf_free(&text);
	return size;
}
