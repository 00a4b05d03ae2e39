#include "runner/remote.h"

#include "base/file.h"
#include "base/installation.h"
#include "base/path.h"
#include "base/warning.h"
#include "engine/login.h"
#include "load/fact_cache.h"
#include "load/inventory/sources.h"
#include "record/store.h"
#include "transport/config/jump.h"

#include <stdlib.h>
#include <string.h>

#define COLLECTIONS "/ansible_collections/"
#define VARIABLE_DIRECTORIES "group_vars,host_vars"
#define PLUGIN_DIRECTORIES                                                                         \
	"library,module_utils,collections,action_plugins,filter_plugins,test_plugins,lookup_"      \
	"plugins,vars_plugins"

struct upload_collector {
	struct remote *remote;
	struct arena *arena;
	struct session *session;
	const char
		*unsent_directory; /* a play's, of which only the parts that it loads go; or NULL */
	struct table logins;
};

static const char *copy_or_null(struct arena *arena, const char *text)
{
	return text ? arena_dup(arena, str_c(text)) : NULL;
}

static void add_path(struct arena *arena, struct vec *paths, const char *path)
{
	if (path)
		vec_push(paths, path_absolute(arena, path));
}

static void add_paths(const struct upload_collector *collector, const struct value *list)
{
	LIST_EACH (path, list)
		add_path(collector->arena, &collector->remote->paths, value_c(path));
}

/* State files are not sent with their directory, unless they are named one by one. */
static void add_state_files(const struct upload_collector *collector, const char *directory)
{
	struct vec names = { 0 };
	struct error ignored;

	file_list(directory, &names, &ignored);
	VEC_EACH (const char, name, &names) {
		if (str_has_suffix(str_c(name), ".tfstate"))
			add_path(collector->arena, &collector->remote->paths,
			         path_join(collector->arena, directory, name));
	}
	vec_free_all(&names, free);
}

static void add_within(const struct upload_collector *collector, const char *directory,
                       struct str names)
{
	struct arena *arena = collector->arena;

	for (struct str name; str_next_field(&names, ',', &name);)
		add_path(arena, &collector->remote->paths,
		         path_join(arena, directory, arena_dup(arena, name)));
}

static void add_inventory(const struct upload_collector *collector, const char *source)
{
	struct arena *arena = collector->arena;
	struct remote *remote = collector->remote;

	if (source_is_host_list(source))
		return;
	if (file_is_directory(source)) {
		add_path(arena, &remote->directories, source);
		add_path(arena, &remote->inventories, source);
		add_state_files(collector, source);
		return;
	}
	add_path(arena, &remote->paths, source);
	add_within(collector, path_dirname(arena, source), STR(VARIABLE_DIRECTORIES));
}

/* What lies in a collection needs the whole collection sent. */
static void add_used_path(const struct upload_collector *collector, const char *path)
{
	const char *end = strstr(path, COLLECTIONS);

	end = end ? strchr(end + strlen(COLLECTIONS), '/') : NULL;
	end = end ? strchr(end + 1, '/') : NULL;
	add_path(collector->arena, &collector->remote->used_paths,
	         end ? arena_dup(collector->arena, (struct str){ path, (size_t)(end - path) })
	             : path);
}

static void add_login(struct upload_collector *collector, const struct login *login,
                      struct vec *logins)
{
	struct arena *arena = collector->arena;
	char *key = xasprintf("%s\n%d\n%.*s\n%.*s\n%.*s", login->host, login->port,
	                      STR_FMT(str_c(login->user)), STR_FMT(str_c(login->private_key_file)),
	                      STR_FMT(str_c(login->ssh_args)));

	if (!table_get(&collector->logins, str_c(key))) {
		struct login *kept = ARENA_NEW(arena, struct login);

		*kept = *login;
		kept->host = copy_or_null(arena, login->host);
		kept->user = copy_or_null(arena, login->user);
		kept->private_key_file = copy_or_null(arena, login->private_key_file);
		kept->ssh_args = copy_or_null(arena, login->ssh_args);
		kept->ssh_executable = copy_or_null(arena, login->ssh_executable);
		kept->host_key = NULL;
		table_put(&collector->logins, str_c(key), kept);
		vec_push(logins, kept);
	}
	free(key);
}

