#include "module_utils/foreign/external.h"

#include "base/convert.h"
#include "base/json.h"
#include "base/path.h"
#include "base/regex.h"
#include "base/words.h"
#include "module_utils/foreign/foreign_result.h"
#include "module_utils/foreign/python_module.h"
#include "module_utils/upload.h"
#include "python/ansible.h"
#include "python/collections.h"

#include <string.h>

#define JSON_PLACEHOLDER "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"
#define COMMON_PLACEHOLDER "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>"
/* A file with a NUL this early is a compiled program. */
#define BINARY_PROBE_LENGTH 1024

#define NEEDS_PYTHON_LIBRARY                                                                       \
	"^[ \\t]*(from|import) +(ansible\\.module_utils|"                                          \
	"ansible_collections\\.\\w+\\.\\w+\\.plugins\\.module_utils)|"                             \
	"^[ \\t]*from +\\.\\.+\\S* +import |" COMMON_PLACEHOLDER
#define NEEDS_POWERSHELL "\\A#!powershell|^# ?POWERSHELL_COMMON|^#(Ansible)?Requires -"

/* How the program takes its arguments. */
enum protocol {
	PROTOCOL_BINARY,    /* a file of JSON */
	PROTOCOL_WANT_JSON, /* the same, for a script */
	PROTOCOL_INLINE,    /* JSON in place of JSON_PLACEHOLDER */
	PROTOCOL_KEY_VALUE, /* a file of key=value words */
	PROTOCOL_PYTHON,    /* JSON for Ansible's library to read */
};

struct external {
	struct module module; /* first, so that call->module leads here */
	const char *path;
	struct str program;
	enum protocol protocol;
};

static struct value *arguments_of(const struct call *call)
{
	struct value *all = value_in(call->arena, value_map());

	map_update(all, call->args);
	map_set(all, "_ansible_check_mode", value_bool(call->check));
	map_set(all, "_ansible_diff", value_bool(call->diff));
	map_set(all, "_ansible_verbosity", value_int(call->verbosity));
	map_set(all, "_ansible_module_name", value_cstring(call->controller->module_name(call)));
	map_set(all, "_ansible_shell_executable", value_cstring("/bin/sh"));
	return all;
}

static struct str encode_arguments(const struct call *call, enum protocol protocol)
{
	const struct value *all = arguments_of(call);
	struct buf *text = arena_buf(call->arena);

	if (protocol != PROTOCOL_KEY_VALUE) {
		json_write(text, all, NULL);
		return buf_str(text);
	}
	MAP_EACH (entry, all) {
		words_quote(text, str_c(value_text(call->arena, entry->key)));
		buf_add_char(text, '=');
		words_quote(text, str_c(value_text(call->arena, entry->value)));
		buf_add_char(text, ' ');
	}
	return buf_str(text);
}

/* The script's #! line, unless a variable such as ansible_python_interpreter replaces it. */
static bool add_interpreter(struct call *call, const struct external *external, struct buf *line)
{
	struct str rest = str_skip_bom(external->program), first = { 0 }, word = { 0 };
	const struct value *chosen;
	const char *program, *name;

	str_next_line(&rest, &first);
	if (!str_take_prefix(&first, "#!") || !str_next_word(&first, &word))
		return call_fail(call, "%s has no #! line to name its interpreter", external->path);
	program = arena_dup(call->arena, word);
	name = path_basename(program);
	if (!call->controller->target_variable(
		    call, arena_printf(call->arena, "ansible_%s_interpreter", name), &chosen))
		return false;
	if (value_c(chosen) && !str_has_prefix(value_str(chosen), "auto"))
		buf_add(line, value_str(chosen));
	else if (strcmp(name, "python") == 0)
		buf_printf(line, "\"$(command -v python3 || echo %s)\"",
		           words_quoted(call->arena, program));
	else
		words_quote(line, word);
	while (str_next_word(&first, &word))
		words_add(line, word);
	return true;
}

static const char *import_name(struct arena *arena, const char *name)
{
	struct str collection, rest;

	if (!collection_split(str_c(name), &collection, &rest))
		return arena_printf(arena, "ansible.legacy.%s", name);
	if (str_is(collection, BUILTIN_COLLECTION))
		return arena_printf(arena, "ansible.modules.%.*s", STR_FMT(rest));
	return arena_printf(arena, "ansible_collections.%.*s.plugins.modules.%.*s",
	                    STR_FMT(collection), STR_FMT(rest));
}

/* As in Ansible, only a #! line for plain `python` leaves the choice to the host's settings. */
static bool prepare_python(struct call *call, const struct external *external,
                           struct python_module *python)
{
	struct str rest = str_skip_bom(external->program), first = { 0 }, word = { 0 };
	struct buf *line = arena_buf(call->arena);

