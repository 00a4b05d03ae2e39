#include "transport/ssh/host_key.h"

#include "base/caller.h"
#include "base/prompt.h"
#include "base/ssh_names.h"
#include "base/table.h"
#include "base/warning.h"
#include "base/words.h"
#include "transport/openssh/obstacle.h"
#include "transport/ssh/known_hosts.h"
#include "transport/ssh/public_key.h"
#include "transport/transport.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define SSH_PORT 22

/* Decisions about new keys are made one at a time, and hold for the run even if no file does. */
static pthread_mutex_t decision_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table accepted; /* a name's fingerprint */
static struct table declined; /* by fingerprint */

struct offer {
	struct str blob; /* empty if the ssh program shows the key, and so records it too */
	const char *fingerprint;
	const char *text; /* "TYPE FINGERPRINT" */
};

static bool query_known(struct host_key_check *check, struct known_query *query, struct vec *found,
                        struct error *error)
{
	const struct ssh_settings *settings = &check->route->settings;
	const struct vec *lists[] = { settings->user_known_hosts, settings->global_known_hosts };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		VEC_EACH (const char, path, lists[i])
			if (!known_hosts_find(&check->arena, path, query, found, error))
				return false;
	return true;
}

static bool find_known(struct host_key_check *check, const char *name, struct vec *found,
                       struct error *error)
{
	return query_known(check, &(struct known_query){ name }, found, error);
}

static bool is_of_type(struct str algorithm, struct str type)
{
	return str_eq(algorithm, type) ||
	       (str_is(type, "ssh-rsa") && str_has_prefix(algorithm, "rsa-sha2-"));
}

static void add_algorithms(struct buf *list, const char *algorithms, struct str type, bool of_type)
{
	struct str rest = str_c(algorithms);

	for (struct str algorithm; str_next_field(&rest, ',', &algorithm);)
		if (is_of_type(algorithm, type) == of_type)
			ssh_algorithms_add(list, algorithm);
}

static bool read_pins(struct host_key_check *check, struct buf *preferred, struct error *error)
{
	struct arena *arena = &check->arena;
	struct str rest = str_c(check->route->login.host_key);

	for (struct str line; str_next_line(&rest, &line);) {
		struct str blob = blob_from_line(arena, line);
		struct str fingerprint = str_trim_right(str_trim(line), "=");

		if (blob.len > 0) {
			vec_push(check->pins, ssh_fingerprint(arena, blob));
			add_algorithms(preferred, check->types, blob_type(blob), true);
		} else if (str_has_prefix(fingerprint, "SHA256:") &&
		           fingerprint.len == FINGERPRINT_LENGTH) {
			vec_push(check->pins, arena_dup(arena, fingerprint));
			check->pin_lacks_type = true;
		} else if (str_trim(line).len > 0) {
			error_format(error, ERROR_UNREACHABLE, NO_LOC,
			             "the pinned host key (prov_host_key) cannot be read: '%.*s'",
			             STR_FMT(str_slice(line, 0, 60)));
			return error_hint(
				error,
				"give 'TYPE BASE64' as in a .pub file, or 'SHA256:FINGERPRINT'");
		}
	}
	return true;
}

/* Sets `known`, and `types` to suit it. `preferred` holds the types of the pins. */
static bool read_known(struct host_key_check *check, struct known_query *query,
                       struct buf *preferred, struct error *error)
{
	const struct ssh_algorithms *algorithms = &check->route->settings.algorithms;

	check->known->len = 0;
	if (!query_known(check, query, check->known, error))
		return false;
	check->is_partial = query->has_skipped && check->pins->len == 0;
	VEC_EACH (const struct known_key, known, check->known)
		if (known->kind == KNOWN_KEY && check->pins->len == 0)
			add_algorithms(preferred, algorithms->host_keys, blob_type(known->blob),
			               true);
	if (check->is_partial)
		add_algorithms(preferred, algorithms->host_keys, str_c(query->likely_type), true);
	add_algorithms(preferred, algorithms->host_keys, STR(""), false);
	if (!algorithms->host_keys_ordered)
		check->types = buf_c(preferred);
	return true;
}

bool host_key_prepare(struct host_key_check *check, const struct route *route, bool is_quick,
                      struct error *error)
{
	const struct ssh_settings *settings = &route->settings;
	struct arena *arena = &check->arena;

	*check = (struct host_key_check){ .route = route,
		                          .name = settings->host,
		                          .types = settings->algorithms.host_keys };
	check->known = arena_vec(arena);
	check->pins = arena_vec(arena);
	if (settings->host_key_alias)
		check->name = settings->host_key_alias;
	else if (settings->port != SSH_PORT)
		check->name = arena_printf(arena, "[%s]:%d", settings->host, settings->port);

