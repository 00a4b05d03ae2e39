#include "modules/facts/survey.h"

#include "base/table.h"
#include "modules/tool.h"

#include <stdlib.h>

/* Ten times what a host with thousands of mounts and interfaces says. */
#define WORDS_MAX 2000000

enum { STEP_PREAMBLE, STEP_FILES, STEP_PATHS, FIXED_STEPS };

struct survey survey_empty(struct arena *arena)
{
	return (struct survey){ .arena = arena,
		                .files = value_in(arena, value_map()),
		                .folders = value_in(arena, value_map()),
		                .outputs = value_in(arena, value_map()),
		                .environment = value_in(arena, value_map()),
		                .facts = value_in(arena, value_map()),
		                .warnings = value_in(arena, value_list()) };
}

void survey_add_path(struct survey *survey, struct str path)
{
	struct str folder, name;

	str_split_last(path, '/', &folder, &name);
	map_set_str(fact_map(survey->folders, arena_dup(survey->arena, folder)), name,
	            value_null());
}

/* grep writes PATH:LINE. */
static void read_files(struct survey *survey, struct str rest)
{
	struct buf *text = arena_buf(survey->arena);
	struct str line, path, current = STR("");

	while (str_next_line(&rest, &line)) {
		if (!str_split(line, ':', &path, &line))
			continue;
		if (!str_eq(path, current)) {
			map_set_str(survey->files, current, value_string(buf_str(text)));
			buf_truncate(text, 0);
			current = path;
		}
		buf_add(text, line);
		buf_add_char(text, '\n');
	}
	map_set_str(survey->files, current, value_string(buf_str(text)));
}

static void add_new_words(struct buf *line, struct table *seen, const char *words)
{
	struct str rest = str_c(words), word;

	while (str_next_word(&rest, &word)) {
		if (!table_get(seen, word))
			buf_printf(line, " %.*s", STR_FMT(word));
		table_put(seen, word, line);
	}
}

/* One process reads every file, and none is needed for the paths. */
static void plan_fixed_steps(struct arena *arena, const struct vec *collectors, struct step *steps)
{
	struct buf *files = arena_buf(arena), *paths = arena_buf(arena);
	struct table seen = { 0 };

	VEC_EACH (const struct collector, collector, collectors) {
		add_new_words(files, &seen, collector->files);
		buf_printf(paths, " %s", collector->paths ? collector->paths : "");
	}
	table_free(&seen, NULL);
	if (files->len > 0)
		steps[STEP_FILES].script =
			arena_printf(arena, "grep -s '' /dev/null%s", buf_c(files));
	steps[STEP_PATHS].script = arena_printf(arena,
	                                        "for prov_path in%s; do [ -e \"$prov_path\" ] && "
	                                        "printf '%%s\\n' \"$prov_path\"; done",
	                                        buf_c(paths));
}

/* Each word may become a value, or a map of them. */
static bool check_size(struct call *call, const struct step *steps, size_t count)
{
	size_t words = 0;

	for (size_t i = 0; i < count; i++) {
		struct str rest = steps[i].reply.out, word;

		if (!tool_check_size(call, "the host's answer", rest))
			return false;
		while (str_next_word(&rest, &word))
			if (++words > WORDS_MAX)
				return call_fail(call,
				                 "the host's facts are past the limit of %d words",
				                 WORDS_MAX);
	}
	return true;
}

bool survey_take(struct call *call, const struct vec *collectors, const char *preamble,
                 struct survey *survey)
{
	struct vec *probes = arena_vec(call->arena);
	struct step *steps;
	struct str path;

	VEC_EACH (const struct collector, collector, collectors)
		for (const struct probe *probe = collector->probes; probe && probe->name; probe++)
			vec_push(probes, probe);
	steps = arena_alloc(call->arena, (FIXED_STEPS + probes->len) * sizeof(*steps));
	steps[STEP_PREAMBLE].script = preamble;
	plan_fixed_steps(call->arena, collectors, steps);
	VEC_EACH (const struct probe, probe, probes)
		steps[FIXED_STEPS + probe_index].script = probe->script;

	survey->identity = target_identity(call->target, call->error);
	if (!survey->identity ||
	    !target_steps(call->target, steps, FIXED_STEPS + probes->len, call->error) ||
	    !check_size(call, steps, FIXED_STEPS + probes->len))
		return false;
	if (steps[STEP_FILES].reply.status > 2)
		return call_fail(call, "cannot read the host's files with grep: %.*s",
		                 STR_FMT(str_trim(steps[STEP_FILES].reply.err)));

	map_update(survey->environment, survey->identity->environment);
	fact_text(survey->environment, "PWD", survey->identity->directory);
	map_update(survey->environment, call->target->environment);
	read_files(survey, steps[STEP_FILES].reply.out);
	while (str_next_line(&steps[STEP_PATHS].reply.out, &path))
		survey_add_path(survey, path);
	VEC_EACH (const struct probe, probe, probes)
		fact_str(survey->outputs, probe->name, steps[FIXED_STEPS + probe_index].reply.out);
	return true;
}

#define FORMATTED(survey, format, out)                                                             \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		(out) = arena_own((survey)->arena, xvasprintf(format, arguments));                 \
		va_end(arguments);                                                                 \
	} while (0)

static struct str trimmed(const struct value *text)
{
	struct str whole = value_str(text), inner = str_trim(whole);

	if (!text)
		return (struct str){ 0 };
	return inner.len > 0 ? inner : STR("");
}

struct str survey_file(const struct survey *survey, const char *format, ...)
{
	const char *path;

	FORMATTED(survey, format, path);
	return trimmed(map_get(survey->files, path));
}

struct str survey_output(const struct survey *survey, const char *probe)
{
	return trimmed(map_get(survey->outputs, probe));
}

bool survey_has(const struct survey *survey, const char *format, ...)
{
	struct str folder, name;
	const char *path;

	FORMATTED(survey, format, path);
	str_split_last(str_c(path), '/', &folder, &name);
	return map_get_str(map_get_str(survey->folders, folder), name) != NULL;
}

struct value *survey_names(const struct survey *survey, const char *format, ...)
{
	struct value *names = value_in(survey->arena, value_list());
	const char *path;

	FORMATTED(survey, format, path);
	const struct value *folder = map_get(survey->folders, path);

	MAP_EACH (entry, folder)
		list_push(names, value_retain(entry->key));
	return names;
}