	*python = (struct python_module){ import_name(call->arena, external->module.name),
		                          external->program, .arguments = arguments_of(call) };
	str_next_line(&rest, &first);
	if (!str_take_prefix(&first, "#!") || !str_next_word(&first, &word) ||
	    str_has_suffix(word, "/python") || str_is(str_trim(first), "python"))
		return true;
	if (!add_interpreter(call, external, line))
		return false;
	python->interpreter = buf_c(line);
	return true;
}

bool external_prepare(struct call *call, struct command *command)
{
	const struct external *external = (const struct external *)call->module;
	struct python_module python;

	if (external->protocol == PROTOCOL_PYTHON)
		return prepare_python(call, external, &python) &&
		       python_module_command(call, &python, command);

	struct upload upload = { path_basename(external->path), external->program,
		                 encode_arguments(call, external->protocol) };
	struct buf *line = arena_buf(call->arena);

	if (external->protocol != PROTOCOL_BINARY && !add_interpreter(call, external, line))
		return false;
	buf_add_c(line, " " UPLOADED_PROGRAM);
	if (external->protocol == PROTOCOL_INLINE) {
		struct buf *filled = arena_buf(call->arena);

		buf_add_replaced(filled, upload.program, STR(JSON_PLACEHOLDER), upload.data);
		upload.program = buf_str(filled);
	} else {
		buf_add_c(line, " " UPLOADED_DATA);
	}
	upload.line = buf_c(line);
	*command = upload_command(call, &upload);
	command->effect = EFFECT_UNKNOWN;
	return true;
}

static bool run(struct call *call)
{
	const struct external *external = (const struct external *)call->module;
	struct python_module python;
	struct command command;
	struct reply reply;

	if (call->is_plan && external->protocol != PROTOCOL_PYTHON &&
	    !str_contains(external->program, "_ansible_check_mode"))
		return result_not_run(call, "the module does not read _ansible_check_mode");

	bool ran = external->protocol == PROTOCOL_PYTHON
	                   ? prepare_python(call, external, &python) &&
	                             python_module_send(call, &python, &reply)
	                   : external_prepare(call, &command) &&
	                             target_run(call->target, &command, &reply, call->error);

	return ran && foreign_result_read(call, &reply);
}

bool module_is_external(const struct module *module)
{
	return module->run == run;
}

static enum protocol protocol_of(struct str program)
{
	if (str_find(str_slice(program, 0, BINARY_PROBE_LENGTH), STR("\0")) != STR_NOT_FOUND)
		return PROTOCOL_BINARY;
	if (str_contains(program, JSON_PLACEHOLDER))
		return PROTOCOL_INLINE;
	return str_contains(program, "WANT_JSON") ? PROTOCOL_WANT_JSON : PROTOCOL_KEY_VALUE;
}

static bool has_line(struct arena *arena, struct str program, const char *pattern)
{
	struct error ignored;
	struct regex *regex = regex_compile(arena, str_c(pattern), REGEX_MULTILINE, &ignored);

	return regex && regex_run(regex, program, REGEX_SEARCH, &ignored) == REGEX_MATCHED;
}

static bool use_python(struct arena *arena, struct external *external, struct error *error)
{
	struct buf *program = arena_buf(arena);

	if (!ansible_find(error))
		return error_prefix(error, "the module '%s' (%s) is in Python",
		                    external->module.name, external->path);
	buf_add_replaced(program, external->program, STR(COMMON_PLACEHOLDER),
	                 STR("from ansible.module_utils.basic import *"));
	external->program = buf_str(program);
	external->protocol = PROTOCOL_PYTHON;
	external->module.flags |= MODULE_PYTHON;
	return true;
}

struct module *module_external(struct arena *arena, const char *name, const char *path,
                               struct str text, struct error *error)
{
	static const struct param no_params[] = { { 0 } };
	struct external *external = ARENA_NEW(arena, struct external);
	struct buf *program = arena_buf(arena);

	buf_add(program, text);
	*external = (struct external){
		.module = { .name = arena_dup(arena, str_c(name)),
		            .summary = "A module of this project.",
		            .params = no_params,
		            .flags = MODULE_ANY_PARAMS | MODULE_FOREIGN,
		            .run = run },
		.path = arena_dup(arena, str_c(path)),
		.program = buf_str(program),
		.protocol = protocol_of(buf_str(program)),
	};
	if (external->protocol == PROTOCOL_BINARY)
		return &external->module;
	if (has_line(arena, external->program, NEEDS_PYTHON_LIBRARY))
		return use_python(arena, external, error) ? &external->module : NULL;
	if (!has_line(arena, external->program, NEEDS_POWERSHELL))
		return &external->module;
	error_format(error, ERROR_UNSUPPORTED, NO_LOC, "prov has no module '%s': %s is for Windows",
	             name, path);
	return NULL;
}
