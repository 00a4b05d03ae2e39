/* What an unquoted scalar means in YAML 1.1: null, a boolean, a number or a date. */
#include "base/yaml.h"

#include <math.h>
#include <time.h>

#define DIGITS "0123456789"

static bool made_of(struct str s, const char *set)
{
	return s.len > 0 && str_trim_left(s, set).len == 0;
}

/* Takes the leading characters of `set` off `s`. */
static struct str take_run(struct str *s, const char *set)
{
	struct str start = *s;

	*s = str_trim_left(start, set);
	return str_slice(start, 0, start.len - s->len);
}

static struct buf without_underscores(bool negative, struct str digits)
{
	struct buf clean = { 0 };

	buf_add_c(&clean, negative ? "-" : "");
	buf_add_replaced(&clean, digits, STR("_"), STR(""));
	return clean;
}

static struct value *integer(bool negative, struct str digits, int base)
{
	struct buf clean = without_underscores(negative, digits);
	struct value *value = value_int_from_digits(buf_str(&clean), base);

	buf_free(&clean);
	return value;
}

static bool to_double(struct str digits, double *out)
{
	struct buf clean = without_underscores(false, digits);
	bool valid = str_to_double(buf_str(&clean), out);

	buf_free(&clean);
	return valid;
}

/* 1:30:00, and 1:30.5. */
static struct value *base_sixty(bool negative, struct str s)
{
	bool leading_zero = s.ptr[0] == '0';
	double total, fraction = 0;
	int64_t part;

	if (!to_double(take_run(&s, DIGITS "_"), &total))
		return NULL;
	while (str_take_prefix(&s, ":")) {
		struct str digits = take_run(&s, DIGITS);

		if (digits.len > 2 || !str_to_int(digits, 10, &part) || part > 59)
			return NULL;
		total = total * 60 + (double)part;
	}
	if (s.len == 0)
		return leading_zero || total > 9e15
		               ? NULL
		               : value_int((int64_t)(negative ? -total : total));
	if (s.ptr[0] != '.' || str_trim_left(str_from(s, 1), DIGITS "_").len)
		return NULL;
	to_double(s, &fraction);
	return value_float((negative ? -1 : 1) * (total + fraction));
}

/* A float needs a dot, and its exponent a sign. */
static struct value *decimal_float(bool negative, struct str text)
{
	struct str s = text;
	double number;

	take_run(&s, DIGITS "_");
	if (!str_take_prefix(&s, "."))
		return NULL;
	take_run(&s, DIGITS "_");
	if (s.len &&
	    (take_run(&s, "eE").len != 1 || take_run(&s, "+-").len != 1 || !made_of(s, DIGITS)))
		return NULL;
	return to_double(text, &number) ? value_float(negative ? -number : number) : NULL;
}

static struct value *number_of(struct str s)
{
	bool negative = str_take_prefix(&s, "-");
	bool has_sign = negative || str_take_prefix(&s, "+");

	if (str_in_words(s, ".inf,.Inf,.INF"))
		return value_float(negative ? -INFINITY : INFINITY);
	if (str_has_prefix(s, ".") && !has_sign) {
		if (str_in_words(s, ".nan,.NaN,.NAN"))
			return value_float(NAN);
		return made_of(str_slice(s, 1, 2), DIGITS) ? decimal_float(false, s) : NULL;
	}
	if (!made_of(str_slice(s, 0, 1), DIGITS))
		return NULL;
	if (str_take_prefix(&s, "0b"))
		return made_of(s, "01_") ? integer(negative, s, 2) : NULL;
	if (str_take_prefix(&s, "0x"))
		return made_of(s, DIGITS "abcdefABCDEF_") ? integer(negative, s, 16) : NULL;
	if (made_of(s, DIGITS "_"))
		return integer(negative, s, s.ptr[0] == '0' ? 8 : 10);
	return str_contains(s, ":") ? base_sixty(negative, s) : decimal_float(negative, s);
}

/* Takes `before`, then a number of `least` to `most` digits that is at most `largest`. */
static bool take_field(struct str *s, const char *before, size_t least, size_t most, int largest,
                       int *out)
{
	int64_t number;

	if (!str_take_prefix(s, before))
		return false;

	struct str digits = take_run(s, DIGITS);

	if (digits.len < least || digits.len > most || !str_to_int(digits, 10, &number) ||
	    number > largest)
		return false;
	*out = (int)number;
	return true;
}

static bool take_zone(struct str *s, struct moment *moment)
{
	int hours, minutes = 0;

	if (s->len == 0)
		return true;
	moment->has_zone = true;
	take_run(s, " \t");
	if (str_take_prefix(s, "Z"))
		return true;

	bool west = str_has_prefix(*s, "-");

	if (!take_field(s, west ? "-" : "+", 1, 2, 23, &hours) ||
	    (s->len && !take_field(s, ":", 2, 2, 59, &minutes)))
		return false;
	moment->utc_offset = (west ? -60 : 60) * (hours * 60 + minutes);
	return true;
}

static bool take_time(struct str *s, struct tm *t, struct moment *moment)
{
	if (!str_take_prefix(s, "T") && !str_take_prefix(s, "t") && !take_run(s, " \t").len)
		return false;
	if (!take_field(s, "", 1, 2, 23, &t->tm_hour) ||
	    !take_field(s, ":", 2, 2, 59, &t->tm_min) || !take_field(s, ":", 2, 2, 59, &t->tm_sec))
		return false;
	if (str_take_prefix(s, ".")) {
		struct str digits = take_run(s, DIGITS);

		for (size_t i = 0; i < 6; i++)
			moment->microseconds = moment->microseconds * 10 +
			                       (i < digits.len ? digits.ptr[i] - '0' : 0);
	}
	return take_zone(s, moment) && s->len == 0;
}

static struct value *moment_of(struct str text)
{
	struct str s = text;
	struct moment moment = { 0 };
	struct tm t = { 0 };

	if (!take_field(&s, "", 4, 4, 9999, &t.tm_year) ||
	    !take_field(&s, "-", 1, 2, 12, &t.tm_mon) || !take_field(&s, "-", 1, 2, 31, &t.tm_mday))
		return NULL;

	bool is_date = s.len == 0;
	int day = t.tm_mday;

	if (t.tm_year == 0 || t.tm_mon == 0 ||
	    (is_date ? text.len != sizeof("2000-01-01") - 1 : !take_time(&s, &t, &moment)))
		return NULL;
	t.tm_year -= 1900;
	t.tm_mon--;
	moment.microseconds += (int64_t)timegm(&t) * 1000000;
	return t.tm_mday == day ? value_moment(is_date ? V_DATE : V_DATETIME, moment) : NULL;
}

struct value *yaml_resolve_scalar(struct str text)
{
	if (text.len == 0)
		return value_null();
	if (made_of(str_slice(text, 0, 1), DIGITS "+-.")) {
		struct value *number = number_of(text);

		return number ? number : moment_of(text);
	}
	if (text.len > sizeof("false") - 1)
		return NULL;
	if (str_in_words(text, "~,null,Null,NULL"))
		return value_null();
	if (str_in_words(text, "yes,Yes,YES,true,True,TRUE,on,On,ON"))
		return value_bool(true);
	if (str_in_words(text, "no,No,NO,false,False,FALSE,off,Off,OFF"))
		return value_bool(false);
	return NULL;
}