	struct buf *preferred = arena_buf(arena);

	return read_pins(check, preferred, error) &&
	       read_known(check, &(struct known_query){ check->name, is_quick }, preferred, error);
}

void host_key_finish(struct host_key_check *check)
{
	arena_free(&check->arena);
}

static bool is_offered(const struct known_key *known, const struct offer *offer)
{
	struct arena arena = { 0 };
	bool is = offer->blob.len > 0
	                  ? str_eq(known->blob, offer->blob)
	                  : strcmp(ssh_fingerprint(&arena, known->blob), offer->fingerprint) == 0;

	arena_free(&arena);
	return is;
}

/* With NULL for the offer, any of that kind. */
static const struct known_key *find(const struct vec *keys, enum known_kind kind,
                                    const struct offer *offer)
{
	VEC_EACH (const struct known_key, known, keys)
		if (known->kind == kind && (!offer || is_offered(known, offer)))
			return known;
	return NULL;
}

bool host_key_has_revoked(struct host_key_check *check)
{
	struct vec *portless = arena_vec(&check->arena);
	struct error ignored;

	if (check->name[0] == '[')
		find_known(check, check->route->settings.host, portless, &ignored);
	return find(check->known, KNOWN_REVOKED, NULL) || find(portless, KNOWN_REVOKED, NULL);
}

static bool refuse_revoked(const struct host_key_check *check, const struct vec *keys,
                           const struct offer *offer, struct error *error)
{
	const struct known_key *revoked = find(keys, KNOWN_REVOKED, offer);

	return !revoked || error_of(error, ERROR_UNREACHABLE, NO_LOC,
	                            "the host key of %s is revoked in %s:%u: %s", check->name,
	                            revoked->loc.file, revoked->loc.line, offer->text);
}

static bool verify_pinned(const struct host_key_check *check, const struct offer *offer,
                          struct error *error)
{
	VEC_EACH (const char, pin, check->pins)
		if (strcmp(pin, offer->fingerprint) == 0)
			return true;
	return error_of(error, ERROR_UNREACHABLE, NO_LOC,
	                "the host key of %s does not match the pinned one (prov_host_key): "
	                "expected %s, but it is %s",
	                check->name, (const char *)check->pins->items[0], offer->text);
}

/* `old` is NULL if the earlier key was seen in this run. */
static bool verify_changed(struct host_key_check *check, const struct known_key *old,
                           const struct offer *offer, struct error *error)
{
	struct arena *arena = &check->arena;

	error_format(error, ERROR_UNREACHABLE, NO_LOC,
	             "the host key of %s has changed: it is now %s, unlike %s", check->name,
	             offer->text,
	             old ? arena_printf(arena, "the one in %s:%u", old->loc.file, old->loc.line)
	                 : "earlier in this run");
	if (old)
		error_hint(error,
		           "someone may be intercepting the connection; if the host was rebuilt, "
		           "run: ssh-keygen -f %s -R %s",
		           words_quoted(arena, old->loc.file), words_quoted(arena, check->name));
	check->doubted = check->route->settings.host_key_policy == HOST_KEY_UNCHECKED;
	if (check->doubted)
		warn_error(error);
	return check->doubted;
}

static bool refuse_unknown(const struct host_key_check *check, const struct offer *offer,
                           struct error *error)
{
	error_format(error, ERROR_UNREACHABLE, NO_LOC, "the host key of %s is unknown: %s",
	             check->name, offer->text);
	if (find(check->known, KNOWN_AUTHORITY, NULL)) {
		const char *obstacle = offer->blob.len > 0 ? openssh_obstacle() : NULL;

		error_format(error, ERROR_UNREACHABLE, NO_LOC, "%s (%s%s)", error->message,
		             obstacle ? "a host certificate needs the ssh program, "
		                      : "it has no valid certificate from the @cert-authority",
		             obstacle ? obstacle : "");
	}
	if (check->route->is_jump)
		return error_hint(error,
		                  "add it to known_hosts, or accept new keys with "
		                  "-o StrictHostKeyChecking=accept-new in ansible_ssh_common_args");
	return error_hint(error,
	                  "pin it in the inventory with prov_host_key=%s, accept new keys with "
	                  "-o StrictHostKeyChecking=accept-new in ansible_ssh_common_args, or turn "
	                  "checking off with host_key_checking=False in ansible.cfg",
	                  offer->fingerprint);
}

