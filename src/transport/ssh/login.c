#include "transport/ssh/login.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/warning.h"
#include "transport/backend.h"
#include "transport/openssh/obstacle.h"
#include "transport/socket.h"
#include "transport/ssh/auth.h"
#include "transport/ssh/bastion.h"
#include "transport/ssh/host_key.h"
#include "transport/ssh/throttle.h"

#include <stdlib.h>

/* When no login to an address ends for this long, the host is likely dead, and all may try. */
#define THROTTLE_MAX_WAIT_MS 2000
#define HANG_UP_RETRIES 4
#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 1000
/* Servers count failed logins against the caller. */
#define LONGEST_PAUSE_AFTER_REFUSAL_MS 4000

static struct session *reach(const struct route *route, enum login_failure *failure,
                             struct error *error)
{
	const struct ssh_settings *settings = &route->settings;
	struct endpoint endpoint = { settings->host, settings->port, settings->address_family,
		                     settings->bind_address, settings->tcp_keepalive };
	struct proxy *proxy = NULL;
	int socket = -1;

	*failure = FAILURE_NETWORK;
	/* A command's arguments may hold a password. */
	detail_ssh(settings->address, "connecting %s%s, within %d s",
	           route->jump      ? "through "
	           : route->command ? "through its ProxyCommand"
	                            : "directly",
	           route->jump ? route->jump->settings.address : "", settings->timeout);
	if (route->jump)
		return bastion_connect(route, failure, error);
	if (route->command)
		proxy = proxy_start(route->command, &socket, error);
	else
		socket = socket_connect(&endpoint, clock_after(settings->timeout), error);
	return socket < 0 ? NULL : session_new(socket, proxy, NULL, settings->address);
}

static enum login_failure mismatched(struct error *error)
{
	const char *obstacle = openssh_obstacle();

	if (!obstacle)
		return FAILURE_NEEDS_SSH;
	error_hint(error,
	           "an old server may need, say, -o HostKeyAlgorithms=+ssh-rsa, and a new one "
	           "the ssh program, %s",
	           obstacle);
	return FAILURE_FINAL;
}

static struct session *greet(const struct route *route, struct host_key_check *check,
                             enum login_failure *failure, struct error *error)
{
	struct session *session = reach(route, failure, error);
	int64_t deadline = clock_after(route->settings.timeout);

	if (!session)
		return NULL;
	if (session_handshake(session, &route->settings, check->types, deadline, error)) {
		detail_ssh(session->address, "the server is %s; key exchange %s, cipher %s",
		           ssh_get_serverbanner(session->ssh), ssh_get_kex_algo(session->ssh),
		           ssh_get_cipher_out(session->ssh));
		return session;
	}
	if (error->kind != ERROR_UNREACHABLE)
		*failure = FAILURE_FINAL;
	else if (session_is_mismatched(session))
		*failure = mismatched(error);
	else if (clock_until(deadline) > 0 && !proxy_has_failed(session->proxy))
		*failure = FAILURE_HUNG_UP;
	session_free(session);
	return NULL;
}

/* The first type of key to ask for may have been a guess. */
static struct session *greet_informed(const struct route *route, struct host_key_check *check,
                                      enum login_failure *failure, struct error *error)
{
	struct session *session = greet(route, check, failure, error);
	bool again = false;

	if (!session || (host_key_complete(check, session->ssh, &again, error) && !again))
		return session;
	session_free(session);
	*failure = FAILURE_FINAL;
	return again ? greet(route, check, failure, error) : NULL;
}

/* A fingerprint does not say which of the host's keys it is of, so each type gets its turn. */
static struct session *reach_trusted(const struct route *route, struct host_key_check *check,
                                     enum login_failure *failure, struct error *error)
{
	struct session *session = greet_informed(route, check, failure, error);
	struct error later;

	if (!session || host_key_verify(check, session->ssh, error))
		return session;
	*failure = check->needs_ssh ? FAILURE_NEEDS_SSH : FAILURE_FINAL;
	while (session && host_key_drop_type(check, session->ssh)) {
		session_free(session);
		session = greet(route, check, &(enum login_failure){ 0 }, &later);
		if (session && host_key_verify(check, session->ssh, &later))
			return session;
	}
	session_free(session);
	return NULL;
}

