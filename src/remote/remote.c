/* The caller's side of a remote run. */
#include "remote/remote.h"

#include "base/caller.h"
#include "base/clock.h"
#include "base/installation.h"
#include "base/path.h"
#include "base/prompt.h"
#include "base/vault.h"
#include "base/warning.h"
#include "load/config_settings.h"
#include "load/inventory/script.h"
#include "remote/channel_relay.h"
#include "remote/download.h"
#include "remote/launch.h"
#include "remote/responder.h"
#include "report/report.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NO_STATUS (-1)

struct client {
	struct arena arena;
	struct remote *remote;
	struct upload upload;
	struct responder responder;
	struct protection protection;
	int socket;
	int status;
	struct error *error;
};

static bool is_passed(const struct remote *remote, struct str name)
{
	VEC_EACH (const char, wanted, &remote->variables) {
		if (str_is(name, wanted))
			return true;
	}
	return str_has_prefix(name, "ANSIBLE_") ||
	       (str_has_prefix(name, "JUNIT_") && config_reads_variable(name)) ||
	       str_in_words(name, "TERM,NO_COLOR,PROV_ASK_AHEAD,PROV_EXECUTOR");
}

static void send_variables(const struct client *client)
{
	struct str name, value;

	for (char **entry = environ; *entry; entry++) {
		if (!str_split(str_c(*entry), '=', &name, &value))
			continue;
		if (is_passed(client->remote, name))
			message_send(client->socket, MESSAGE(MESSAGE_VARIABLE, name, value));
		else if (value.len)
			message_send(client->socket, MESSAGE(MESSAGE_KEPT_VARIABLE, name));
	}
}

static void send_streams(struct client *client)
{
	struct winsize size = { 0 };
	struct stat out, err;
	bool are_one = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
	               out.st_dev == err.st_dev && out.st_ino == err.st_ino;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && !size.ws_col)
		size.ws_col = 80;
	message_send(client->socket, MESSAGE(MESSAGE_STREAMS, MESSAGE_SWITCH(prompt_possible()),
	                                     message_of_number(&client->arena, size.ws_col),
	                                     MESSAGE_SWITCH(are_one)));
}

/* A failure to send shows when the answer is read. */
static void describe_run(struct client *client)
{
	const struct remote *remote = client->remote;
	const struct vault_secret *secret;
	struct arena *arena = &client->arena;
	int socket = client->socket;

	message_send(socket,
	             MESSAGE(MESSAGE_CALLER, str_c(caller->user(arena)),
	                     str_c(path_absolute(arena, "~")), str_c(getenv("SSH_AUTH_SOCK")),
	                     str_c(path_absolute(arena, ".")), str_c(remote->config->file)));
	send_streams(client);
	message_send(socket, MESSAGE(MESSAGE_SHIPPED_ROLES, str_c(installation_roles())));
	message_send(socket, MESSAGE(MESSAGE_PASSWORDS, str_c(remote->password),
	                             str_c(remote->become_password)));
	message_send(socket, MESSAGE(MESSAGE_RECORD_STATE,
	                             message_of_number(arena, caller->record_state())));
	if (remote->handover.ptr)
		message_send(socket, MESSAGE(MESSAGE_HANDOVER, remote->handover));
	for (char **word = remote_command_line(); *word; word++)
		message_send(socket, MESSAGE(MESSAGE_ARGUMENT, str_c(*word)));
	send_variables(client);
	for (size_t i = 0; (secret = vault_secret_at(i)); i++)
		message_send(socket,
		             MESSAGE(MESSAGE_VAULT, str_c(secret->label), secret->password));
	responder_offer(&client->responder, socket);
}

