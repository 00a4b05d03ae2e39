#include "remote/responder.h"

#include "base/file.h"
#include "base/path.h"
#include "base/prompt.h"
#include "base/warning.h"
#include "load/fact_cache.h"
#include "load/inventory/script.h"
#include "record/store.h"
#include "remote/result_files.h"
#include "transport/ssh/agent.h"
#include "transport/ssh/identity.h"
#include "transport/ssh/known_hosts.h"
#include "transport/ssh/public_key.h"
#include "transport/ssh/route.h"

#include <stdlib.h>
#include <string.h>

enum permit { MAY_READ = 1, IS_OFFERED = 2, MAY_ADD_HOSTS = 4, IS_AGENT = 8, IS_WITHHELD = 16 };

static bool permits(const struct responder *responder, const char *path, enum permit wanted)
{
	const unsigned *granted = table_get(&responder->permits, str_c(path));

	return granted && (*granted & wanted);
}

static void grant(struct responder *responder, const char *name, unsigned more)
{
	struct arena scratch = { 0 };
	const char *path = path_absolute(&scratch, name);
	unsigned *granted = table_get(&responder->permits, str_c(path));

	if (!granted)
		table_put(&responder->permits, str_c(path),
		          granted = ARENA_NEW(&responder->arena, unsigned));
	if (more & ~*granted & IS_OFFERED)
		vec_push(&responder->offered, arena_dup(&responder->arena, str_c(path)));
	if (more & ~*granted & IS_WITHHELD)
		vec_push(&responder->remote->withheld, arena_dup(&responder->arena, str_c(path)));
	*granted |= more;
	arena_free(&scratch);
}

static void grant_key(struct responder *responder, struct arena *arena, const char *path,
                      unsigned permissions)
{
	grant(responder, path, permissions | IS_WITHHELD);
	grant(responder, arena_printf(arena, "%s.pub", path), permissions);
	grant(responder, arena_printf(arena, "%s-cert.pub", path), permissions);
}

static void grant_route(struct responder *responder, struct arena *arena, const struct route *route,
                        unsigned permissions)
{
	const struct ssh_settings *settings = &route->settings;
	struct str defaults = str_c(settings->default_identities ? DEFAULT_KEY_FILES : NULL);

	VEC_EACH (const char, path, settings->identity_files)
		grant_key(responder, arena, path, permissions);
	if (!permissions)
		return;
	for (struct str name; str_next_field(&defaults, ',', &name);)
		grant_key(responder, arena, arena_printf(arena, "~/.ssh/%.*s", STR_FMT(name)),
		          permissions);
	VEC_EACH (const char, path, settings->certificate_files)
		grant(responder, path, permissions);
	VEC_EACH (const char, path, settings->user_known_hosts)
		grant(responder, path, permissions | MAY_ADD_HOSTS);
	VEC_EACH (const char, path, settings->global_known_hosts)
		grant(responder, path, permissions);
	if (settings->agent)
		grant(responder, settings->agent, IS_AGENT);
	if (settings->forwarded_agent)
		grant(responder, settings->forwarded_agent, IS_AGENT);
}

/* A login that cannot be planned fails on the bastion, if it is ever tried. */
static void grant_login(struct responder *responder, const struct login *login,
                        unsigned permissions)
{
	struct arena arena = { 0 };
	struct error ignored;

	if (login->private_key_file)
		grant_key(responder, &arena, login->private_key_file, permissions);
	for (const struct route *route = route_plan(&arena, login, &ignored); route;
	     route = route->jump) {
		if (!route->is_jump || !route_is_among(route, &responder->hops))
			grant_route(responder, &arena, route, permissions);
	}
	arena_free(&arena);
}

static bool project_mentions(void *state, const char *text)
{
	const struct responder *responder = state;
	bool found = str_contains(responder->remote->handover, text);

	for (char **word = remote_command_line(); *word; word++)
		found = found || str_contains(str_c(*word), text);
	return found || upload_mentions(responder->upload, text);
}

/* A directory counts if it was sent, or a file that is in it. */
static bool is_sent(void *state, const char *directory)
{
	const struct upload *upload = ((const struct responder *)state)->upload;
	bool found = table_get(&upload->by_path, str_c(directory));

	for (size_t i = 0; !found && i < upload->entries.len; i++) {
		const struct upload_entry *entry = upload->entries.items[i];
		struct str parent, name;

		str_split_last(str_c(entry->path), '/', &parent, &name);
		found = str_is(parent, directory);
	}
	return found;
}

