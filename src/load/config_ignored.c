#include "load/config_ignored.h"

#include "base/convert.h"
#include "base/suggest.h"
#include "base/warning.h"
#include "load/config_settings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

/* The sections in which a key that nothing reads is likely a mistake. */
#define OWN_SECTIONS                                                                               \
	"default,defaults,connection,diff,galaxy,inventory,privilege_escalation,prov,ssh,"         \
	"ssh_connection,tags"

/* The tables of patterns end with NULL. */
static const char *const harmless[] = {
	/* Python, and the shipping of modules. */
	"*.pipelining", "defaults.interpreter_python_distro_map", "defaults.remote_tmp",
	"defaults.local_tmp", "defaults.system_tmpdirs", "defaults.allow_world_readable_tmpfiles",
	"defaults.common_remote_group", "defaults.admin_users", "defaults.keep_remote_files",
	"defaults.module_compression", "defaults.module_ignore_exts",
	"defaults.module_strict_utf8_response", "defaults.python_module_rlimit_nofile",
	"defaults.internal_poll_interval", "defaults.no_target_syslog", "defaults.syslog_facility",
	"defaults.target_log_info", "defaults.collections_on_ansible_version_mismatch",
	"defaults.jinja2_native", "defaults.old_plugin_cache_clear",
	"defaults.validate_action_group_metadata",
	/* prov takes such conditions either way. */
	"defaults.allow_broken_conditionals",
	/* OpenSSH's programs, and other connection types. */
	"*.control_path*", "*.scp_*", "*.sftp_*", "ssh_connection.transfer_method",
	"ssh_connection.usetty", "ssh_connection.sshpass_prompt",
	"ssh_connection.password_mechanism", "ssh_connection.verbosity", "connection.ssh_agent_*",
	"paramiko_connection.*", "persistent_connection.*", "netconf_connection.*",
	"defaults.use_persistent_connections", "defaults.network_group_modules", "powershell.*",
	"winrm.*", "runas_become_plugin.*", "defaults.win_async_startup_timeout",
	"selinux.libvirt_lxc_noseclabel",
	/* Directories of Python plugins: one that is used is reported where it is used. */
	"defaults.*_plugins",
	/* The look of Ansible's own output. */
	"defaults.nocows", "defaults.cow*", "colors.*", "defaults.*_warnings",
	"defaults.devel_warning", "defaults.result_format", "defaults.show_task_path_on_failure",
	"defaults.show_per_host_start", "defaults.check_mode_markers", "defaults.display_*",
	"defaults.verbose_to_stderr", "defaults.debug", "defaults.pager",
	"defaults.docsite_root_url", "defaults.log_filter", "defaults.log_verbosity",
	"defaults.max_diff_size", "diff.context", "defaults.task_debugger_ignore_errors",
	"defaults.bin_ansible_callbacks", "privilege_escalation.agnostic_become_prompt",
	"inventory_plugin_script.always_show_stderr",
	/* What ansible-galaxy does besides installing. */
	"galaxy.*", NULL
};

/* Files that were copied from an old example still have these. */
static const char *const removed[] = { "accelerate.*",
	                               "defaults.ask_su*_pass",
	                               "defaults.fact_path",
	                               "defaults.gather_subset",
	                               "defaults.gather_timeout",
	                               "defaults.*_includes_static",
	                               "defaults.hostfile",
	                               "defaults.module_lang",
	                               "defaults.module_set_locale",
	                               "defaults.pattern",
	                               "defaults.squash_actions",
	                               "defaults.su",
	                               "defaults.su_*",
	                               "defaults.sudo",
	                               "defaults.sudo_*",
	                               "defaults.var_compression_level",
	                               NULL };

static const char *const of_plugins[] = { "defaults.fact_caching_*",
	                                  "inventory.cache*",
	                                  "callback_*",
	                                  "inventory_plugins.*",
	                                  "ara.*",
	                                  NULL };

