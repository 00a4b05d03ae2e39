#include "python/ansible.h"

#include "base/caller.h"
#include "base/document.h"
#include "base/file.h"
#include "base/installation.h"
#include "base/json.h"
#include "base/path.h"
#include "base/version.h"
#include "python/embedded.h"
#include "python/provider.h"
#include "python/state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OLDEST_MINOR 14

void ansible_prepare(struct arena *arena, const struct value *command, const char *file,
                     struct process *process)
{
	struct value *own = value_in(arena, embedded_environment(file));
	const char *const rest[] = { "-X", "utf8", "-c", EMBEDDED_START, file ? file : "helper" };
	struct vec *argv = arena_vec(arena), *environment = arena_vec(arena);
	const char *config_file = python_lock()->settings.config_file;

	if (config_file)
		map_set(own, "ANSIBLE_CONFIG", value_cstring(config_file));
	python_unlock();
	LIST_EACH (word, command)
		vec_push(argv, value_c(word));
	for (size_t i = 0; i < COUNT_OF(rest); i++)
		vec_push(argv, rest[i]);
	vec_push(argv, NULL);
	MAP_EACH (entry, own)
		vec_push(environment,
		         arena_printf(arena, "%s=%s", value_c(entry->key), value_c(entry->value)));
	for (char **variable = environ; *variable; variable++) {
		if (!map_get_str(own, (struct str){ *variable, strcspn(*variable, "=") }))
			vec_push(environment, *variable);
	}
	vec_push(environment, NULL);
	process->argv = (const char *const *)argv->items;
	process->environment = (const char *const *)environment->items;
}

/* The programs of that name, in the order of the PATH, but for links to a prov. */
static const struct vec *find_programs(struct arena *arena, const char *name)
{
	struct str rest = str_c(name && !strchr(name, '/') ? getenv("PATH") : NULL), directory;
	struct vec *programs = arena_vec(arena);

	if (name && strchr(name, '/') && !installation_is_prov(path_absolute(arena, name)))
		vec_push(programs, path_absolute(arena, name));
	while (str_next_field(&rest, ':', &directory)) {
		const char *path = path_join(arena, arena_dup(arena, directory), name);

		if (access(path, X_OK) == 0 && file_is_regular(path) && !installation_is_prov(path))
			vec_push(programs, path);
	}
	return programs;
}

/* The words of the #! line; none unless they start a Python. */
static struct value *python_of_script(struct arena *arena, const char *path)
{
	struct value *words = value_in(arena, value_list());
	struct buf *text = arena_buf(arena);
	struct str rest, line, word;
	struct error ignored;

	if (!path || !file_read(path, text, &ignored))
		return words;
	rest = buf_str(text);
	if (str_next_line(&rest, &line) && str_take_prefix(&line, "#!") &&
	    (str_contains(line, "/python") || str_contains(line, " python")))
		while (str_next_word(&line, &word))
			list_push(words, value_string(word));
	return words;
}

struct value *ansible_likely_python(void)
{
	struct python_state *state = python_lock();
	struct arena *arena = &state->arena;
	struct value *path;

	if (!state->likely_python) {
		const struct vec *programs = find_programs(arena, state->settings.ansible_playbook);
		const char *program = programs->len ? programs->items[0] : NULL;
		const char *first = value_c(list_at(python_of_script(arena, program), 0));
		bool is_python = first && str_has_prefix(str_c(path_basename(first)), "python");

		state->likely_python = is_python ? first : "/usr/bin/python3";
	}
	path = value_cstring(state->likely_python);
	python_unlock();
	return path;
}

static bool output_of(struct arena *arena, struct process *process, struct str *out,
                      struct error *error)
{
	struct str before, last;
	int status;

	process->out = arena_buf(arena);
	process->err = arena_buf(arena);
	if (!process_run(process, &status, error))
		return false;
	*out = buf_str(process->out);
	str_split_last(str_trim(buf_str(process->err)), '\n', &before, &last);
	return status == 0 || error_set(error, "%s failed: %.*s", process->argv[0], STR_FMT(last));
}

/*
 * For a wrapper such as pyenv's. The line is "python version = 3.11.2 (...) [...] (PATH)".
 * The command stays empty if the program turns out to be a prov.
 */
static bool ask_for_python(struct arena *arena, const char *program, struct value *command,
                           struct error *error)
{
	struct process process = { .argv = (const char *const[]){ program, "--version", NULL } };
	struct str rest, line, before, path;