/* Making a host's scope also reads the vars_files whose names depend on it. */
static void add_hosts(struct upload_collector *collector, const struct play *play,
                      const struct vec *hosts, struct vec *logins)
{
	VEC_EACH (struct host, host, hosts) {
		struct arena arena = { 0 };
		struct error ignored;
		struct scope *scope =
			scope_in(&arena, collector->session->run, NULL, play->root, host, &ignored);
		const struct login *login = scope ? login_preview(scope, &arena) : NULL;

		if (login)
			add_login(collector, login, logins);
		arena_free(&arena);
	}
}

/* What goes wrong here goes wrong again on the bastion, which says so. */
static void add_plays(struct upload_collector *collector, const struct vec *plays)
{
	struct session *session = collector->session;
	struct vec hosts = { 0 };
	struct error ignored;
	bool was_muted = warning_mute(true);

	VEC_EACH (const struct play, play, plays) {
		if (!collector->unsent_directory)
			add_path(collector->arena, &collector->remote->directories,
			         play->directory);
		hosts.len = 0;
		run_play_hosts(session->run, play, &hosts, &ignored);
		add_hosts(collector, play, &hosts, &collector->remote->logins);
	}
	/* Any other host may be delegated to. */
	hosts.len = 0;
	if (plays->len && inventory_match(session->inventory, STR("all"), false, &hosts, &ignored))
		add_hosts(collector, plays->items[plays->len - 1], &hosts,
		          &collector->remote->possible_logins);
	vec_free(&hosts);
	warning_mute(was_muted);
}

static void add_session(struct remote *remote, struct arena *arena, struct session *session,
                        const char *unsent_directory)
{
	const struct project *project = run_loader(session->run).project;
	const struct config *config = &session->config;
	struct upload_collector collector = { remote, arena, session, unsent_directory };

	add_plays(&collector, &project->validated_plays);
	VEC_EACH (const char, path, &project->used_paths) {
		if (unsent_directory && strcmp(path_absolute(arena, path), unsent_directory) == 0)
			add_within(&collector, path,
			           STR(VARIABLE_DIRECTORIES "," PLUGIN_DIRECTORIES));
		else
			add_used_path(&collector, path);
	}
	VEC_EACH (const char, path, &project->document_paths)
		add_path(arena, &remote->paths, path);
	LIST_EACH (source, config->inventory)
		add_inventory(&collector, value_c(source));
	LIST_EACH (name, inventory_members(session->inventory, STR("all")))
		table_put(&remote->cached_hosts, name->string, remote);
	table_put(&remote->cached_hosts, STR("localhost"), remote);
	add_paths(&collector, config->library);
	add_paths(&collector, config->filter_plugins);
	add_paths(&collector, config->test_plugins);
	add_paths(&collector, config->lookup_plugins);
	add_paths(&collector, config->action_plugins);
	add_paths(&collector, config->callback_plugins);
	add_paths(&collector, config->inventory_plugins);
	add_paths(&collector, config->vars_plugins);
	if (project->has_computed_roles) {
		add_paths(&collector, config->roles_path);
		add_path(arena, &remote->paths, installation_roles());
	}
	table_free(&collector.logins, NULL);
}

void remote_add_session(struct remote *remote, struct arena *arena, struct session *session)
{
	add_session(remote, arena, session, NULL);
}

void remote_withhold_vault_id(struct remote *remote, struct arena *arena, const char *id)
{
	add_path(arena, &remote->withheld, strchr(id, '@') ? strchr(id, '@') + 1 : id);
}

void remote_add_limit(struct remote *remote, struct arena *arena, const char *directory,
                      struct str limit)
{
	for (struct str term; str_next_field(&limit, ',', &term);) {
		struct str before, name;

		if (str_split(term, '@', &before, &name) && name.len)
			add_path(arena, &remote->paths,
			         path_join(arena, directory,
			                   path_expand_home(arena,
			                                    arena_dup(arena, str_trim(name)))));
	}
}