/* Settings without which a run could end differently. */
static const struct unsupported_setting {
	const char *key, *variable;
	/* The values that ask for what prov does anyway, separated by |. */
	const char *harmless;
} unsupported[] = {
	{ "defaults.jinja2_extensions", "ANSIBLE_JINJA2_EXTENSIONS" },
	{ "defaults.precedence", "ANSIBLE_PRECEDENCE",
	  "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,"
	  "groups_plugins_inventory,groups_plugins_play" },
	{ "defaults.playbook_vars_root", "ANSIBLE_PLAYBOOK_VARS_ROOT", "top" },
	{ "*.yaml_valid_extensions", "ANSIBLE_YAML_FILENAME_EXT",
	  ".yml,.yaml,.json|.yaml,.yml,.json" },
	{ "defaults.error_on_undefined_vars", "ANSIBLE_ERROR_ON_UNDEFINED_VARS", "true" },
	{ "defaults.invalid_task_attribute_failed", "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED",
	  "true" },
	{ "defaults.allow_embedded_templates", "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES", "true" },
	{ "defaults.allow_unsafe_lookups", NULL, "false" },
	{ "defaults.null_representation", "ANSIBLE_NULL_REPRESENTATION" },
	{ "defaults.enable_task_debugger", "ANSIBLE_ENABLE_TASK_DEBUGGER", "false" },
	{ "defaults.facts_modules", "ANSIBLE_FACTS_MODULES", "smart" },
	{ "defaults.module_name", NULL, "command" },
	{ "defaults.module_args", "ANSIBLE_MODULE_ARGS" },
	{ "defaults.async_dir", NULL, "~/.ansible_async" },
	{ "defaults.plugin_filters_cfg" },
	{ "defaults.run_vars_plugins", "ANSIBLE_RUN_VARS_PLUGINS", "demand" },
	{ "vars_host_group_vars.stage", "ANSIBLE_VARS_PLUGIN_STAGE", "all" },
	{ "connection.ssh_agent", "ANSIBLE_SSH_AGENT", "none" },
	{ "selinux.special_context_filesystems", NULL,
	  "fuse,nfs,vboxsf,ramfs,9p,vfat|nfs,vboxsf,fuse,ramfs,9p,vfat|nfs,vboxsf,fuse,ramfs,9p" },
	{ "privilege_escalation.become_allow_same_user", "ANSIBLE_BECOME_ALLOW_SAME_USER",
	  "false" },
	{ "su*_become_plugin.user", "ANSIBLE_SUDO_USER", "root" },
	{ "su*_become_plugin.executable", "ANSIBLE_SUDO_EXE", "sudo|su" },
	{ "su*_become_plugin.flags", "ANSIBLE_SUDO_FLAGS", "-H-S-n" },
	{ "su*_become_plugin.*", "ANSIBLE_BECOME_PASS" },
	{ "url_lookup.agent", NULL, "ansible-httpget" },
	{ "url_lookup.follow_redirects", NULL, "urllib2" },
	{ "url_lookup.timeout", NULL, "10" },
	{ "url_lookup.use_netrc", NULL, "true" },
	{ "url_lookup.*", NULL, "false" },
};

static bool matches(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0) != 0)
		patterns++;
	return *patterns != NULL;
}

/* Without white space, and with one spelling for each truth value. */
static struct str normalized(struct arena *arena, struct str text)
{
	struct buf *joined = arena_buf(arena);
	bool truth;

	for (struct str word; str_next_word(&text, &word);)
		buf_add(joined, word);
	if (joined->len && value_to_bool(value_in(arena, value_string(buf_str(joined))), &truth))
		return truth ? STR("true") : STR("false");
	return buf_str(joined);
}

static enum ignored_kind judge(struct arena *arena, const struct unsupported_setting *setting,
                               struct str text)
{
	struct str rest = str_c(setting->harmless);

	text = normalized(arena, text);
	for (struct str value; str_next_field(&rest, '|', &value);) {
		if (str_eq(text, value))
			return IGNORED_HARMLESS;
	}
	return text.len ? IGNORED_UNSUPPORTED : IGNORED_HARMLESS;
}

/* The setting that has this key in any section, as "section.key"; or nothing. */
static struct str setting_with_key(struct str key)
{
	for (const struct setting *setting = config_settings; setting->keys; setting++) {
		struct str keys = str_c(setting->keys), section, own;

		for (struct str name; str_next_field(&keys, ',', &name);) {
			if (str_split(name, '.', &section, &own) && str_eq(own, key))
				return name;
		}
	}
	return STR("");
}

static bool is_implemented(struct str name, struct str section, struct str key)
{
	for (const struct setting *setting = config_settings; setting->keys; setting++) {
		if (str_in_words(name, setting->keys))
			return true;
	}
	return str_is(section, "DEFAULT") && setting_with_key(key).len;
}

static bool is_named_as_secret(struct arena *arena, const char *name)
{
	static const char *const patterns[] = { "*pass", "*password", "*token", NULL };

	return matches(arena_dup_lower(arena, str_c(name)), patterns);
}

/* Without the line where its source would show a password. */
static struct loc place_for_warning(struct arena *arena, const struct ignored_setting *ignored)
{
	return is_named_as_secret(arena, ignored->name) ? (struct loc){ ignored->loc.file }
	                                                : ignored->loc;
}

/*
 * The same key in another section is the best guess; then a near miss. It is no mistake worth a
 * warning if that setting is in the file too.
 */
static bool warn_if_mistaken(struct arena *arena, const struct value *entries,
                             const struct ignored_setting *ignored, struct str section,
                             struct str key)
{
	struct suggestion suggestion = { .word = str_c(ignored->name) };
	struct str meant = str_in_words(section, OWN_SECTIONS) ? setting_with_key(key) : STR("");
	struct str meant_section, meant_key;
	struct error warning;