	if (!output_of(arena, &process, &rest, error))
		return false;
	if (str_contains(rest, PROV_VERSION_LINE) || str_has_prefix(rest, "prov "))
		return true;
	while (str_next_line(&rest, &line)) {
		if (str_contains(line, "python version") &&
		    str_split_last(line, '(', &before, &path)) {
			list_push(command, value_string(str_trim_right(path, ")")));
			return true;
		}
	}
	return error_set(error, "`%s --version` names no Python", program);
}

static bool is_recent(const char *version)
{
	struct str major, rest, minor;
	int64_t number;

	str_split(str_c(version), '.', &major, &rest);
	str_split(rest, '.', &minor, &rest);
	return !str_is(major, "2") || (str_to_int(minor, 10, &number) && number >= OLDEST_MINOR);
}

/* The first program of that name that is Ansible's, and the command that starts its Python. */
static const char *find_real_program(struct arena *arena, const char *name, struct value **command,
                                     struct error *error)
{
	const struct vec *programs = find_programs(arena, name);

	VEC_EACH (const char, program, programs) {
		*command = python_of_script(arena, program);
		if (list_len(*command) == 0 && !ask_for_python(arena, program, *command, error))
			return NULL;
		if (list_len(*command) > 0)
			return program;
	}
	if (name && strchr(name, '/'))
		error_set(error, "%s is prov itself, and not ansible-core", name);
	else
		error_set(error, "ansible-core is not installed (no %s is on the PATH)",
		          name ? name : "ansible-playbook");
	return NULL;
}

bool ansible_locate_local(struct arena *arena, struct ansible *ansible, struct error *error)
{
	const char *name = python_lock()->settings.ansible_playbook;

	python_unlock();

	struct value *command = NULL;
	const char *program = find_real_program(arena, name, &command, error);
	const struct value *found;
	struct process process = { 0 };
	struct str out;

	if (!program)
		return false;
	ansible_prepare(arena, command, "locate", &process);
	if (!output_of(arena, &process, &out, error) ||
	    !(found = value_in(arena, json_parse(out, NULL, false, error))))
		return error_prefix(error, "the ansible-core of %s does not work", program);
	*ansible = (struct ansible){ value_c(map_get(found, "version")),
		                     value_c(map_get(found, "package")),
		                     value_c(map_get(found, "executable")), command,
		                     map_get(found, "path") };
	return is_recent(ansible->version) ||
	       error_set(error, "%s is of Ansible %s, and prov needs ansible-core 2.%d or later",
	                 program, ansible->version, OLDEST_MINOR);
}

const struct ansible *ansible_find(struct error *error)
{
	struct python_state *state = python_lock();
	const struct ansible *ansible;

	if (!state->ansible && !state->no_ansible) {
		struct ansible *found = ARENA_NEW(&state->arena, struct ansible);
		struct error *why = ARENA_NEW(&state->arena, struct error);

		if (caller->python->locate(&state->arena, found, why)) {
			state->ansible = found;
		} else {
			state->no_ansible = why;
			why->kind = why->kind == ERROR_CANCELLED ? why->kind : ERROR_UNSUPPORTED;
			error_hint(why, ANSIBLE_INSTALL_HINT);
		}
	}
	ansible = state->ansible;
	if (!ansible)
		*error = *state->no_ansible;
	python_unlock();
	return ansible;
}

/* Each release lists the Pythons that its modules run on. */
const struct value *ansible_host_pythons(struct arena *arena, struct error *error)
{
	struct python_state *state = python_lock();
	const struct value **names = &state->settings.interpreter_fallback;
	const struct ansible *ansible;
	struct value *kept;

	ansible = list_len(*names) ? NULL : ansible_find(error);
	if (ansible && ansible->host_pythons) {
		*names = ansible->host_pythons;
	} else if (ansible) {
		const struct value *settings = value_in(
			&state->arena,
			document_load(path_join(arena, ansible->package, "config/base.yml"),
		                      error));

		*names = map_get(map_get(settings, "INTERPRETER_PYTHON_FALLBACK"), "default");
		if (settings && !*names)
			error_set(error, "ansible-core %s lists no Pythons", ansible->version);
	}
	kept = list_len(*names) ? value_in(arena, value_retain(*names)) : NULL;
	python_unlock();
	return kept;
}

const char *ansible_host_python(struct arena *arena)
{
	const char *name = python_lock()->settings.interpreter;

	name = name ? arena_dup(arena, str_c(name)) : NULL;
	python_unlock();
	return name;
}
