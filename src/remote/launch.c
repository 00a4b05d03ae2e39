#include "remote/launch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/words.h"
#include "remote/bundle.h"
#include "remote/message.h"
#include "transport/excerpt.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#define MAX_LINE_SIZE 4096

static const char functions[] =
#include "remote/launch.sh.inc"
	;

struct launch {
	struct arena arena;
	struct connection *connection;
	const struct remote *remote;
	struct bundle bundle;
	const char *machine;
	struct channel *channel;
	struct buf out, err;
	struct error *error;
};

/* Adds a line that runs one of `functions`. The arguments end with NULL. */
static void add_call(struct buf *script, const char *function, const char *const *arguments)
{
	buf_add_c(script, function);
	for (; *arguments; arguments++)
		words_add(script, str_c(*arguments));
	buf_add_char(script, '\n');
}

#define ADD_CALL(script, function, ...)                                                            \
	add_call(script, function, (const char *[]){ __VA_ARGS__, NULL })

static bool fail_with_stderr(struct launch *launch, const char *what)
{
	struct buf *said = arena_buf(&launch->arena);

	excerpt_add(said, buf_str(&launch->err));
	return error_set(launch->error, "%s%s%s", what, said->len ? ": " : "", buf_c(said));
}

/* Sends `input`, and returns the next line of output; or NULL. */
static const char *exchange_line(struct launch *launch, struct str input)
{
	struct str line, rest;

	while (!str_split(buf_str(&launch->out), '\n', &line, &rest)) {
		enum channel_state state =
			channel_exchange(launch->channel, &input, &launch->out, &launch->err,
		                         NO_DEADLINE, launch->error);

		if (state == CHANNEL_FAILED)
			return NULL;
		excerpt_trim(&launch->err);
		if (state == CHANNEL_ENDED || launch->out.len > MAX_LINE_SIZE)
			return "";
	}

	const char *copy = arena_dup(&launch->arena, line);

	buf_drop_front(&launch->out, line.len + 1);
	return copy;
}

static bool add_installer(struct launch *launch, struct buf *script)
{
	const struct remote *remote = launch->remote;
	struct buf *text = arena_buf(&launch->arena);

	if (!file_read(remote->installer, text, launch->error))
		return false;
	if (memchr(buf_c(text), '\0', text->len))
		return error_set(launch->error, "%s is not a script: it holds a NUL byte",
		                 remote->installer);
	ADD_CALL(script, "launch_installer", buf_c(text),
	         remote->installer_directory ? remote->installer_directory : ".");
	return true;
}

static void add_start(struct launch *launch, struct buf *script)
{
	const struct remote *remote = launch->remote;
	const char *area = remote->keep ? BASTION_KEPT : BASTION_RUNS;

	if (remote->program)
		ADD_CALL(script, "launch_installed", remote->program, BASTION_COMMAND, area);
	else
		ADD_CALL(script, "launch_bundle", launch->machine, launch->bundle.hash,
		         BUNDLE_LOADER, BUNDLE_PROGRAM, BASTION_COMMAND, area);
}

/* Each script is one compound command, so that the shell has read all of it before it runs any. */
static const char *start(struct launch *launch)
{
	const struct remote *remote = launch->remote;
	const struct become root = { "sudo", "root", remote->become_password };
	struct buf *script = arena_buf(&launch->arena);
	bool no_room;

	buf_printf(script, "{\n%s", functions);
	ADD_CALL(script, "launch_find_home", remote->directory ? remote->directory : "");
	if (remote->installer && !add_installer(launch, script))
		return NULL;
	add_start(launch, script);
	buf_add_c(script, "}\n");
	launch->channel = channel_open(launch->connection, remote->sudo ? &root : NULL, &no_room,
	                               launch->error);
	return launch->channel ? exchange_line(launch, buf_str(script)) : NULL;
}