	for (const struct setting *setting = config_settings; setting->keys; setting++)
		suggest_offer_words(&suggestion, setting->keys);
	meant = meant.len ? meant : str_c(suggestion.best);
	if (!str_split(meant, '.', &meant_section, &meant_key) || map_get_str(entries, meant))
		return false;
	error_format(&warning, ERROR_GENERAL, place_for_warning(arena, ignored),
	             "'%.*s' in [%.*s] is not a setting of prov, and is ignored", STR_FMT(key),
	             STR_FMT(section));
	if (str_eq(meant_key, key))
		error_hint(&warning, "it belongs in [%.*s]", STR_FMT(meant_section));
	else
		error_hint(&warning, "did you mean '%.*s' in [%.*s]?", STR_FMT(meant_key),
		           STR_FMT(meant_section));
	warn_error(&warning);
	return true;
}

static enum ignored_kind kind_of_entry(struct arena *arena, const struct ignored_setting *ignored)
{
	for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
		if (fnmatch(unsupported[i].key, ignored->name, 0) == 0)
			return judge(arena, &unsupported[i], ignored->text);
	}
	return matches(ignored->name, harmless)                         ? IGNORED_HARMLESS
	       : matches(ignored->name, removed)                        ? IGNORED_REMOVED
	       : matches(ignored->name, of_plugins)                     ? IGNORED_OF_PLUGIN
	       : str_has_prefix(str_c(ignored->name), "galaxy_server.") ? IGNORED_OF_GALAXY
	                                                                : IGNORED_UNKNOWN;
}

/* Nothing says what a plugin's option holds, so only a switch or a small number is safe. */
static bool may_be_secret(struct arena *arena, const struct ignored_setting *ignored)
{
	struct str text = normalized(arena, ignored->text);

	if (str_in_words(text, "true,false") || text.len == 0)
		return false;
	if (is_named_as_secret(arena, ignored->name))
		return true;
	return ignored->kind != IGNORED_HARMLESS && ignored->kind != IGNORED_REMOVED &&
	       ignored->kind != IGNORED_UNSUPPORTED &&
	       (text.len > 3 || str_trim_left(text, "0123456789").len);
}

static struct ignored_setting *of_entry(struct arena *arena, const struct value *entries,
                                        const struct map_entry *entry)
{
	struct str name = value_str(entry->key), section, key;

	str_split_last(name, '.', &section, &key);
	if (is_implemented(name, section, key))
		return NULL;

	struct ignored_setting *ignored = ARENA_NEW(arena, struct ignored_setting);

	*ignored = (struct ignored_setting){ name.ptr, value_str(entry->value), entry->key->loc };
	ignored->kind = kind_of_entry(arena, ignored);
	if (ignored->kind == IGNORED_UNKNOWN &&
	    warn_if_mistaken(arena, entries, ignored, section, key))
		ignored->kind = IGNORED_MISTAKEN;
	ignored->may_be_secret = may_be_secret(arena, ignored);
	if (ignored->kind == IGNORED_UNSUPPORTED)
		warn_at(place_for_warning(arena, ignored),
		        "prov does not support '%.*s', and ignores it", STR_FMT(key));
	return ignored;
}

/* Projects have ANSIBLE_ variables of their own, so only known ones get a warning. */
static struct ignored_setting *of_variable(struct arena *arena, const char *assignment)
{
	struct str name, text;

	if (!str_split(str_c(assignment), '=', &name, &text) || !str_has_prefix(name, "ANSIBLE_") ||
	    str_in_words(name, "ANSIBLE_CONFIG,ANSIBLE_ASYNC_DIR") || config_reads_variable(name))
		return NULL;

	struct ignored_setting *ignored = ARENA_NEW(arena, struct ignored_setting);

	*ignored = (struct ignored_setting){ arena_dup(arena, name), str_c(arena_dup(arena, text)),
		                             .kind = IGNORED_UNKNOWN };
	if (str_has_prefix(name, "ANSIBLE_GALAXY_SERVER_"))
		ignored->kind = IGNORED_OF_GALAXY;
	for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
		if (str_in_words(name, unsupported[i].variable))
			ignored->kind = judge(arena, &unsupported[i], text);
	}
	ignored->may_be_secret = may_be_secret(arena, ignored);
	if (ignored->kind == IGNORED_UNSUPPORTED)
		warn_at(NO_LOC, "prov does not support %s, and ignores it", ignored->name);
	return ignored;
}

const struct vec *config_find_ignored(struct arena *arena, const struct value *entries)
{
	struct vec *all = arena_vec(arena);
	struct ignored_setting *ignored;

	MAP_EACH (entry, entries) {
		if ((ignored = of_entry(arena, entries, entry)))
			vec_push(all, ignored);
	}
	for (char **variable = environ; *variable; variable++) {
		if ((ignored = of_variable(arena, *variable)))
			vec_push(all, ignored);
	}
	return all;
}
