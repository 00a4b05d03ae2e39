#include "load/config.h"

#include "base/caller.h"
#include "base/convert.h"
#include "base/path.h"
#include "base/warning.h"
#include "load/config_file.h"
#include "load/config_ignored.h"
#include "load/config_settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A setting's text, from the strongest place that has it. */
struct choice {
	struct str text; /* a NULL `ptr` if nothing sets it */
	struct str name; /* as the user spelt it */
	struct loc loc;  /* only in the file */
};

static struct str unquote(struct str text)
{
	if (text.len > 1 && (text.ptr[0] == '"' || text.ptr[0] == '\'') &&
	    text.ptr[text.len - 1] == text.ptr[0])
		return str_slice(text, 1, text.len - 1);
	return text;
}

static struct choice choose(struct arena *arena, const struct setting *setting,
                            const struct value *entries)
{
	struct choice choice = { 0 };
	struct str names = str_c(setting->keys);
	struct str name;

	if (setting->fallback)
		choice.text = str_c(setting->fallback);
	while (str_next_field(&names, ',', &name)) {
		const struct value *text = map_get_str(entries, name);
		struct str section;
		struct str key;

		str_split(name, '.', &section, &key);
		if (!text)
			text = map_get(entries, arena_printf(arena, "DEFAULT.%.*s", STR_FMT(key)));
		if (text)
			choice = (struct choice){ value_str(text), key, text->loc };
	}
	names = str_c(setting->variables);
	while (str_next_field(&names, ',', &name)) {
		const char *text = getenv(arena_dup(arena, name));

		if (text)
			choice = (struct choice){ str_c(text), name };
	}
	return choice;
}

/* $NAME and ${NAME}. One that is not set stays as it is. */
static const char *expand_variables(struct arena *arena, struct str rest)
{
	struct buf *out = arena_buf(arena);
	struct str plain;

	while (str_split(rest, '$', &plain, &rest)) {
		size_t brace = str_has_prefix(rest, "{");
		size_t end = brace;
		const char *text;

		buf_add(out, plain);
		while (end < rest.len &&
		       (isalnum((unsigned char)rest.ptr[end]) || rest.ptr[end] == '_'))
			end++;
		text = getenv(arena_dup(arena, str_slice(rest, brace, end)));
		if (text && (!brace || str_has_prefix(str_from(rest, end), "}"))) {
			buf_add_c(out, text);
			rest = str_from(rest, end + brace);
		} else {
			buf_add_char(out, '$');
		}
	}
	buf_add(out, plain);
	return buf_c(out);
}

/* A relative path starts at the file that gives it, or else at the current directory. */
static const char *resolve_path(struct config *config, struct str text, const struct choice *choice)
{
	struct arena *arena = &config->arena;
	const char *path;

	if (str_take_prefix(&text, HOME_MARK))
		return path_absolute(arena,
		                     arena_printf(arena, "%s%.*s", config->home ? config->home : "",
		                                  STR_FMT(text)));
	if (str_take_prefix(&text, "{{CWD}}"))
		return path_absolute(arena, arena_printf(arena, ".%.*s", STR_FMT(text)));
	path = path_expand_home(arena, expand_variables(arena, text));
	if (choice->loc.file)
		path = path_join(arena, path_dirname(arena, config->file), path);
	return path_absolute(arena, path);
}

static struct value *read_list(struct config *config, enum setting_type type,
                               const struct choice *choice)
{
	struct value *list = value_in(&config->arena, value_list());
	struct str rest = choice->text;
	struct str item;

	while (str_next_field(&rest, type == SETTING_SEARCH_PATH ? ':' : ',', &item)) {
		item = unquote(str_trim(item));
		if (item.len == 0)
			continue;
		if (type != SETTING_LIST)
			item = str_c(resolve_path(config, item, choice));
		list_push(list, value_trusted(item, choice->loc));
	}
	return list;
}

static void explain(const struct setting *setting, const struct choice *choice, struct error *error)
{
	if (choice->loc.file && str_contains(choice->text, "#"))
		error_hint(error, "after a value, only ';' starts a comment");
	else
		error_hint(error, "%.*s: %s", STR_FMT(choice->name), setting->help);
}

static bool read_bool(const struct setting *setting, const struct choice *choice)
{
	struct value *text = value_string(str_trim(unquote(choice->text)));
	struct error warning;
	bool truth = false;

	if (choice->text.len > 0 && !value_to_bool(text, &truth)) {
		error_format(&warning, ERROR_GENERAL, choice->loc,
		             "%.*s should be true or false; '%.*s' counts as false, as in Ansible",
		             STR_FMT(choice->name), STR_FMT(choice->text));
		explain(setting, choice, &warning);
		warn_error(&warning);
		truth = false;
	}
	value_release(text);
	return truth;
}

static bool refuse(const struct setting *setting, const struct choice *choice, const char *expected,
                   struct error *error)
{
	error_format(error, ERROR_GENERAL, choice->loc, "%.*s must be %s%s, not '%.*s'",
	             STR_FMT(choice->name), setting->choices ? "one of " : "", expected,
	             STR_FMT(choice->text));
	explain(setting, choice, error);
	return false;
}

static bool read_count(const struct setting *setting, const struct choice *choice, int64_t *count,
                       struct error *error)
{
	struct str digits = choice->text.len > 0 ? choice->text : str_c(setting->fallback);