static void add_command_line(struct remote *remote, struct session *session)
{
	const struct config *config = &session->config;
	struct arena *arena = &session->arena;

	remote->config = config;
	remote->cache_directory = fact_cache_is_on(config) ? config->fact_cache_directory : NULL;
	remote->password = session->options.login.password;
	remote->become_password = session->options.become_password;
	add_path(arena, &remote->paths, config->file);
	LIST_EACH (text, session->flags.extra_vars) {
		if (str_has_prefix(text->string, "@"))
			add_path(arena, &remote->paths, value_c(text) + 1);
	}
	remote_add_limit(remote, arena, ".", str_c(session->flags.limit));
	LIST_EACH (id, config->vault_identity_list)
		remote_withhold_vault_id(remote, arena, value_c(id));
	add_path(arena, &remote->withheld, config->vault_password_file);
	add_path(arena, &remote->withheld, config->connection_password_file);
	add_path(arena, &remote->withheld, config->become_password_file);
	add_path(arena, &remote->withheld, config->private_key_file);
	add_path(arena, &remote->withheld, store_directory());
	add_path(arena, &remote->withheld, config->log_path);
}

/* The login of a host that has no variables, such as one that add_host makes. */
static const struct login *plain_login(struct session *session)
{
	const struct config *config = &session->config;
	struct login *login = ARENA_NEW(&session->arena, struct login);

	*login = session->options.login;
	login->host = "host.invalid";
	login->private_key_file = config->private_key_file;
	login->ssh_args = arena_printf(
		&session->arena, "%.*s %.*s %.*s", STR_FMT(str_c(config->ssh_args)),
		STR_FMT(str_c(config->ssh_common_args)), STR_FMT(str_c(config->ssh_extra_args)));
	login->ssh_executable = config->ssh_executable;
	login->skip_host_key_check = !config->host_key_checking;
	login->timeout = (int)config->timeout;
	login->retries = (int)config->ssh_retries;
	return login;
}

static bool take_flags(struct remote *remote, struct session *session)
{
	const char *destination = session->flags.remote;
	const struct login *plain = plain_login(session);

	vec_push(&remote->possible_logins, plain);
	if (session->flags.remote_dir)
		remote->directory = session->flags.remote_dir;
	if (session->flags.remote_prov)
		remote->program = session->flags.remote_prov;
	LIST_EACH (name, session->flags.remote_env) {
		if (!getenv(value_c(name)) || str_contains(name->string, "="))
			return error_of(
				&session->error, ERROR_USAGE, NO_LOC,
				"--remote-env takes the name of a variable that is set, and "
				"%.*s is none",
				(int)strcspn(value_c(name), "="), value_c(name));
		vec_push(&remote->variables, value_c(name));
	}
	if (!destination)
		return true;
	remote->login = *plain;
	remote->login.password = NULL; /* as for a jump host */
	remote->login.behind = remote->logins.len ? remote->logins.items[0] : plain;
	return ssh_destination_parse(&session->arena, str_c(destination), &remote->login) ||
	       error_of(&session->error, ERROR_USAGE, NO_LOC,
	                "'%s' is not a bastion: write --remote [USER@]HOST[:PORT]", destination);
}

enum exit_status remote_play(struct remote *remote, struct session *session)
{
	int status = EXIT_OK;

	add_command_line(remote, session);

	bool ok = take_flags(remote, session) && remote_run(remote, &status, &session->error);

	remote_free(remote);
	session->was_played_remotely = ok;
	if (ok)
		return (enum exit_status)status;

	enum exit_status own = exit_with(&session->error);

	return session->error.kind == ERROR_UNREACHABLE ? EXIT_UNREACHABLE : own;
}

bool remote_is_wanted(const struct command_line *flags)
{
	return flags->remote && !remote_is_on_bastion();
}

bool remote_check_flags(const struct command_line *flags, struct error *error)
{
	const char *name = flags->remote_env    ? "remote-env"
	                   : flags->remote_dir  ? "remote-dir"
	                   : flags->remote_prov ? "remote-prov"
	                                        : NULL;

	return flags->remote || !name ||
	       error_of(error, ERROR_USAGE, NO_LOC, "--%s needs --remote", name);
}

enum exit_status remote_play_session(struct session *session, struct str handover)
{
	struct remote remote = { .handover = handover };

	remote_add_session(&remote, &session->arena, session);
	return remote_play(&remote, session);
}

enum exit_status remote_play_adhoc(struct session *session)
{
	struct remote remote = { 0 };

	add_session(&remote, &session->arena, session,
	            session->config.playbook_dir ? NULL : path_absolute(&session->arena, "."));
	return remote_play(&remote, session);
}
