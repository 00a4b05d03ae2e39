#include "modules/facts/text.h"

#define NUMBER_MAX ((int64_t)1 << 50)

struct str text_field(struct str text, const char *key, char separator)
{
	struct str line, name, value;

	while (str_next_line(&text, &line)) {
		if (!str_split(line, separator, &name, &value) || !str_is(str_trim(name), key))
			continue;
		value = str_trim_right(str_trim_left(str_trim(value), "\"'"), "\"'");
		return value.len > 0 ? value : STR("");
	}
	return (struct str){ 0 };
}

struct str text_word(struct str text, size_t index)
{
	struct str word;

	while (str_next_word(&text, &word))
		if (index-- == 0)
			return word;
	return STR("");
}

struct str text_word_after(struct str text, const char *word)
{
	struct str next;

	while (str_next_word(&text, &next))
		if (str_is(next, word))
			return text_word(text, 0);
	return STR("");
}

int64_t text_number(struct str text)
{
	int64_t number;

	if (!str_to_int(text_word(text, 0), 10, &number))
		return 0;
	return number > -NUMBER_MAX && number < NUMBER_MAX ? number : 0;
}

struct value *text_words(struct str text)
{
	struct value *words = value_list();
	struct str word;

	while (str_next_word(&text, &word))
		list_push(words, value_string(word));
	return words;
}

struct str text_or(struct str text, const char *otherwise)
{
	return text.len > 0 ? text : str_c(otherwise);
}