	if (digits.len == 0 || (str_to_int(str_trim(unquote(digits)), 10, count) && *count >= 0))
		return true;
	return refuse(setting, choice, "a whole number", error);
}

static struct str chosen_text(const struct setting *setting, const struct choice *choice)
{
	struct str text = choice->loc.file ? unquote(choice->text) : choice->text;

	return text.len > 0 ? text : str_c(setting->fallback);
}

static bool read_enum(const struct setting *setting, const struct choice *choice, int *out,
                      struct error *error)
{
	*out = str_word_index(chosen_text(setting, choice), setting->choices);
	return *out >= 0 || refuse(setting, choice, setting->choices, error);
}

static void read_text(struct config *config, const struct setting *setting,
                      const struct choice *choice, const char **out)
{
	struct str text = chosen_text(setting, choice);

	if (text.len == 0)
		return;
	*out = setting->type == SETTING_PATH ? resolve_path(config, text, choice)
	                                     : arena_dup(&config->arena, text);
}

static bool apply(struct config *config, const struct setting *setting, struct choice choice,
                  struct error *error)
{
	void *field = (char *)config + setting->field;

	switch (setting->type) {
	case SETTING_BOOL:
		*(bool *)field = read_bool(setting, &choice);
		return true;
	case SETTING_COUNT:
		return read_count(setting, &choice, field, error);
	case SETTING_TEXT:
	case SETTING_PATH:
		read_text(config, setting, &choice, field);
		return true;
	case SETTING_CHOICE:
		return read_enum(setting, &choice, field, error);
	default:
		*(struct value **)field = read_list(config, setting->type, &choice);
		return true;
	}
}

static struct value *applied_value(const struct config *config, const struct setting *setting,
                                   struct choice choice)
{
	const void *field = (const char *)config + setting->field;

	switch (setting->type) {
	case SETTING_BOOL:
		return choice.text.ptr ? value_bool(*(const bool *)field) : value_null();
	case SETTING_COUNT:
		return choice.text.ptr ? value_int(*(const int64_t *)field) : value_null();
	case SETTING_TEXT:
	case SETTING_PATH:
		return value_cstring(*(const char *const *)field);
	case SETTING_CHOICE:
		return value_string(chosen_text(setting, &choice));
	default:
		return value_retain(*(struct value *const *)field);
	}
}

/* Takes over `value`. */
static void remember(struct config *config, struct str keys, struct value *value,
                     struct choice choice)
{
	struct value *pair = value_in(&config->arena, value_tuple());

	list_push(pair, value);
	list_push(pair, choice.loc.file   ? value_cstring(config->file)
	                : choice.name.ptr ? value_printf("env: %.*s", STR_FMT(choice.name))
	                                  : value_cstring("default"));
	list_at(pair, 1)->loc = choice.loc;
	for (struct str key; str_next_field(&keys, ',', &key);)
		map_set_str(config->by_key, key, value_retain(pair));
}

static void choose_result_style(struct config *config)
{
	const struct value *pretty = map_get(config->by_key, "defaults.callback_format_pretty");

	if (str_in_words(str_c(config->stdout_callback), "yaml,community.general.yaml"))
		config->result_format = RESULT_YAML;
	if (value_is_nothing(list_at(pretty, 0)))
		config->result_is_pretty = config->result_format == RESULT_YAML;
}

bool config_load(struct config *config, struct error *error)
{
	const struct value *entries = NULL;

	*config = (struct config){ 0 };
	config->file = caller->find_config(&config->arena);
	if (config->file) {
		entries = value_in(&config->arena, config_file_read(config->file, error));
		if (!entries)
			return false;
	}
	config->entries = entries;
	config->by_key = value_in(&config->arena, value_map());
	remember(config, STR("file"), value_cstring(config->file), (struct choice){ 0 });
	for (const struct setting *setting = config_settings; setting->keys; setting++) {
		struct choice choice = choose(&config->arena, setting, entries);

		if (!apply(config, setting, choice, error))
			return false;
		if (setting->field == offsetof(struct config, forks) && config->forks < 1)
			return error_at(error, choice.loc, "the forks setting must be at least 1");
		if (setting->field == offsetof(struct config, fact_caching_connection) &&
		    config->fact_caching_connection)
			config->fact_cache_directory = resolve_path(
				config, str_c(config->fact_caching_connection), &choice);
		remember(config, str_c(setting->keys), applied_value(config, setting, choice),
		         choice);
	}
	/* The config lookup answers for settings that prov does without, too. */
	MAP_EACH (entry, entries)
		if (!map_get_str(config->by_key, entry->key->string))
			remember(config, entry->key->string, value_string(entry->value->string),
			         (struct choice){ .loc = entry->value->loc });
	choose_result_style(config);
	parsing_treat_repeats(config->duplicate_dict_key);
	config->ignored = config_find_ignored(&config->arena, entries);
	return true;
}

void config_free(struct config *config)
{
	arena_free(&config->arena);
	*config = (struct config){ 0 };
}

struct value *config_combine(const struct config *config, const struct value *weaker,
                             const struct value *stronger)
{
	if (config->hash_behaviour == HASH_MERGE)
		return value_merge(weaker, stronger);

	struct value *all = value_copy(weaker);

	map_update(all, stronger);
	return all;
}
