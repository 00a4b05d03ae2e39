#include "target/shell.h"

#include "base/clock.h"
#include "base/words.h"
#include "target/request.h"

#include <stdlib.h>

/* bash reads a piped script a byte at a time, at about 1 ms a KB. */
#define INLINE_LIMIT_BASH ((size_t)32 << 10)
#define INLINE_LIMIT ((size_t)128 << 10)
#define EXIT_WAIT_MS 2000

/* What every request uses. The traps let a script clean up after the connection is cut. */
static const char framing[] =
	"trap : PIPE; trap '' HUP\n"
	"prov_sweep() { [ -z \"$prov_litter\" ] || eval \"rm -rf $prov_litter\"; }\n"
	"prov_litter=; trap prov_sweep EXIT\n"
	"prov_note() { printf '\\036%s%s\\n' $prov_nonce \"$1\"; }\n"
	"prov_end() { prov_note E$1; prov_note E$1 >&2; }\n"
	"prov_script() { command eval \"$1\"; }\n"
	"prov_step() { prov_script \"$1\"; set -- $?; prov_note $1; prov_note $1 >&2; }\n"
	"prov_receive() {\n"
	"  prov_note R >&8; head -c $1 <&7; set -- $?; prov_note P$1 >&8; return $1\n"
	"}\n"
	"prov_exists() {\n"
	"  for prov_path; do [ -e \"$prov_path\" ] || [ -L \"$prov_path\" ] && return; done\n"
	"  return 1\n"
	"}\n"
	/* As execvp() would end: 0, 126 or 127. `command -v` would also find builtins. */
	"prov_find() {\n"
	"  case $1 in */*) prov_rest=: ;; *) prov_rest=${PATH-/usr/bin:/bin}: ;; esac\n"
	"  prov_found=127\n"
	"  while [ -n \"$1\" ] && [ -n \"$prov_rest\" ]; do\n"
	"    prov_path=${prov_rest%%:*}; prov_rest=${prov_rest#*:}\n"
	"    prov_path=${prov_path:+$prov_path/}$1\n"
	"    [ -e \"$prov_path\" ] || continue\n"
	"    [ -x \"$prov_path\" ] && [ ! -d \"$prov_path\" ] && return\n"
	"    prov_found=126\n"
	"  done\n"
	"  return $prov_found\n"
	"}\n";

/*
 * Runs a program, after the request's own prov_enter. It writes to pipes of its own, so that a
 * child which outlives it cannot reach a later reply. It stays in the foreground, since `&` would
 * leave SIGINT ignored. prov_job tells prov_watch its process id, and then its status; meanwhile
 * the end of the shell's stdin (5) means that prov wants it stopped, or is gone. So does a broken
 * pipe, which may end the program before the watcher has woken.
 */
static const char running[] =
	"prov_run() {\n"
	"  { { prov_job \"$@\" 2>&1 | prov_watch 2>/dev/null; } 4>&1 | cat >&2; } 3>&1 | cat\n"
	"} 5<&0\n"
	/* A large input waits in a file without a name, which leaves stdin free. A cut
         * connection leaves it short, and then nothing runs. */
	"prov_run_spooled() {\n"
	"  { prov_path=$(mktemp) && { echo >\"$prov_path\" || ! rm \"$prov_path\"; }; } "
	"2>/dev/null ||\n"
	"    prov_path=$(mktemp -p /dev/shm) || return\n"
	"  { rm -f \"$prov_path\"; prov_receive $1 7<&0 8>&1 >&6 &&\n"
	"    [ $(wc -c <&4) = $1 ] && shift && prov_run \"$@\"\n"
	"  } 6>\"$prov_path\" 4<\"$prov_path\" 9<\"$prov_path\"\n"
	"}\n"
	"prov_job() { prov_with_input prov_start \"$@\"; echo $?; }\n"
	"prov_start() {\n"
	"  trap - HUP; prov_enter || exit\n"
	"  prov_find \"$1\" || { echo missing $?; exit; }\n"
	"  prov_own_pid; echo pid \"$prov_pid\"\n"
	"  exec ${prov_setsid:+\"$prov_setsid\"} \"$@\" >&3 2>&4 3>&- 4>&- 5<&- 6>&- 9<&-\n"
	"}\n"
	"prov_watch() {\n"
	"  read -r prov_line; prov_pid=${prov_line#pid } prov_status= prov_word=\n"
	/* A bare number is the status of a start that was cut short: never a process to kill. */
	"  case $prov_line in\n"
	"  pid\\ [0-9]*)\n"
	"    { read -r prov_line; trap '' TERM; prov_stop; } <&5 >/dev/null 3>&- 4>&- &\n"
	"    while read -r prov_line; do prov_word=$prov_status prov_status=$prov_line; done\n"
	"    kill $!; wait; trap prov_stop PIPE\n"
	"    [ -n \"$prov_status\" ] || prov_stop ;;\n"
	"  *) prov_status=$prov_line\n"
	"  esac\n"
	"  prov_note \"S$prov_status${prov_word:+ signal}\" >&3; prov_note S >&4\n"
	"}\n"
	"prov_stop() {\n"
	"  kill -TERM -$prov_pid || kill -TERM $prov_pid\n"
	"  for prov_line in 0 0.05 0.15 0.3 0.5 1; do\n"
	"    sleep $prov_line; kill -0 -$prov_pid || kill -0 $prov_pid || return\n"
	"  done\n"
	"  kill -KILL -$prov_pid || kill -KILL $prov_pid\n"
	"}\n";