static bool expect(struct launch *launch, const char *line, const char *wanted)
{
	return line &&
	       (str_is(str_c(line), wanted) || fail_with_stderr(launch, "cannot upload prov"));
}

static bool upload_bundle(struct launch *launch, bool gzip)
{
	struct arena *arena = &launch->arena;
	struct buf *script = arena_buf(arena), *files = arena_buf(arena), *bytes = arena_buf(arena);
	uint64_t blocks = 0;

	if (!bundle_pack(&launch->bundle, gzip, bytes, launch->error))
		return false;
	VEC_EACH (const struct bundle_file, file, launch->bundle.files) {
		buf_printf(files, " %s %" PRIu64, words_quoted(arena, file->name),
		           bundle_blocks(file));
		blocks += bundle_blocks(file);
	}
	buf_printf(script, "(launch_receive %zu '%s' %d %" PRIu64 "%s) || exit\n", bytes->len,
	           gzip ? "gzip -dc" : "cat", BUNDLE_BLOCK, blocks, buf_c(files));
	return expect(launch, exchange_line(launch, buf_str(script)), "send") &&
	       expect(launch, exchange_line(launch, buf_str(bytes)), "stored");
}

static bool check_greeting(struct launch *launch, struct str line)
{
	struct error *error = launch->error;
	struct buf *detail = arena_buf(&launch->arena);
	struct str word, rest;

	if (str_is(line, BASTION_GREETING))
		return true;
	str_split(line, ' ', &word, &rest);
	excerpt_add(detail, rest);
	if (str_is(word, "foreign")) {
		error_format(error, ERROR_GENERAL, NO_LOC,
		             "it is %s, and this prov is built for another architecture, %s",
		             buf_c(detail), launch->machine);
		return error_hint(error, "install prov there and add --remote-prov prov "
		                         "(skip_install in a plays file), or use --jump");
	}
	if (str_is(word, "unsafe")) {
		error_format(error, ERROR_GENERAL, NO_LOC,
		             "another user could change what %s holds", buf_c(detail));
		return error_hint(error,
		                  "it must be a directory of the login's own that nobody else "
		                  "can write to or replace; --remote-dir names another place");
	}
	if (str_is(word, "installer"))
		return fail_with_stderr(launch,
		                        arena_printf(&launch->arena, "%s exited with status %s",
		                                     launch->remote->installer, buf_c(detail)));
	if (str_is(word, "ready"))
		return error_set(error, "the prov that is installed there is of another version");
	fail_with_stderr(launch, "prov does not start there");
	return error_hint(error,
	                  launch->remote->program
	                          ? "it must be installed, in the same version as here"
	                          : "if its directory cannot be written or allows no programs, "
	                            "name another with --remote-dir");
}

static bool run(struct launch *launch)
{
	struct utsname system;

	uname(&system);
	launch->machine = arena_printf(&launch->arena, "%s %s", system.sysname, system.machine);
	if (!launch->remote->program &&
	    !bundle_list(&launch->arena, launch->remote->installs_roles ? BUNDLE_LIBARCHIVE : 0,
	                 &launch->bundle, launch->error))
		return false;

	const char *line = start(launch);

	if (launch->bundle.files && str_has_prefix(str_c(line), "missing ")) {
		struct buf *again = arena_buf(&launch->arena);

		if (!upload_bundle(launch, str_has_suffix(str_c(line), "gzip")))
			return false;
		add_start(launch, again);
		line = exchange_line(launch, buf_str(again));
	}
	return line && check_greeting(launch, str_c(line));
}

struct channel *launch_on_bastion(struct connection *connection, const struct remote *remote,
                                  struct buf *early, struct error *error)
{
	struct launch launch = { .connection = connection, .remote = remote, .error = error };

	if (!run(&launch)) {
		channel_close(launch.channel);
		launch.channel = NULL;
	}
	buf_add(early, buf_str(&launch.out));
	buf_free(&launch.out);
	buf_free(&launch.err);
	arena_free(&launch.arena);
	return launch.channel;
}