bool responder_plan(struct responder *responder, struct error *error)
{
	const struct route *bastion =
		route_plan(&responder->arena, &responder->remote->login, error);

	if (!bastion)
		return false;
	responder->python = (struct forwarded){ project_mentions, is_sent, responder };
	responder->alive_interval = bastion->settings.alive_interval;
	responder->alive_count = bastion->settings.alive_count;
	for (const struct route *route = bastion; route; route = route->jump) {
		vec_push(&responder->hops, route->settings.address);
		grant_route(responder, &responder->arena, route, 0);
	}

	bool was_muted = warning_mute(true);

	VEC_EACH (const struct login, login, &responder->remote->logins)
		grant_login(responder, login, MAY_READ | IS_OFFERED);
	VEC_EACH (const struct login, login, &responder->remote->possible_logins)
		grant_login(responder, login, MAY_READ);
	warning_mute(was_muted);
	VEC_EACH (const char, path, ssh_config_paths())
		grant(responder, path, MAY_READ | IS_OFFERED);
	return true;
}

void responder_offer(struct responder *responder, int socket)
{
	VEC_EACH (const char, address, &responder->hops)
		message_send(socket, MESSAGE(MESSAGE_HOP, str_c(address)));
	VEC_EACH (const char, path, &responder->offered) {
		struct buf content = { 0 };
		struct error error;
		bool is_read = file_read(path, &content, &error);

		message_send(socket, MESSAGE(MESSAGE_SSH_FILE, str_c(path),
		                             is_read ? buf_str(&content) : str_c(error.message),
		                             MESSAGE_SWITCH(is_read)));
		buf_wipe(&content);
	}
	VEC_EACH (const struct script_output, output, inventory_script_outputs())
		message_send(socket, MESSAGE(MESSAGE_INVENTORY, str_c(output->path),
		                             str_c(output->host), output->text));
}

static bool file_mentions(const char *path, const char *text)
{
	struct buf content = { 0 };
	struct error ignored;
	bool found = file_read(path, &content, &ignored) && str_contains(buf_str(&content), text);

	buf_free(&content);
	return found;
}

/* For a file that only the run itself turns up, as with add_host. */
static bool is_mentioned(struct responder *responder, const char *path)
{
	struct str stem = str_c(path_basename(path));

	if (str_has_suffix(stem, ".pub"))
		stem.len -= strlen(str_has_suffix(stem, "-cert.pub") ? "-cert.pub" : ".pub");

	const char *name = arena_dup(&responder->arena, stem);
	bool found = false;

	VEC_EACH (const char, config, ssh_config_paths())
		found = found || file_mentions(config, name);
	return found || project_mentions(responder, name);
}

/* A private key, or nothing but public keys as .pub and known_hosts files have them. */
static bool holds_only_keys(struct str text, bool may_be_private)
{
	struct str line, word;

	text = str_trim(str_skip_bom(text));
	if (str_has_prefix(text, "-----BEGIN "))
		return may_be_private && str_has_suffix(text, "PRIVATE KEY-----");
	while (str_next_line(&text, &line)) {
		if (!str_contains(line, " AAAA") && str_next_word(&line, &word) &&
		    word.ptr[0] != '#')
			return false;
	}
	return true;
}

static bool read_for_bastion(struct responder *responder, const char *path, struct buf *out,
                             struct error *error)
{
	if (permits(responder, path, MAY_READ))
		return file_read(path, out, error);
	if (is_mentioned(responder, path) && file_is_regular(path) && file_read(path, out, error) &&
	    holds_only_keys(buf_str(out), true))
		return true;
	return error_set(error,
	                 "cannot read %s: the caller has no such key file that the project names",
	                 path);
}

static bool may_add_hosts(struct responder *responder, const char *path)
{
	struct buf *text = arena_buf(&responder->arena);
	struct error ignored;

	return permits(responder, path, MAY_ADD_HOSTS) ||
	       (str_contains(str_c(path_basename(path)), "known") &&
	        is_mentioned(responder, path) && file_is_regular(path) &&
	        file_read(path, text, &ignored) && holds_only_keys(buf_str(text), false));
}

