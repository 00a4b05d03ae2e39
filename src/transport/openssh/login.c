#include "transport/openssh/login.h"

#include "base/secret.h"
#include "base/warning.h"
#include "transport/openssh/arguments.h"
#include "transport/openssh/askpass.h"
#include "transport/ssh/bastion.h"

#include <string.h>

/* What a login is for: a master, unless it has a command. */
struct purpose {
	struct program *program;
	const char *command;
	bool terminal;
};

/* The first that ssh's words contain says what went wrong. */
static const struct sign {
	const char *words;
	enum login_failure failure;
	const char *message; /* as the same failure starts with libssh */
} signs[] = {
	{ "Host key verification failed", FAILURE_FINAL, "the host key of" },
	{ "Permission denied (", FAILURE_REFUSED, "login refused for" },
	{ "authentication failures", FAILURE_REFUSED, "login refused for" },
	{ "Could not resolve hostname", FAILURE_NETWORK, "cannot resolve the host name of" },
	{ "connect to host", FAILURE_NETWORK, "cannot connect to" },
	{ "forwarding request failed", FAILURE_NETWORK, "cannot connect to" },
	{ "timed out", FAILURE_NETWORK, "cannot start SSH with" },
	{ "Connection closed", FAILURE_HUNG_UP, "cannot start SSH with" },
	{ "Connection reset", FAILURE_HUNG_UP, "cannot start SSH with" },
	{ "kex_exchange_identification", FAILURE_NETWORK, "cannot start SSH with" },
	{ "", FAILURE_FINAL, "cannot start SSH with" },
};

/* The error holds ssh's words. */
static void explain(const struct route *route, enum login_failure *failure, struct error *error)
{
	const struct ssh_settings *settings = &route->settings;
	const struct sign *sign = signs;

	if (error->kind != ERROR_UNREACHABLE)
		return;
	while (*sign->words && !strstr(error->message, sign->words))
		sign++;
	*failure = sign->failure;
	if (sign->failure == FAILURE_REFUSED)
		error_prefix(error, "%s %s at %s", sign->message, settings->user,
		             settings->address);
	else
		error_prefix(error, "%s %s%s", sign->message, settings->address,
		             sign == signs ? " is refused" : "");
}

void openssh_add_terminal(bool terminal, struct vec *words)
{
	vec_push(words, terminal ? "-tt" : "-T");
	vec_push(words, "-e");
	vec_push(words, "none");
}

struct attempt {
	struct arena arena;
	const struct route *route;
	struct askpass askpass;
	struct vec *words;
	struct program_start start;
	const char *jump_socket;
	enum login_failure *failure;
	struct error *error;
};

/* The values of the options that may hold a password are left out. */
static void tell_command(struct attempt *attempt)
{
	struct buf *line = arena_buf(&attempt->arena);

	VEC_EACH (const char, word, attempt->words) {
		if (secret_may_be_in_setting(str_c(word)))
			buf_printf(line, " %.*s=...", (int)strcspn(word, "=: 	"), word);
		else
			buf_printf(line, " %s", word);
	}
	detail_ssh(attempt->route->settings.address, "running%s", buf_c(line));
}

static bool add_login(struct attempt *attempt)
{
	if (!openssh_add_login(&attempt->arena, attempt->askpass.check, attempt->jump_socket,
	                       attempt->words, attempt->error))
		return false;
	tell_command(attempt);
	return true;
}

static struct master *run_master(struct attempt *attempt)
{
	struct master *master = master_new(attempt->error);
	struct buf *said = arena_buf(&attempt->arena);

	if (!master)
		return NULL;
	vec_push(attempt->words, "-NMS");
	vec_push(attempt->words, master->socket);
	if (add_login(attempt)) {
		attempt->start.child.command = child_command(&attempt->arena, attempt->words);
		if (master_start(master, &attempt->start, attempt->error)) {
			master_quote(master, said);
			if (str_contains(buf_str(said), "Offending "))
				warn_at(NO_LOC, "the host key of %s has changed: %s",
				        attempt->askpass.check->name, buf_c(said));
			return master;
		}
		explain(attempt->route, attempt->failure, attempt->error);
	}
	master_free(master);
	return NULL;
}

static struct channel *run_alone(struct attempt *attempt, const struct purpose *purpose)
{
	struct arena *arena = &attempt->arena;