/* False if the bastion said why it failed. */
static bool follow_run(struct client *client)
{
	struct buf *storage = arena_buf(&client->arena);
	struct message message;
	bool lost_a_file = false, files_came = false;

	while (message_receive(client->socket, storage, &message)) {
		if (message.kind == MESSAGE_OUTPUT) {
			report_relay(message_number(&message, 0), message.fields[1]);
		} else if (message.kind == MESSAGE_WARNING) {
			warn_at(NO_LOC, "%s", message.fields[0].ptr);
		} else if (message.kind == MESSAGE_FILE) {
			files_came = true;
			if (download_receive(&client->protection, &message, client->socket,
			                     client->error))
				continue;
			report_error(client->error);
			lost_a_file = true;
		} else if (message.kind == MESSAGE_EXIT) {
			client->status = (uint8_t)message_number(&message, 0);
			client->status = client->status ? client->status : lost_a_file;
			break;
		} else if (files_came && (message.kind == MESSAGE_ASK_INVENTORY ||
		                          message.kind == MESSAGE_ASK_PYTHON ||
		                          message.kind == MESSAGE_ASK_FACTS)) {
			/* The script or plugin might load what has just come back. */
			return error_set(client->error,
			                 "it asks for an inventory or a plugin after its run");
		} else if (!responder_serve(&client->responder, &message, client->socket)) {
			return error_set(client->error, "%s",
			                 message.fields[0].len ? message.fields[0].ptr
			                                       : "its answer cannot be understood");
		}
	}
	return true;
}

static bool send_and_follow(struct client *client)
{
	const struct responder *responder = &client->responder;
	int64_t silence = responder->alive_count ? (int64_t)responder->alive_interval *
	                                                   (responder->alive_count + 1)
	                                         : 0;

	describe_run(client);
	if (!upload_send(&client->upload, client->socket, client->error))
		return false;
	if (cancel_requested())
		return error_cancelled(client->error);
	message_send(client->socket,
	             MESSAGE(MESSAGE_START, message_of_number(&client->arena, silence)));
	return follow_run(client);
}

static bool run_on_connection(struct client *client, struct connection *connection)
{
	struct buf *early = arena_buf(&client->arena);
	struct channel *channel =
		launch_on_bastion(connection, client->remote, early, client->error);
	struct channel_relay *relay =
		channel ? channel_relay_start(connection, channel, buf_str(early),
	                                      client->responder.alive_interval, &client->socket,
	                                      client->error)
			: NULL;
	bool ok = relay && send_and_follow(client);
	struct error why_ended;

	if (relay)
		channel_relay_finish(relay, ok ? client->error : &why_ended);
	channel_close(channel);
	return ok && client->status != NO_STATUS;
}

static bool run(struct client *client)
{
	/* They never run there, and often hold a token. */
	VEC_EACH (const struct script_output, output, inventory_script_outputs())
		vec_push(&client->remote->off_disk, output->path);
	if (!responder_plan(&client->responder, client->error) ||
	    !upload_gather(&client->upload, client->remote, client->error))
		return false;

	struct connection *connection = connection_open(&client->remote->login, client->error);
	bool ok = connection && run_on_connection(client, connection);

	connection_close(connection);
	if (!ok && cancel_requested())
		error_cancelled(client->error);
	else if (!ok)
		error_prefix(client->error, "the bastion %s", client->remote->login.host);
	return ok;
}

bool remote_run(struct remote *remote, int *status, struct error *error)
{
	struct client client = { .remote = remote, .status = NO_STATUS, .error = error };

	client.responder = (struct responder){ remote, &client.upload };
	client.protection = (struct protection){ remote, &client.upload };

	bool ok = run(&client);

	*status = client.status;
	responder_free(&client.responder);
	protection_free(&client.protection);
	upload_free(&client.upload);
	arena_free(&client.arena);
	return ok;
}

void remote_free(struct remote *remote)
{
	vec_free(&remote->directories);
	vec_free(&remote->paths);
	vec_free(&remote->used_paths);
	vec_free(&remote->inventories);
	vec_free(&remote->withheld);
	vec_free(&remote->off_disk);
	vec_free(&remote->variables);
	table_free(&remote->cached_hosts, NULL);
	vec_free(&remote->logins);
	vec_free(&remote->possible_logins);
}