/* One plain name that has no key yet: a bastion cannot overrule what the caller knows. */
static bool add_known_host(struct responder *responder, const struct message *message,
                           struct error *error)
{
	const char *path = message->fields[0].ptr, *name = message->fields[1].ptr;
	struct str blob = message->fields[2];
	struct vec *known = arena_vec(&responder->arena);
	bool is_plain = *name && blob_to_key(&responder->arena, blob);

	for (const char *c = name; *c; c++)
		is_plain = is_plain && (unsigned char)*c > ' ' && !strchr(",*?!#|@", *c);
	if (!is_plain || !may_add_hosts(responder, path))
		return error_set(error, "the bastion may not write to %s", path);
	return known_hosts_find(&responder->arena, path, &(struct known_query){ name }, known,
	                        error) &&
	       (known->len || known_hosts_add(path, name, blob, message_number(message, 3), error));
}

static bool run_script(const struct message *message, struct buf *out, struct error *error)
{
	const char *path = message->fields[0].ptr, *host = message->fields[1].ptr;

	VEC_EACH (const struct script_output, output, inventory_script_outputs()) {
		if (strcmp(output->path, path) != 0 || *host == '-')
			continue;
		if (!output->request)
			return inventory_script_run(path, *host ? host : NULL, out, error);

		struct value *request = value_copy(output->request);

		map_set(request, "uses_cache", value_bool(false));

		bool ok = inventory_plugin_run(path, request, out, error);

		value_release(request);
		return ok;
	}
	return error_set(error, "%s was not an inventory script when the run began", path);
}

static bool answer(struct responder *responder, const struct message *message, struct buf *out,
                   struct error *error)
{
	const char *subject = message->fields[0].ptr;

	switch (message->kind) {
	case MESSAGE_ASK_USER:
		return prompt_ask(subject, message_number(message, 1), out, error);
	case MESSAGE_ASK_AGENT:
		return (permits(responder, subject, IS_AGENT) &&
		        agent_relay(subject, message->fields[1], out)) ||
		       error_set(error, "no agent answers");
	case MESSAGE_ASK_SSH_FILE:
		return read_for_bastion(responder, subject, out, error);
	case MESSAGE_ASK_PYTHON:
		forwarded_answer(&responder->python, message->fields[0], out);
		return true;
	case MESSAGE_ASK_RECORD:
		store_serve(*subject, message->fields[1], out);
		return true;
	case MESSAGE_ASK_TO_SAVE:
		return result_file_save(subject, message->fields[1], out, error);
	case MESSAGE_ASK_FACTS:
		return fact_cache_answer(responder->remote->config,
		                         &responder->remote->cached_hosts, message->fields[0], out,
		                         error);
	default:
		return run_script(message, out, error);
	}
}

bool responder_serve(struct responder *responder, const struct message *message, int socket)
{
	struct buf out = { 0 };
	struct error error;

	if (message->kind == MESSAGE_KNOWN_HOST) {
		if (!add_known_host(responder, message, &error))
			warn_at(NO_LOC, "new host keys are not remembered: %s", error.message);
		return true;
	}
	if (message->kind == MESSAGE_TELL_RECORD) {
		store_serve(*message->fields[0].ptr, message->fields[1], NULL);
		return true;
	}
	if (message->kind != MESSAGE_ASK_PYTHON && message->kind != MESSAGE_ASK_FACTS &&
	    message->kind != MESSAGE_ASK_RECORD && message->kind != MESSAGE_ASK_TO_SAVE &&
	    (message->kind < MESSAGE_ASK_USER || message->kind > MESSAGE_ASK_INVENTORY))
		return false;

	bool ok = answer(responder, message, &out, &error);

	/* An interrupted question must find the remote run already cancelled. */
	if (!ok && error.kind == ERROR_CANCELLED)
		message_send(socket, &(struct message){ MESSAGE_STOP });
	message_send(socket, MESSAGE(MESSAGE_ANSWER, MESSAGE_SWITCH(ok),
	                             ok ? buf_str(&out) : str_c(error.message)));
	buf_wipe(&out);
	return true;
}

void responder_free(struct responder *responder)
{
	forwarded_free(&responder->python);
	table_free(&responder->permits, NULL);
	vec_free(&responder->offered);
	vec_free(&responder->hops);
	arena_free(&responder->arena);
}