/*
 * Prints five lines, the folder and the environment, and starts two programs. After become, the
 * login's folder may be closed to the new user, and many programs fail in such a place.
 */
static const char probe[] =
	"{ [ -r \"$PWD\" ] && [ -x \"$PWD\" ] || cd \"${HOME:-/tmp}\" || cd /tmp || cd /\n"
	"prov_own_pid() { IFS=' ' read -r prov_pid prov_rest </proc/self/stat; }\n"
	"prov_pid=; prov_own_pid\n"
	"if [ \"$prov_pid\" = $$ ]; then\n"
	"  while read -r prov_word prov_rest prov_line prov_rest; do\n"
	"    case $prov_word in Uid:) echo $prov_line ;; Gid:) echo $prov_line; break ;; esac\n"
	"  done </proc/self/status\n"
	"else\n"
	"  prov_own_pid() { prov_pid=$(exec /bin/sh -c 'echo $PPID'); }\n"
	"  id -u; id -g\n"
	"fi\n"
	"umask; echo \"${BASH_VERSION:+bash}\"\n"
	"case $(stat --help 2>&1) in *BusyBox*) echo busybox ;; *) echo ;; esac\n"
	"printf '%s\\000' \"$PWD\"\n"
	"cat /proc/self/environ || env | tr '\\n' '\\000'\n"
	"prov_setsid=; prov_find setsid && prov_setsid=$prov_path\n"
	"export LC_ALL=C; hash cat; } 2>/dev/null";

static bool next_number(struct str *rest, int base, uint32_t *out)
{
	struct str line;
	int64_t number;

	if (!str_next_line(rest, &line) || !str_to_int(line, base, &number))
		return false;
	*out = (uint32_t)number;
	return true;
}

static bool read_identity(struct shell *shell, struct str rest)
{
	struct identity *identity = &shell->identity;
	struct value *environment = value_in(&shell->arena, value_map());
	struct str kind, tools, field, name, value;

	if (!next_number(&rest, 10, &identity->uid) || !next_number(&rest, 10, &identity->gid) ||
	    !next_number(&rest, 8, &identity->umask) || !str_next_line(&rest, &kind) ||
	    !str_next_line(&rest, &tools) || !str_next_field(&rest, '\0', &field))
		return false;
	shell->inline_limit = str_is(kind, "bash") ? INLINE_LIMIT_BASH : INLINE_LIMIT;
	identity->busybox = str_is(tools, "busybox");
	identity->directory = arena_dup(&shell->arena, field);
	while (str_next_field(&rest, '\0', &field))
		if (str_split(field, '=', &name, &value))
			map_set_str(environment, name, value_string(value));
	identity->environment = environment;
	return true;
}

const char *shell_start_directory(const struct target *target)
{
	return target->login->kind == LOGIN_LOCAL ? target->local_directory : NULL;
}

static bool prepare(struct target *target, struct shell *shell, struct error *error)
{
	const char *directory = shell_start_directory(target);
	struct buf *text = arena_buf(target->arena);
	struct request request = { 0 };
	struct reply reply;

	if (directory)
		buf_printf(text, "CDPATH= cd -P -- %s\n", words_quoted(target->arena, directory));
	buf_printf(text, "%s%s%s", framing, running, probe);
	request.text = buf_str(text);
	if (!request_send(target, shell, &request, &reply, error))
		return false;
	if (!read_identity(shell, reply.out))
		return error_set(error, "the host's /bin/sh does not answer like a POSIX shell");
	return true;
}

struct shell *shell_open(struct target *target, struct connection *connection, struct str key,
                         bool *no_room, struct error *error)
{
	struct channel *channel = channel_open(connection, target->become, no_room, error);
	struct shell *shell;

	if (!channel)
		return NULL;
	shell = xcalloc(1, sizeof(*shell));
	shell->channel = channel;
	shell->key = (struct str){ arena_dup(&shell->arena, key), key.len };
	if (target->become)
		shell->become_user = arena_dup(&shell->arena, str_c(target->become->user));
	if (prepare(target, shell, error))
		return shell;
	shell_close(shell);
	return NULL;
}

/* Throws away what arrives, which belongs to no request. */
static enum channel_state listen_until(struct shell *shell, int64_t deadline)
{
	struct buf stray = { 0 };
	struct error ignored;
	enum channel_state state =
		channel_exchange(shell->channel, NULL, &stray, &stray, deadline, &ignored);

	buf_free(&stray);
	return state;
}

bool shell_is_usable(struct shell *shell)
{
	return !shell->spent && listen_until(shell, clock_ms()) == CHANNEL_OPEN;
}

void shell_close(struct shell *shell)
{
	channel_close(shell->channel);
	arena_free(&shell->arena);
	free(shell);
}

void shell_close_and_wait(struct shell *shell)
{
	int64_t deadline = clock_ms() + EXIT_WAIT_MS;

	channel_send_eof(shell->channel);
	while (listen_until(shell, deadline) == CHANNEL_OPEN && clock_ms() < deadline)
		continue;
	shell_close(shell);
}
