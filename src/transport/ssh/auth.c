#include "base/clock.h"
#include "base/prompt.h"
#include "base/warning.h"
#include "transport/backend.h"
#include "transport/excerpt.h"
#include "transport/openssh/obstacle.h"
#include "transport/ssh/auth_dialogue.h"

/* A server could otherwise keep asking for ever. */
#define MAX_ROUNDS_OF_QUESTIONS 16

struct method {
	const char *name;
	int flag;
	/* Makes one attempt. False if it has none to make. */
	bool (*attempt)(struct dialogue *dialogue);
};

bool dialogue_is_pending(struct dialogue *dialogue, int status)
{
	struct session *session = dialogue->session;

	if (!dialogue->deadline)
		dialogue->deadline = clock_after((int64_t)dialogue->route->settings.timeout +
		                                 SLOW_LOGIN_ALLOWANCE);
	if (status == SSH_AUTH_AGAIN && clock_until(dialogue->deadline) > 0 &&
	    session_wait(session, dialogue->deadline, dialogue->error))
		return true;
	dialogue->deadline = 0;
	dialogue->half_way |= status == SSH_AUTH_PARTIAL;
	dialogue->status = status == SSH_AUTH_AGAIN ? SSH_AUTH_ERROR : status;
	if (dialogue->status != SSH_AUTH_ERROR)
		return false;
	if (cancel_requested())
		return error_cancelled(dialogue->error);
	if (!session_is_alive(session))
		return session_lost(session, dialogue->error);
	return error_of(dialogue->error, ERROR_UNREACHABLE, NO_LOC, "cannot log in to %s: %s",
	                session->address,
	                status == SSH_AUTH_AGAIN ? "timed out" : ssh_get_error(session->ssh));
}

bool dialogue_allows(const struct dialogue *dialogue, int method)
{
	int allowed = ssh_userauth_list(dialogue->session->ssh, NULL);

	return !allowed || allowed & method;
}

bool dialogue_may_ask(const struct dialogue *dialogue)
{
	return !dialogue->route->settings.batch && prompt_possible();
}

void dialogue_tried(struct dialogue *dialogue, const char *what)
{
	detail_ssh(dialogue->session->address, "trying %s", what);
	if (!str_has_suffix(buf_str(dialogue->tried), what))
		buf_printf(dialogue->tried, "%s%s", dialogue->tried->len > 0 ? ", " : "", what);
}

void dialogue_note(struct dialogue *dialogue, const char *note)
{
	if (str_contains(buf_str(dialogue->notes), note))
		return;
	detail_ssh(dialogue->session->address, "%s", note);
	buf_printf(dialogue->notes, "; %s", note);
}

/* Fifty hosts must not each ask for a password; a jump host or a second factor may. */
static bool may_ask_for_secrets(const struct dialogue *dialogue)
{
	return (dialogue->route->is_jump || dialogue->half_way) && dialogue_may_ask(dialogue);
}

static bool ask(struct dialogue *dialogue, const char *prompt, bool echo, struct buf *answer)
{
	const struct ssh_settings *settings = &dialogue->route->settings;
	struct buf *question = arena_buf(&dialogue->arena);
	struct error ignored;

	buf_printf(question, "(%s@%s)", settings->user, settings->host);
	excerpt_add(question, str_c(prompt));
	buf_add_char(question, ' ');
	return prompt_ask(buf_c(question), echo, answer, &ignored);
}

static const char *password_of(const struct dialogue *dialogue)
{
	const char *password = dialogue->route->login.password;

	return password && *password ? password : NULL;
}

static bool try_nothing(struct dialogue *dialogue)
{
	while (dialogue_is_pending(dialogue, ssh_userauth_none(dialogue->session->ssh, NULL)))
		continue;
	return dialogue->status == SSH_AUTH_DENIED;
}

