#include "modules/cloud/session.h"

#include "base/clock.h"
#include "base/convert.h"
#include "base/digest.h"
#include "base/secret.h"
#include "base/table.h"
#include "modules/claim.h"

#include <pthread.h>
#include <string.h>

enum { RENEW_EARLY_SECONDS = 225 };

/* Sessions last as long as the process. Each is read and written under the claim of its name. */
struct session {
	struct value *headers, *data;
	int64_t expiry;
	bool proven;
	struct error *refusal;
};

static struct session *session_named(const char *name)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static struct table sessions;
	struct session *session;

	pthread_mutex_lock(&mutex);
	session = table_get(&sessions, str_c(name));
	if (!session)
		table_put(&sessions, str_c(name), session = xcalloc(1, sizeof(*session)));
	pthread_mutex_unlock(&mutex);
	return session;
}

static const char *name_of(struct api *api)
{
	const struct value *identity = api->credentials;
	char hash[DIGEST_HEX_SIZE];

	if (!identity)
		identity = data_map(api->arena, "url", value_cstring(api->url), "user",
		                    value_cstring(api->http.user), "password",
		                    value_cstring(api->http.password), "headers",
		                    value_retain(api->http.headers), NULL);
	digest_hex("sha256", str_c(value_text(api->arena, identity)), hash);
	return arena_printf(api->arena, "login %s %s", api->service->name, hash);
}

static void remember_refusal(struct session *session, const struct error *error)
{
	if (!session->refusal)
		session->refusal = xmalloc(sizeof(*session->refusal));
	*session->refusal = *error;
}

static void mask_token(const struct value *headers)
{
	MAP_EACH (header, headers) {
		struct str text = value_str(header->value);

		str_take_prefix(&text, "Bearer ");
		secret_add(text);
	}
}

static bool log_in(struct api *api, struct session *session)
{
	struct api_token token = { data_map(api->arena, NULL), data_map(api->arena, NULL) };

	api->last.status = 0;
	if (!api->service->login(api, &token)) {
		int status = api->last.status;

		error_prefix(api->call->error, "cannot log in to %s", api->service->name);
		if (status >= 300 && status < 500 && status != 408 && status != 429)
			remember_refusal(session, api->call->error);
		return false;
	}
	mask_token(token.headers);
	value_release(session->headers);
	value_release(session->data);
	session->headers = value_retain(token.headers);
	session->data = value_retain(token.data);
	session->expiry = NO_DEADLINE;
	if (token.lifetime > 0 && token.lifetime < INT32_MAX)
		session->expiry = clock_after(
			token.lifetime - clock_earlier(token.lifetime / 10, RENEW_EARLY_SECONDS));
	return true;
}

static bool admit(struct api *api, struct session *session, struct pass *pass)
{
	if (session->refusal) {
		*api->call->error = *session->refusal;
		return error_hint(
			api->call->error,
			"these credentials were refused earlier, and were not sent again");
	}
	if (!api->service->login) {
		pass->on_trial = !session->proven;
		return true;
	}
	if (clock_ms() >= session->expiry && !log_in(api, session))
		return false;
	pass->headers = value_in(api->arena, value_retain(session->headers));
	api->token_data = value_in(api->arena, value_retain(session->data));
	return true;
}

bool session_enter(struct api *api, struct pass *pass)
{
	bool ok;

	*pass = (struct pass){ .name = name_of(api) };
	if (!claim_take(api->call, pass->name))
		return false;
	ok = admit(api, session_named(pass->name), pass);
	if (!pass->on_trial)
		claim_release(pass->name);
	return ok;
}

void session_leave(struct api *api, const struct pass *pass)
{
	int status = api->last.status;
	struct session *session;

	if (!pass->on_trial && (status != 401 || !claim_take(api->call, pass->name)))
		return;
	session = session_named(pass->name);
	if (status != 401)
		session->proven = http_succeeded(&api->last.http) || status == 404;
	else if (!api->service->login)
		remember_refusal(session, api->call->error);
	else if (session->headers == pass->headers) /* else another host has renewed it */
		session->expiry = 0;
	claim_release(pass->name);
}

bool api_login(struct api *api)
{
	struct pass pass;

	if (!session_enter(api, &pass))
		return false;
	if (pass.on_trial)
		claim_release(pass.name);
	return true;
}
