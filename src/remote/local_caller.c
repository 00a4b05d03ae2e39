/* base/caller.h on the user's own machine. */
#include "base/caller.h"
#include "base/file.h"
#include "base/terminal.h"
#include "load/config.h"
#include "load/config_file.h"
#include "load/fact_cache.h"
#include "load/inventory/script.h"
#include "python/provider.h"
#include "record/store.h"
#include "remote/result_files.h"
#include "transport/socket.h"
#include "transport/ssh/known_hosts.h"

#include <glob.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static const char *user(struct arena *arena)
{
	struct passwd entry, *found = NULL;
	char storage[16384];

	getpwuid_r(getuid(), &entry, storage, sizeof(storage), &found);
	/* A bundle cannot ask a directory service, and a container's uid may have no name. */
	return found ? arena_dup(arena, str_c(found->pw_name)) : getenv("LOGNAME");
}

static bool get_variable(const char *name, const char **value, struct error *error)
{
	(void)error;
	*value = getenv(name);
	return true;
}

static void find_ssh_files(struct arena *arena, const char *pattern, struct vec *paths)
{
	glob_t found = { 0 };

	if (glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (file_is_regular(found.gl_pathv[i]))
				vec_push(paths, arena_dup(arena, str_c(found.gl_pathv[i])));
	globfree(&found);
}

static const char *agent_path(void)
{
	return getenv("SSH_AUTH_SOCK");
}

static const struct caller local_caller = {
	.user = user,
	.getenv = get_variable,
	.has_terminal = terminal_is_readable,
	.ask = terminal_ask,
	.has_ssh_file = file_is_regular,
	.read_ssh_file = file_read,
	.find_ssh_files = find_ssh_files,
	.add_known_host = known_hosts_add,
	.agent_path = agent_path,
	.connect_agent = socket_connect_local,
	.hops = &(const struct vec){ 0 },
	.find_config = config_file_find,
	.unlock_vaults = config_unlock_vaults,
	.read_passwords = config_read_login_passwords,
	.has_all_files = true,
	.has_default_inventory = file_exists,
	.run_inventory_script = inventory_script_run,
	.run_inventory_plugin = inventory_plugin_run,
	.read_facts = fact_cache_read,
	.change_facts = fact_cache_change,
	.record_state = store_state,
	.ask_record = store_serve,
	.save_result_file = result_file_save,
	.python = &python_local,
};

const struct caller *caller = &local_caller;