static bool try_password(struct dialogue *dialogue)
{
	ssh_session ssh = dialogue->session->ssh;
	const char *password = password_of(dialogue);
	struct buf typed = { 0 };

	if (!password && !may_ask_for_secrets(dialogue))
		return false;
	/* Nobody is asked for a password before the server has said that it takes one. */
	if (!password && !ssh_userauth_list(ssh, NULL) &&
	    (!try_nothing(dialogue) || !dialogue_allows(dialogue, SSH_AUTH_METHOD_PASSWORD)))
		return true;
	if (password || ask(dialogue, "Password:", false, &typed)) {
		dialogue_tried(dialogue, "a password");
		while (dialogue_is_pending(
			dialogue,
			ssh_userauth_password(ssh, NULL, password ? password : buf_c(&typed))))
			continue;
	}
	buf_wipe(&typed);
	return true;
}

/* The first hidden answer is the password. *password becomes NULL once it is used. */
static bool answer_question(struct dialogue *dialogue, unsigned index, const char **password)
{
	ssh_session ssh = dialogue->session->ssh;
	struct buf answer = { 0 };
	char echo = 0;
	const char *prompt = ssh_userauth_kbdint_getprompt(ssh, index, &echo);
	bool ok = true;

	if (*password && !echo) {
		buf_add_c(&answer, *password);
		*password = NULL;
	} else {
		ok = dialogue_may_ask(dialogue) && ask(dialogue, prompt, echo, &answer);
	}
	ok = ok && ssh_userauth_kbdint_setanswer(ssh, index, buf_c(&answer)) == 0;
	buf_wipe(&answer);
	if (!ok) {
		struct buf *note = arena_buf(&dialogue->arena);

		buf_add_c(note, "nobody answered the server's question:");
		excerpt_add(note, str_c(prompt));
		dialogue_note(dialogue, buf_c(note));
	}
	return ok;
}

static bool try_questions(struct dialogue *dialogue)
{
	ssh_session ssh = dialogue->session->ssh;
	const char *password = password_of(dialogue);

	if (!password && !may_ask_for_secrets(dialogue))
		return false;
	dialogue_tried(dialogue, "a password");
	for (int round = 0; round < MAX_ROUNDS_OF_QUESTIONS; round++) {
		while (dialogue_is_pending(dialogue, ssh_userauth_kbdint(ssh, NULL, NULL)))
			continue;
		if (dialogue->status != SSH_AUTH_INFO)
			break;
		for (int i = 0; i < ssh_userauth_kbdint_getnprompts(ssh); i++)
			if (!answer_question(dialogue, (unsigned)i, &password))
				return true;
	}
	return true;
}

static const struct method methods[] = {
	{ "publickey", SSH_AUTH_METHOD_PUBLICKEY, auth_next_key },
	{ "password", SSH_AUTH_METHOD_PASSWORD, try_password },
	{ "keyboard-interactive", SSH_AUTH_METHOD_INTERACTIVE, try_questions },
	{ "gssapi-with-mic", SSH_AUTH_METHOD_GSSAPI_MIC },
	{ "hostbased", SSH_AUTH_METHOD_HOSTBASED },
};

/* The most preferred method that the server takes, and whose flag is not in `spent`. */
static const struct method *next_method(const struct dialogue *dialogue, int spent)
{
	struct str rest = str_c(dialogue->route->settings.methods);

	for (struct str name; str_next_field(&rest, ',', &name);)
		for (const struct method *method = methods; method->attempt; method++)
			if (str_is(name, method->name) && !(spent & method->flag) &&
			    dialogue_allows(dialogue, method->flag))
				return method;
	return NULL;
}

static bool is_undecided(const struct dialogue *dialogue)
{
	return dialogue->status == SSH_AUTH_DENIED || dialogue->status == SSH_AUTH_PARTIAL;
}

static void try_methods(struct dialogue *dialogue, int spent)
{
	for (const struct method *method;
	     is_undecided(dialogue) && (method = next_method(dialogue, spent));) {
		bool blind = !ssh_userauth_list(dialogue->session->ssh, NULL);
		bool attempted = method->attempt(dialogue);
		/* The server may want it later, after another credential. */
		bool too_early = blind && dialogue->status == SSH_AUTH_DENIED &&
		                 !dialogue_allows(dialogue, method->flag);

		if (!attempted || (method->flag != SSH_AUTH_METHOD_PUBLICKEY && !too_early))
			spent |= method->flag;
	}
}

