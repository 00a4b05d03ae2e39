#include "remote/bastion/remote_caller.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "base/vault.h"
#include "load/config.h"
#include "load/config_file.h"
#include "python/forward.h"
#include "python/wire.h"
#include "transport/socket.h"
#include "transport/ssh/agent.h"

#include <assert.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cached_reply {
	bool is_read;
	struct buf text; /* or why there is none */
};

/* Questions do not wait for each other's answers, which come in the same order. */
static struct {
	int socket;
	pthread_mutex_t sending, receiving;
	pthread_cond_t answered;
	uint64_t questions, answers;
} line = { -1, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static struct caller_details known;

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table offered, asked_for, inventories; /* of struct cached_reply */
static struct vec offered_paths;

static uint64_t send_to_caller(const struct message *message, bool is_question)
{
	pthread_mutex_lock(&line.sending);
	uint64_t number = line.questions;

	line.questions += is_question;
	message_send(line.socket, message);
	pthread_mutex_unlock(&line.sending);
	return number;
}

static bool ask_caller(const struct message *question, struct buf *out, struct error *error)
{
	uint64_t number = send_to_caller(question, true);
	struct buf storage = { 0 };
	struct message answer;

	pthread_mutex_lock(&line.receiving);
	while (line.answers != number)
		pthread_cond_wait(&line.answered, &line.receiving);
	bool is_answered = message_receive(line.socket, &storage, &answer);

	line.answers++;
	pthread_cond_broadcast(&line.answered);
	pthread_mutex_unlock(&line.receiving);

	bool ok = is_answered && message_number(&answer, 0);

	if (ok)
		buf_add(out, answer.fields[1]);
	else if (!is_answered || cancel_requested())
		error_cancelled(error);
	else
		error_format(error, ERROR_GENERAL, NO_LOC, "%s", answer.fields[1].ptr);
	buf_wipe(&storage);
	return ok;
}

static struct cached_reply *reply_new(bool is_read, struct str text)
{
	struct cached_reply *cached = xcalloc(1, sizeof(*cached));

	cached->is_read = is_read;
	buf_add(&cached->text, text);
	return cached;
}

static char *inventory_key(const char *path, const char *host)
{
	return xasprintf("%s\n%s", path, host ? host : "");
}

void remote_caller_keep(const struct message *message)
{
	const struct str *fields = message->fields;

	assert(line.socket < 0);
	if (message->kind == MESSAGE_SSH_FILE) {
		table_put(&offered, fields[0], reply_new(message_number(message, 2), fields[1]));
		if (message_number(message, 2))
			vec_push(&offered_paths, str_dup(fields[0]));
		return;
	}

	char *key = inventory_key(fields[0].ptr, fields[1].ptr);

	if (!table_get(&inventories, str_c(key)))
		table_put(&inventories, str_c(key), reply_new(true, fields[2]));
	free(key);
}

/* By the time that a path gets here, a ~ has become the bastion's home. So it may mean either. */
struct candidates {
	const char *plain, *at_home;
};

static struct candidates candidates_for(struct arena *arena, const char *path)
{
	const char *plain = path_on_caller(path_absolute(arena, path));

	return (struct candidates){ plain, path_in_callers_home(arena, plain) };
}

static const struct cached_reply *fetch_ssh_file(const char *path)
{
	struct error error;

	pthread_mutex_lock(&cache_lock);
	struct cached_reply *cached = table_get(&asked_for, str_c(path));

	if (!cached) {
		cached = reply_new(false, STR(""));
		cached->is_read = ask_caller(MESSAGE(MESSAGE_ASK_SSH_FILE, str_c(path)),
		                             &cached->text, &error);
		if (!cached->is_read)
			buf_add_c(&cached->text, error.message);
		table_put(&asked_for, str_c(path), cached);
	}
	pthread_mutex_unlock(&cache_lock);
	return cached;
}

/* Sets *meant to the caller's name for it. */
static const struct cached_reply *find_ssh_file(struct arena *arena, const char *path,
                                                const char **meant)
{
	struct candidates candidates = candidates_for(arena, path);
	const struct cached_reply *cached = table_get(&offered, str_c(*meant = candidates.plain));

	if (!cached && candidates.at_home) {
		cached = table_get(&offered, str_c(*meant = candidates.at_home));
		cached = cached ? cached : fetch_ssh_file(*meant);
		if (!cached->is_read && !table_get(&offered, str_c(*meant)) &&
		    fetch_ssh_file(candidates.plain)->is_read)
			cached = NULL;
	}
	return cached ? cached : fetch_ssh_file(*meant = candidates.plain);
}

static bool read_ssh_file(const char *path, struct buf *out, struct error *error)
{
	struct arena arena = { 0 };
	const char *absolute = path_absolute(&arena, path), *meant;
	bool is_in_mirror = path_on_caller(absolute) != absolute;
	const struct cached_reply *cached = is_in_mirror && file_is_regular(absolute)
	                                            ? NULL
	                                            : find_ssh_file(&arena, path, &meant);
	/* The play may have made a key here; but the bastion's own are not for the run. */
	bool is_here = !cached || (!cached->is_read && file_is_regular(absolute) &&
	                           !path_is_within(absolute, path_expand_home(&arena, "~/.ssh")) &&
	                           !path_is_within(absolute, "/etc/ssh"));
	bool ok = is_here ? file_read(absolute, out, error)
	                  : cached->is_read || error_of(error, ERROR_NOT_FOUND, NO_LOC, "%s",
	                                                buf_c(&cached->text));

	if (ok && !is_here)
		buf_add(out, buf_str(&cached->text));
	arena_free(&arena);
	return ok;
}

static bool has_ssh_file(const char *path)
{
	struct buf content = { 0 };
	struct error ignored;
	bool exists = read_ssh_file(path, &content, &ignored);

	buf_wipe(&content);
	return exists;
}

static void find_ssh_files(struct arena *arena, const char *pattern, struct vec *paths)
{
	struct candidates candidates = candidates_for(arena, pattern);

	VEC_EACH (const char, path, &offered_paths) {
		if (fnmatch(candidates.plain, path, FNM_PATHNAME | FNM_PERIOD) == 0 ||
		    (candidates.at_home &&
		     fnmatch(candidates.at_home, path, FNM_PATHNAME | FNM_PERIOD) == 0))
			vec_push(paths, path);
	}
	vec_sort_strings(paths);
}

/* It does not wait: the caller warns if the key cannot be stored. */
static bool add_known_host(const char *path, const char *name, struct str blob, bool hashed,
                           struct error *error)
{
	struct arena arena = { 0 };
	const char *meant;

	(void)error;
	find_ssh_file(&arena, path, &meant);
	send_to_caller(MESSAGE(MESSAGE_KNOWN_HOST, str_c(meant), str_c(name), blob,
	                       MESSAGE_SWITCH(hashed)),
	               false);
	arena_free(&arena);
	return true;
}

static bool ask_agent(const char *path, struct str request, struct buf *answer)
{
	struct arena arena = { 0 };
	struct candidates candidates = candidates_for(&arena, path);
	struct error ignored;
	bool ok = ask_caller(MESSAGE(MESSAGE_ASK_AGENT, str_c(candidates.plain), request), answer,
	                     &ignored) ||
	          (candidates.at_home &&
	           ask_caller(MESSAGE(MESSAGE_ASK_AGENT, str_c(candidates.at_home), request),
	                      answer, &ignored));

	arena_free(&arena);
	return ok;
}

static const char *agent_path(void)
{
	return known.agent;
}

static int connect_agent(const char *path)
{
	return agent_serve(path, ask_agent);
}

static bool has_terminal(void)
{
	return known.has_terminal;
}

static bool ask_user(const char *question, bool echo, struct buf *answer, struct error *error)
{
	return ask_caller(MESSAGE(MESSAGE_ASK_USER, str_c(question), MESSAGE_SWITCH(echo)), answer,
	                  error);
}

/* What the caller has seen serves once, so that refresh_inventory runs the script again. */
static bool run_inventory(const char *path, const char *host, struct buf *out, struct error *error)
{
	char *key = inventory_key(path_on_caller(path), host);
	struct cached_reply *cached = table_get(&inventories, str_c(key));

	free(key);
	if (!cached || !cached->is_read)
		return ask_caller(
			MESSAGE(MESSAGE_ASK_INVENTORY, str_c(path_on_caller(path)), str_c(host)),
			out, error);
	cached->is_read = false;
	buf_add(out, buf_str(&cached->text));
	return true;
}

/* The caller remembers the request from its own reading of the inventory. */
static bool run_inventory_plugin(const char *path, const struct value *request, struct buf *out,
                                 struct error *error)
{
	(void)request;
	return run_inventory(path, NULL, out, error);
}

/* One that is here is the bastion's own. */
static bool has_default_inventory(const char *path)
{
	(void)path;
	return false;
}

static bool ask_python(struct str question, struct buf *answer, struct error *error)
{
	return ask_caller(MESSAGE(MESSAGE_ASK_PYTHON, question), answer, error);
}

/* The question is a list of hosts to read, or a map of changes: see fact_cache_answer(). */
static struct value *ask_fact_cache(const struct config *config, const struct value *question,
                                    struct error *error)
{
	struct buf request = { 0 }, reply = { 0 };
	struct value *list = value_list(), *answer = NULL;

	(void)config;
	list_push(list, value_retain(question));
	wire_write(&request, list);
	if (ask_caller(MESSAGE(MESSAGE_ASK_FACTS, buf_str(&request)), &reply, error))
		answer = wire_read(buf_str(&reply), false, error);
	value_release(list);
	buf_wipe(&request);
	buf_wipe(&reply);
	return answer;
}

static bool change_facts(const struct config *config, const struct value *changes,
                         struct error *error)
{
	struct value *answer = ask_fact_cache(config, changes, error);
	bool ok = answer != NULL;

	value_release(answer);
	return ok;
}

static enum record_state record_state(void)
{
	return known.record_state;
}

/* A caller that is gone stops the run by itself. */
static void ask_record(char request, struct str data, struct buf *answer)
{
	const struct message *message =
		MESSAGE(answer ? MESSAGE_ASK_RECORD : MESSAGE_TELL_RECORD, { &request, 1 }, data);
	struct error ignored;

	if (answer)
		ask_caller(message, answer, &ignored);
	else
		send_to_caller(message, false);
}

static bool save_result_file(const char *name, struct str text, struct buf *path,
                             struct error *error)
{
	/* The rest of a message is far smaller than a piece. */
	if (text.len > MESSAGE_MAX_SIZE - PIECE_SIZE)
		return error_set(error, "it is too large to be sent from the bastion");
	return ask_caller(MESSAGE(MESSAGE_ASK_TO_SAVE, str_c(name), text), path, error);
}

static const char *user(struct arena *arena)
{
	(void)arena;
	return known.user;
}

static bool get_variable(const char *name, const char **value, struct error *error)
{
	*value = getenv(name);
	if (str_c(*value).len || !table_get(&known.kept_variables, str_c(name)))
		return true;
	return error_set(
		error,
		"the environment variable %s is set on your machine, but was not passed to "
		"the bastion: add --remote-env %s, or name it in `remote.env`",
		name, name);
}

/* The passwords came with the description of the run. */
static bool unlock_vaults(const struct config *config, struct error *error)
{
	(void)error;
	if (config->vault_id_match)
		vault_require_matching_labels();
	return true;
}

static bool read_passwords(const struct config *config, struct arena *arena, const char **login,
                           const char **become, struct error *error)
{
	(void)config;
	(void)arena;
	(void)error;
	*login = known.password;
	*become = known.become_password;
	return true;
}

static const struct caller remote_caller = {
	.user = user,
	.getenv = get_variable,
	.has_terminal = has_terminal,
	.ask = ask_user,
	.has_ssh_file = has_ssh_file,
	.read_ssh_file = read_ssh_file,
	.find_ssh_files = find_ssh_files,
	.add_known_host = add_known_host,
	.agent_path = agent_path,
	.connect_agent = connect_agent,
	.ssh_obstacle = "which cannot run on the bastion with your settings and keys; use --jump "
			"in place of --remote",
	.hops = &known.hops,
	.find_config = config_file_from_environment, /* which names the caller's choice */
	.unlock_vaults = unlock_vaults,
	.read_passwords = read_passwords,
	.has_default_inventory = has_default_inventory,
	.run_inventory_script = run_inventory,
	.run_inventory_plugin = run_inventory_plugin,
	.read_facts = ask_fact_cache,
	.change_facts = change_facts,
	.record_state = record_state,
	.ask_record = ask_record,
	.save_result_file = save_result_file,
	.python = &python_forwarded,
};

void remote_caller_start(const struct caller_details *details, int socket)
{
	assert(line.socket < 0);
	known = *details;
	line.socket = socket;
	forward_through(ask_python);
	caller = &remote_caller;
}
