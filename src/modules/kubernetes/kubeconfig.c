#include "modules/kubernetes/kubeconfig.h"

#include "base/convert.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/yaml.h"
#include "modules/data.h"
#include "modules/tool.h"
#include "target/file_inspect.h"

#include <errno.h>

struct kubeconfig kubeconfig_new(struct arena *arena)
{
	return (struct kubeconfig){ value_in(arena, value_map()), value_in(arena, value_map()),
		                    value_in(arena, value_map()) };
}

static void resolve_paths(struct arena *arena, struct value *entry, const char *folder)
{
	static const char *const keys[] = { "certificate-authority", "client-certificate",
		                            "client-key", "tokenFile", "exec.command" };

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		struct str path = value_str(data_at(entry, keys[i]));
		bool is_on_path =
			str_is(str_c(keys[i]), "exec.command") && !str_contains(path, "/");

		if (path.len && !is_on_path)
			data_set(entry, keys[i], value_cstring(path_join(arena, folder, path.ptr)));
	}
}

static void add_entries(struct arena *arena, struct value *known, const struct value *list,
                        const char *key, const char *folder)
{
	LIST_EACH (item, list) {
		const char *name = data_text(arena, item, "name");
		struct value *entry;

		if (map_get(known, name))
			continue;
		entry = value_map();
		map_update(entry, map_get(item, key));
		resolve_paths(arena, entry, folder);
		map_set(known, name, entry);
	}
}

bool kubeconfig_add(struct call *call, struct kubeconfig *config, const struct value *data,
                    const char *folder)
{
	const char *current = data_text(call->arena, data, "current-context");

	if (!value_is_nothing(data) && !value_is(data, V_MAP))
		return call_fail(call, "a kubeconfig is a mapping, not a %s",
		                 value_type_name(data));
	add_entries(call->arena, config->clusters, map_get(data, "clusters"), "cluster", folder);
	add_entries(call->arena, config->users, map_get(data, "users"), "user", folder);
	add_entries(call->arena, config->contexts, map_get(data, "contexts"), "context", folder);
	if (!config->current_context && *current)
		config->current_context = current;
	config->found = true;
	return true;
}

static bool add_file(struct call *call, struct kubeconfig *config, const char *path)
{
	struct host_file file = { .path = target_expand(call->target, path, call->error),
		                  .want = INSPECT_NO_STAT | INSPECT_CONTENT,
		                  .content_limit = FILE_MAX_SIZE };
	const struct value *data;

	if (!file.path || !file_inspect(call->target, FILES(&file), call->error))
		return false;
	if (!file.exists && file_absence(&file) != EACCES)
		return true;
	if (!file.content.ptr)
		return call_fail(call, "cannot read the kubeconfig %s: %s", file.path,
		                 file.is_folder ? "it is a folder" : "permission denied");
	/* Without the file's name, so that an error does not show a line of it. */
	data = value_in(call->arena, yaml_parse(file.content, NULL, false, call->error));
	return (data && kubeconfig_add(call, config, data, path_dirname(call->arena, file.path))) ||
	       error_prefix(call->error, "the kubeconfig %s", file.path);
}

bool kubeconfig_add_files(struct call *call, struct kubeconfig *config, const char *paths)
{
	struct str rest = str_c(paths), path;

	while (str_next_field(&rest, ':', &path)) {
		if (path.len && !add_file(call, config, arena_dup(call->arena, path)))
			return false;
	}
	return true;
}

static bool copy_entry(struct call *call, const struct value *known, const char *what,
                       const char *name, struct value *out)
{
	struct suggestion suggestion = { .word = str_c(name) };

	if (map_get(known, name)) {
		map_update(out, map_get(known, name));
		return true;
	}
	MAP_EACH (entry, known)
		suggest_offer(&suggestion, value_str(entry->key));
	call_fail(call, "the kubeconfig has no %s '%s'", what, name);
	return suggest_hint(&suggestion, call->error);
}

bool kubeconfig_select(struct call *call, const struct kubeconfig *config, const char *context,
                       struct value *cluster, struct value *user)
{
	struct value *chosen = value_in(call->arena, value_map());
	const char *user_name;

	if (!context)
		context = config->current_context;
	if (!context)
		return call_fail(call, "the kubeconfig has no current-context: give 'context'");
	if (!copy_entry(call, config->contexts, "context", context, chosen))
		return false;
	user_name = data_text(call->arena, chosen, "user");
	return copy_entry(call, config->clusters, "cluster",
	                  data_text(call->arena, chosen, "cluster"), cluster) &&
	       (!*user_name || copy_entry(call, config->users, "user", user_name, user));
}

static struct value *plugin_environment(struct arena *arena, const struct value *cluster,
                                        const struct value *plugin)
{
	struct value *environment = value_in(arena, value_map());
	struct value *info = data_pick(arena, plugin, "apiVersion");
	struct buf *text = arena_buf(arena);

	LIST_EACH (variable, map_get(plugin, "env"))
		map_set(environment, data_text(arena, variable, "name"),
		        value_cstring(data_text(arena, variable, "value")));
	data_set(info, "kind", value_cstring("ExecCredential"));
	data_set(info, "spec.interactive", value_bool(false));
	if (value_truthy(map_get(plugin, "provideClusterInfo")))
		data_set(info, "spec.cluster", value_retain(cluster));
	json_write(text, info, NULL);
	map_set(environment, "KUBERNETES_EXEC_INFO", value_string(buf_str(text)));
	return environment;
}

static void set_encoded(struct arena *arena, struct value *user, const char *key,
                        const struct value *pem)
{
	struct buf *encoded = arena_buf(arena);

	base64_encode(encoded, value_str(pem));
	if (encoded->len)
		map_set(user, key, value_string(buf_str(encoded)));
}

static bool run_exec(struct call *call, const struct value *cluster, struct value *user)
{
	const struct value *plugin = map_get(user, "exec"), *status;
	const char *program = data_text(call->arena, plugin, "command");
	struct value *argv = ARGV(call, program);
	struct command command = { argv, .environment =
		                                 plugin_environment(call->arena, cluster, plugin) };
	struct reply reply;
	struct error ignored;

	LIST_EACH (word, map_get(plugin, "args"))
		ARGV_ADD(argv, value_text(call->arena, word));
	if (!target_run(call->target, &command, &reply, call->error))
		return false;
	if (reply.status != 0)
		return call_fail(call, "the kubeconfig's credential plugin %s failed: %.*s",
		                 program, STR_FMT(str_trim(reply.err)));
	status = map_get(value_in(call->arena, json_parse(reply.out, NULL, false, &ignored)),
	                 "status");
	if (!map_get(status, "token") && !map_get(status, "clientKeyData"))
		return call_fail(call,
		                 "the kubeconfig's credential plugin %s printed no credential",
		                 program);
	data_set(user, "token", value_retain(map_get(status, "token")));
	set_encoded(call->arena, user, "client-certificate-data",
	            map_get(status, "clientCertificateData"));
	set_encoded(call->arena, user, "client-key-data", map_get(status, "clientKeyData"));
	return true;
}

bool kubeconfig_run_plugin(struct call *call, const struct value *cluster, struct value *user)
{
	if (value_truthy(map_get(user, "exec")))
		return run_exec(call, cluster, user);
	if (!value_truthy(map_get(user, "auth-provider")))
		return true;
	error_of(call->error, ERROR_UNSUPPORTED, NO_LOC,
	         "the kubeconfig's auth-provider '%s' is not supported",
	         data_text(call->arena, user, "auth-provider.name"));
	return error_hint(call->error, "use an exec plugin, a token or a client certificate");
}