/* Not after a password was refused: a second refusal may lock the account. */
static void leave_to_ssh(struct dialogue *dialogue, const char *what)
{
	const char *obstacle = openssh_obstacle();

	if (!dialogue->half_way && str_contains(buf_str(dialogue->tried), "a password"))
		obstacle = "which is not tried after a password";
	dialogue->needs_ssh = !obstacle;
	dialogue_note(dialogue, arena_printf(&dialogue->arena, "%s needs the ssh program%s%s", what,
	                                     obstacle ? ", " : "", obstacle ? obstacle : ""));
}

static bool refused(struct dialogue *dialogue)
{
	const struct ssh_settings *settings = &dialogue->route->settings;
	struct buf *taken = arena_buf(&dialogue->arena);
	int allowed = ssh_userauth_list(dialogue->session->ssh, NULL);

	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (allowed & methods[i].flag)
			ssh_algorithms_add(taken, str_c(methods[i].name));
	if (dialogue->half_way)
		dialogue_note(dialogue, "the server took one credential, but wants another");
	if (allowed & SSH_AUTH_METHOD_GSSAPI_MIC && settings->program.allows_gssapi)
		leave_to_ssh(dialogue, "GSSAPI");
	if (dialogue->has_security_key)
		leave_to_ssh(dialogue, "a security key");
	if (!session_is_alive(dialogue->session))
		dialogue_note(dialogue, dialogue->session->loss);
	error_format(dialogue->error, ERROR_UNREACHABLE, NO_LOC,
	             "login refused for %s at %s: Permission denied (%s); %s%s%s", settings->user,
	             settings->address, buf_c(taken),
	             dialogue->tried->len > 0 ? "tried " : "there was no key or password to try",
	             buf_c(dialogue->tried), buf_c(dialogue->notes));
	if (dialogue->tried->len == 0)
		error_hint(dialogue->error,
		           "give a key with --private-key or an agent, or a password with -k");
	return false;
}

static bool converse(struct dialogue *dialogue, bool trusted)
{
	struct session *session = dialogue->session;
	const int passwords = SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE;

	/* Asked for apart, so that the first key knows the server's signature algorithms. */
	int status = ssh_service_request(session->ssh, "ssh-userauth");
	const struct method *first = next_method(dialogue, 0);

	if (first && first->flag == SSH_AUTH_METHOD_PUBLICKEY)
		auth_load_keys(dialogue); /* while the answer is on its way */
	while (status != SSH_OK &&
	       dialogue_is_pending(dialogue, status == SSH_AGAIN ? SSH_AUTH_AGAIN : SSH_AUTH_ERROR))
		status = ssh_service_request(session->ssh, "ssh-userauth");
	if (status != SSH_OK)
		return false;
	if (!trusted && password_of(dialogue))
		dialogue_note(dialogue, "no password is sent to a host whose key has changed");
	try_methods(dialogue, trusted ? 0 : passwords);
	/* Some servers need no credentials; the others say which they take. */
	if (dialogue->status == SSH_AUTH_DENIED && !ssh_userauth_list(session->ssh, NULL))
		try_nothing(dialogue);
	if (dialogue->status == SSH_AUTH_SUCCESS)
		return true;
	if (dialogue->status == SSH_AUTH_ERROR &&
	    (cancel_requested() || !str_contains(str_c(session->loss), "authentication failures")))
		return false;
	return refused(dialogue);
}

bool authenticate(struct session *session, const struct route *route, bool trusted, bool *needs_ssh,
                  struct error *error)
{
	struct dialogue dialogue = {
		.session = session, .route = route, .status = SSH_AUTH_DENIED, .error = error
	};

	dialogue.tried = arena_buf(&dialogue.arena);
	dialogue.notes = arena_buf(&dialogue.arena);
	detail_ssh(session->address, "logging in as %s", route->settings.user);
	bool ok = converse(&dialogue, trusted);

	if (ok)
		detail_ssh(session->address, "logged in");
	*needs_ssh = dialogue.needs_ssh;
	arena_free(&dialogue.arena);
	return ok;
}
