#include "cli/play_source.h"

#include "base/document.h"
#include "base/file.h"
#include "base/path.h"
#include "load/plays_file/plays_file.h"
#include "python/python.h"
#include "remote/remote.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STDIN_NAME "<stdin>"

/* The variable may hold keys, so the programs that prov starts do not inherit it. */
static bool take_variable(const char *name, struct buf *text)
{
	char *value = getenv(name);

	if (!value)
		return false;
	buf_add_c(text, value);
	explicit_bzero(value, strlen(value));
	unsetenv(name);
	return true;
}

/* Linux lets one variable hold only 128 KiB, so a longer text goes on in further ones. */
static bool take_variables(const char *name, struct buf *text, struct error *error)
{
	struct arena arena = { 0 };
	int part = 1;

	if (!take_variable(name, text))
		return error_of(error, ERROR_USAGE, NO_LOC,
		                "--from-env: the environment variable %s is not set", name);
	while (take_variable(arena_printf(&arena, "%s_PART_%d", name, part), text))
		part++;
	arena_free(&arena);
	return true;
}

static bool read_once(const char *variable, const char *operand, struct buf *text,
                      struct error *error)
{
	if (remote_is_on_bastion()) {
		buf_add(text, remote_handover());
		return true;
	}
	if (variable)
		return take_variables(variable, text, error);
	return strcmp(operand, "-") == 0 ? file_read_fd(STDIN_FILENO, "standard input", text, error)
	                                 : file_read(operand, text, error);
}

static bool read_text(const struct source_command *command, struct play_source *source,
                      struct session *session, const char *variable)
{
	const char *name = value_c(list_at(source->names, 0));
	struct buf *text = arena_secret_buf(&session->arena);
	struct error *error = &session->error;

	if (!read_once(variable, name, text, error))
		return false;
	/* A bastion is handed the text as it was decoded. */
	if (command->decode && !remote_is_on_bastion() && !command->decode(text, error))
		return false;
	name = strcmp(name, "-") == 0 ? STDIN_NAME : name;
	source->text = buf_str(text);
	source->document = value_in(&session->arena, document_parse(source->text, name, error));
	if (!source->document || plays_file_is(source->document) || list_len(source->document))
		return source->document;
	error_format(error, ERROR_SYNTAX, source->document->loc,
	             "%s holds neither a plays file nor a list of plays", name);
	return source->document->type == V_MAP &&
	       error_hint(error, "each play of a playbook starts with \"- \"");
}

static bool is_stream(const char *operand)
{
	return strcmp(operand, "-") == 0 ||
	       (file_exists(operand) && !file_is_regular(operand) && !file_is_directory(operand));
}

/* What cannot be read is left to the playbook loader, which says why. */
static void find_plays_file(struct play_source *source, struct arena *arena, const char *operand)
{
	const char *path = path_absolute(arena, operand);
	struct error ignored;
	struct value *document = file_is_regular(path) ? document_load(path, &ignored) : NULL;

	if (!plays_file_is(document)) {
		value_release(document);
		return;
	}
	source->document = value_in(arena, document);
	source->path = path;
	source->directory = path_dirname(arena, path);
}

static bool read_source(const struct source_command *command, struct play_source *source,
                        struct session *session, const struct value *given,
                        const struct value *operands)
{
	struct arena *arena = &session->arena;
	const char *variable = flag_text(given, "from-env");
	const char *first = value_c(list_at(operands, 0));

	*source = (struct play_source){ operands, .directory = path_absolute(arena, ".") };
	if (variable && first)
		return error_of(&session->error, ERROR_USAGE, NO_LOC,
		                "give either --from-env or a file, not both");
	if (variable) {
		struct value *names = value_in(arena, value_list());

		list_push(names, value_printf("$%s", variable));
		source->names = names;
		return read_text(command, source, session, variable);
	}
	if (list_len(operands) == 1 &&
	    (remote_is_on_bastion() ? remote_handover().ptr != NULL : is_stream(first)))
		return read_text(command, source, session, NULL);
	LIST_EACH (operand, operands) {
		find_plays_file(source, arena, value_c(operand));
		if (list_len(operands) > 1 && (source->document || str_is(operand->string, "-")))
			return error_of(&session->error, ERROR_USAGE, NO_LOC,
			                "%s must be the only file on the command line",
			                source->document ? "a plays file" : "-");
	}
	return true;
}

/* The inventory, which is read first, may need a plugin that lies beside a playbook. */
static enum exit_status run_on_playbooks(const struct source_command *command,
                                         struct session *session, const struct play_source *source)
{
	LIST_EACH (name, source->names) {
		const char *path = path_absolute(&session->arena, value_c(name));

		if (source->document || file_is_regular(path))
			python_add_directory(source->document ? source->directory
			                                      : path_dirname(&session->arena, path),
			                     true);
	}
	return command->on_playbooks(session, source);
}

bool play_source_is_named(const struct source_command *command, const struct value *given,
                          const struct value *operands)
{
	if (list_len(operands) > 0 || flag_count(given, "from-env"))
		return true;
	usage_error("name a playbook: prov %s site.yml -i hosts", command->name);
	return false;
}

enum exit_status play_source_run(const struct source_command *command, const struct value *given,
                                 const struct value *operands)
{
	struct session session;
	struct play_source source;
	enum exit_status status;

	if (!play_source_is_named(command, given, operands))
		return EXIT_USAGE;
	if (!session_configure(&session, given) ||
	    !read_source(command, &source, &session, given, operands))
		status = exit_with(&session.error);
	else if (plays_file_is(source.document))
		status = command->on_plays_file(&session, &source);
	else
		status = run_on_playbooks(command, &session, &source);
	if (command->on_end)
		status = command->on_end(&session, status);
	session_close(&session);
	return status;
}

void play_source_load(const struct play_source *source, struct loader *loader, const char *name,
                      struct vec *plays)
{
	if (source->document)
		load_plays(loader, source->document, source->directory, plays);
	else
		load_playbook(loader, name, plays);
}