static bool ask(struct host_key_check *check, const struct offer *offer, struct error *error)
{
	struct buf *answer = arena_buf(&check->arena);
	const char *question = arena_printf(
		&check->arena, "The host key of %s is unknown: %s\nTrust it (yes/no/fingerprint)? ",
		check->name, offer->text);

	while (!table_get(&declined, str_c(offer->fingerprint))) {
		buf_truncate(answer, 0);
		if (!prompt_ask(question, true, answer, error))
			break;
		struct str word = str_trim(buf_str(answer));

		if (str_is_nocase(word, "yes") || str_is(word, offer->fingerprint))
			return true;
		if (word.len == 0 || str_is_nocase(word, "no") || str_is_nocase(word, "n"))
			table_put(&declined, str_c(offer->fingerprint), "");
		question = "Please type yes, no or the fingerprint: ";
	}
	return refuse_unknown(check, offer, error);
}

static atomic_bool forgets_new_keys;

void transport_forget_new_host_keys(bool forget)
{
	forgets_new_keys = forget;
}

bool host_key_forgets(void)
{
	return forgets_new_keys;
}

static void record(const struct host_key_check *check, const struct offer *offer)
{
	const struct ssh_settings *settings = &check->route->settings;
	const char *path =
		settings->user_known_hosts->len > 0 ? settings->user_known_hosts->items[0] : NULL;
	struct error error;

	if (forgets_new_keys || offer->blob.len == 0 || !path || strcmp(path, "/dev/null") == 0 ||
	    caller->add_known_host(path, check->name, offer->blob, settings->hash_known_hosts,
	                           &error))
		return;
	error_prefix(&error, "new host keys are not remembered");
	warn_error(&error);
}

static bool decide_new(struct host_key_check *check, const struct offer *offer, struct error *error)
{
	const struct ssh_settings *settings = &check->route->settings;
	enum host_key_policy policy = settings->host_key_policy;

	/* ssh asks, so the part of ssh_config that only it can read says to. */
	if (settings->program.is_partly_read &&
	    settings->host_key_policy_source == FROM_SSH_CONFIG &&
	    (policy == HOST_KEY_UNCHECKED || policy == HOST_KEY_ACCEPT_NEW))
		policy = HOST_KEY_ASK;
	if (policy == HOST_KEY_UNCHECKED) {
		record(check, offer);
		return true;
	}
	if (policy == HOST_KEY_STRICT ||
	    (policy == HOST_KEY_ASK && (settings->batch || !prompt_possible())))
		return refuse_unknown(check, offer, error);

	/* Private networks behind different jump hosts may use the same addresses. */
	const struct route *jump = check->route->jump;
	const char *place =
		arena_printf(&check->arena, "%s\n%s", check->name, jump ? jump->name : "");
	const char *earlier = table_get(&accepted, str_c(place));

	if (earlier && strcmp(earlier, offer->fingerprint) != 0)
		return verify_changed(check, NULL, offer, error);
	if (!earlier && policy == HOST_KEY_ASK && !ask(check, offer, error))
		return false;
	if (!earlier)
		table_put(&accepted, str_c(place), xstrdup(offer->fingerprint));
	if (policy != HOST_KEY_FIRST_SEEN)
		record(check, offer);
	return true;
}

static struct str server_blob(struct arena *arena, ssh_session ssh)
{
	ssh_key key = NULL;

	ssh_get_server_publickey(ssh, &key);
	struct str blob = blob_from_key(arena, key);

	ssh_key_free(key);
	return blob;
}

static bool decide_locked(struct host_key_check *check, const struct offer *offer,
                          struct error *error)
{
	pthread_mutex_lock(&decision_lock);
	bool ok = decide_new(check, offer, error);

	pthread_mutex_unlock(&decision_lock);
	return ok;
}

/* Clouds give an old machine's address to a new one. */
static bool verify_first_seen(struct host_key_check *check, const struct offer *offer,
                              struct error *error)
{
	const struct known_key *old = find(check->known, KNOWN_KEY, NULL);

	if (!decide_locked(check, offer, error))
		return false;
	if (old && !find(check->known, KNOWN_KEY, offer))
		warn_at(NO_LOC,
		        "the host key of %s differs from the one in %s:%u, and is trusted for this "
		        "run: %s",
		        check->name, old->loc.file, old->loc.line, offer->text);
	return true;
}

static bool leaves_to_ssh(struct host_key_check *check, const struct vec *keys,
                          const struct offer *offer, struct error *error)
{
	const struct ssh_settings *settings = &check->route->settings;
	const struct known_key *authority = find(keys, KNOWN_AUTHORITY, NULL);
	bool by_dns = settings->program.trusts_dns && !find(keys, KNOWN_KEY, NULL);

	check->needs_ssh = offer->blob.len > 0 && (authority || by_dns) &&
	                   settings->host_key_policy != HOST_KEY_UNCHECKED && !openssh_obstacle();
	if (check->needs_ssh)
		error_format(error, ERROR_UNREACHABLE, authority ? authority->loc : NO_LOC,
		             "its key is not in known_hosts, and %s may vouch for it",
		             authority ? "a @cert-authority" : "DNS");
	return check->needs_ssh;
}