static void *log_in(const struct route *route, void *unused, enum login_failure *failure,
                    struct error *error)
{
	struct host_key_check check;
	struct session *session = NULL;
	bool needs_ssh = false;

	(void)unused;
	*failure = FAILURE_FINAL;
	if (host_key_prepare(&check, route, true, error))
		session = reach_trusted(route, &check, failure, error);
	if (session && authenticate(session, route, !check.doubted, &needs_ssh, error)) {
		session_settle(session, &route->settings,
		               check.doubted || route->is_jump ? NULL
		                                               : route->settings.forwarded_agent);
	} else if (session) {
		*failure = error->kind == ERROR_UNREACHABLE ? FAILURE_REFUSED : FAILURE_FINAL;
		if (needs_ssh)
			*failure = FAILURE_NEEDS_SSH;
		session_free(session);
		session = NULL;
	}
	host_key_finish(&check);
	return session;
}

/* Commands share one throttle, since they mostly lead to one place. */
static struct throttle *wait_for_throttle(const struct route *route)
{
	if (route->command)
		return throttle_enter("", NO_DEADLINE);
	char *name =
		xasprintf("%s\n%s", route->settings.address, route->jump ? route->jump->name : "");
	struct throttle *throttle = throttle_enter(name, THROTTLE_MAX_WAIT_MS);

	free(name);
	return throttle;
}

/* Doubles with each round, and is spread so that hosts do not return together. */
static bool pause_before(int round, int64_t longest, int64_t deadline)
{
	int64_t pause =
		clock_earlier((int64_t)FIRST_PAUSE_MS << (round < 16 ? round : 16), longest);
	uint8_t share;

	random_fill(&share, sizeof(share));
	pause -= pause * share / 1024;
	return clock_sleep(clock_earlier(pause, deadline - clock_ms()));
}

void *login_throttled(login_fn *way, const struct route *route, void *state,
                      enum login_failure *failure, struct error *error)
{
	*failure = FAILURE_FINAL;
	for (int round = 0;; round++) {
		struct throttle *throttle = wait_for_throttle(route);
		void *result = cancel_requested() ? NULL : way(route, state, failure, error);

		if (!result && !cancel_requested())
			detail_ssh(route->settings.address, "the attempt failed: %s",
			           error->message);
		throttle_leave(throttle, !result && *failure == FAILURE_HUNG_UP);
		if (result)
			return result;
		if (!cancel_requested() && *failure == FAILURE_HUNG_UP && round < HANG_UP_RETRIES &&
		    pause_before(round, LONGEST_PAUSE_MS, NO_DEADLINE))
			continue;
		if (cancel_requested()) {
			*failure = FAILURE_FINAL;
			error_cancelled(error);
		}
		if (*failure == FAILURE_HUNG_UP)
			*failure = FAILURE_NETWORK;
		return NULL;
	}
}

struct session *login_attempt(const struct route *route, enum login_failure *failure,
                              struct error *error)
{
	return login_throttled(log_in, route, NULL, failure, error);
}

void *login_with_retries(login_fn *way, const struct route *route, void *state, struct error *error)
{
	int wait = route->login.wait;
	int64_t deadline = clock_after(wait);
	enum login_failure failure;

	for (int round = 0;; round++) {
		void *result = way(route, state, &failure, error);

		if (result || failure == FAILURE_FINAL)
			return result;
		bool waiting = clock_until(deadline) > 0;
		bool refused = failure == FAILURE_REFUSED;

		if (!waiting && (refused || round + 1 >= route->settings.attempts))
			break;
		if (waiting)
			warn_at(NO_LOC, "waiting up to %d s for a login: %s", wait, error->message);
		if (!pause_before(round + 1,
		                  refused ? LONGEST_PAUSE_AFTER_REFUSAL_MS : LONGEST_PAUSE_MS,
		                  waiting ? deadline : NO_DEADLINE)) {
			error_cancelled(error);
			return NULL;
		}
	}
	if (wait > 0)
		error_prefix(error, "gave up after %d s", wait);
	return NULL;
}