	/* A login that is already there would skip the check of the host's key. */
	vec_push(attempt->words, "-S");
	vec_push(attempt->words, "none");
	openssh_add_terminal(purpose->terminal, attempt->words);
	if (!add_login(attempt))
		return NULL;
	vec_push(attempt->words, program_command(arena, purpose->program, purpose->command));
	attempt->start.child.command =
		arena_printf(arena, "exec %s", child_command(arena, attempt->words));

	struct channel *channel = program_start(purpose->program, &attempt->start, attempt->error);

	if (!channel)
		explain(attempt->route, attempt->failure, attempt->error);
	return channel;
}

/* Sets *again if a host key of another type might pass. */
static void *run(struct attempt *attempt, const struct purpose *purpose,
                 struct host_key_check *check, bool *again)
{
	const struct route *route = attempt->route;
	struct askpass *askpass = &attempt->askpass;
	struct vec *variables = arena_vec(&attempt->arena);
	void *result = NULL;

	attempt->words = arena_vec(&attempt->arena);
	attempt->start = (struct program_start){
		.child = { .variables = variables, .own_session = true },
		.seconds = 2 * (int64_t)route->settings.timeout + SLOW_LOGIN_ALLOWANCE,
		.meanwhile = askpass_serve,
		.state = askpass,
	};
	vec_push(attempt->words, openssh_program(route));
	if (askpass_open(askpass, &attempt->arena, check, variables, attempt->error))
		result = purpose->command ? (void *)run_alone(attempt, purpose)
		                          : run_master(attempt);
	askpass_close(askpass, result);
	*again = askpass->refused_type && host_key_drop_named_type(check, askpass->refused_type);
	if (askpass->refused_type) {
		*attempt->error = askpass->refusal;
	} else if (result && check->pins->len > 0 && !askpass->trusts_key) {
		error_format(attempt->error, ERROR_UNREACHABLE, NO_LOC,
		             "the host key of %s cannot be compared with the pinned one "
		             "(prov_host_key): %s did not show it",
		             check->name, openssh_program(route));
	} else {
		return result;
	}
	*attempt->failure = FAILURE_FINAL;
	if (purpose->command)
		channel_close(result);
	else
		master_free(result);
	return NULL;
}

static void *start_jump(const struct route *jump, enum login_failure *failure, struct error *error)
{
	return openssh_start_master(jump, failure, error);
}

static bool jump_is_alive(void *master)
{
	return !master_has_ended(master, 0);
}

static void free_jump(void *master)
{
	master_free(master);
}

static const struct bastion_backend by_ssh = { "ssh", start_jump, jump_is_alive, free_jump };

static void *log_in(const struct route *route, void *purpose, enum login_failure *failure,
                    struct error *error)
{
	const struct master *jump =
		route->jump ? bastion_share(&by_ssh, route->jump, failure, error) : NULL;
	struct attempt attempt = { .route = route,
		                   .jump_socket = jump ? jump->socket : NULL,
		                   .failure = failure,
		                   .error = error };
	struct host_key_check check;
	struct error later;
	void *result = NULL;

	if (route->jump && !jump)
		return NULL;
	*failure = FAILURE_FINAL;
	for (bool again = host_key_prepare(&check, route, false, error); again;) {
		result = run(&attempt, purpose, &check, &again);
		/* A second refusal of the key adds nothing, so only other errors replace the first.
		 */
		if (attempt.error == &later && attempt.askpass.trusts_key && !result)
			*error = later;
		attempt.error = &later;
	}
	host_key_finish(&check);
	arena_free(&attempt.arena);
	return result;
}

struct master *openssh_start_master(const struct route *route, enum login_failure *failure,
                                    struct error *error)
{
	return login_throttled(log_in, route, &(struct purpose){ 0 }, failure, error);
}

static void *log_in_alone(const struct route *route, void *purpose, enum login_failure *failure,
                          struct error *error)
{
	return login_throttled(log_in, route, purpose, failure, error);
}

struct channel *openssh_start_alone(const struct route *route, struct program *program,
                                    const char *command, bool terminal, struct error *error)
{
	return login_with_retries(log_in_alone, route,
	                          &(struct purpose){ program, command, terminal }, error);
}