static bool verify(struct host_key_check *check, const struct offer *offer, struct error *error)
{
	const struct ssh_settings *settings = &check->route->settings;
	struct vec *portless = arena_vec(&check->arena);

	if (!refuse_revoked(check, check->known, offer, error))
		return false;
	if (check->pins->len > 0)
		return verify_pinned(check, offer, error);
	if (settings->host_key_policy == HOST_KEY_FIRST_SEEN)
		return verify_first_seen(check, offer, error);
	if (find(check->known, KNOWN_KEY, offer))
		return true;
	if (leaves_to_ssh(check, check->known, offer, error))
		return false;
	const struct known_key *old = find(check->known, KNOWN_KEY, NULL);

	if (old)
		return verify_changed(check, old, offer, error);
	/* As with ssh, the host's entry for the usual port may vouch for another. */
	if (check->name[0] == '[' && (!find_known(check, settings->host, portless, error) ||
	                              !refuse_revoked(check, portless, offer, error)))
		return false;
	return find(portless, KNOWN_KEY, offer) || (!leaves_to_ssh(check, portless, offer, error) &&
	                                            decide_locked(check, offer, error));
}

static struct str first_type(const char *types)
{
	struct str first, rest;

	str_split(str_c(types), ',', &first, &rest);
	return first;
}

bool host_key_complete(struct host_key_check *check, ssh_session ssh, bool *wants_other_type,
                       struct error *error)
{
	struct arena *arena = &check->arena;
	struct str asked = first_type(check->types);

	*wants_other_type = false;
	if (!check->is_partial)
		return true;

	struct known_query query = { check->name, true, server_blob(arena, ssh) };

	if (!read_known(check, &query, arena_buf(arena), error))
		return false;
	if (query.blob.len > 0 && find(check->known, KNOWN_KEY, &(struct offer){ query.blob }))
		return true;
	if (!read_known(check, &(struct known_query){ check->name }, arena_buf(arena), error))
		return false;
	*wants_other_type = !str_eq(asked, first_type(check->types));
	return true;
}

static bool verify_and_tell(struct host_key_check *check, const struct offer *offer,
                            struct error *error)
{
	const struct known_key *known = find(check->known, KNOWN_KEY, offer);
	bool ok = verify(check, offer, error);

	detail_ssh(check->route->settings.address, "the host key %s is %s", offer->text,
	           !ok                    ? "refused"
	           : check->pins->len > 0 ? "the pinned one"
	           : known                ? "in known_hosts"
	                                  : "accepted");
	return ok;
}

bool host_key_verify(struct host_key_check *check, ssh_session ssh, struct error *error)
{
	struct arena *arena = &check->arena;
	struct offer offer = { server_blob(arena, ssh) };

	if (offer.blob.len == 0)
		return error_of(error, ERROR_UNREACHABLE, NO_LOC, "%s showed no host key",
		                check->name);
	offer.fingerprint = ssh_fingerprint(arena, offer.blob);
	offer.text =
		arena_printf(arena, "%.*s %s", STR_FMT(blob_type(offer.blob)), offer.fingerprint);
	return verify_and_tell(check, &offer, error);
}

bool host_key_verify_fingerprint(struct host_key_check *check, struct str type,
                                 const char *fingerprint, struct error *error)
{
	const char *text = arena_printf(&check->arena, "%.*s %s", STR_FMT(type), fingerprint);

	return verify_and_tell(check, &(struct offer){ STR(""), fingerprint, text }, error);
}

static bool keep_types(struct host_key_check *check, const struct buf *rest)
{
	if (!check->pin_lacks_type)
		return false;
	bool fewer = rest->len < strlen(check->types);

	check->types = buf_c(rest);
	return fewer && rest->len > 0;
}

bool host_key_drop_type(struct host_key_check *check, ssh_session ssh)
{
	struct buf *rest = arena_buf(&check->arena);

	add_algorithms(rest, check->types, blob_type(server_blob(&check->arena, ssh)), false);
	return keep_types(check, rest);
}

bool host_key_drop_named_type(struct host_key_check *check, const char *lower_case_type)
{
	struct buf *rest = arena_buf(&check->arena);
	struct str types = str_c(check->types);

	for (struct str algorithm; str_next_field(&types, ',', &algorithm);)
		if (!str_contains(algorithm, lower_case_type))
			ssh_algorithms_add(rest, algorithm);
	return keep_types(check, rest);
}
