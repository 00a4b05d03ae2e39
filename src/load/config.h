/* Settings from ansible.cfg and ANSIBLE_* variables. The command line overwrites them after. */
#ifndef PROV_LOAD_CONFIG_H
#define PROV_LOAD_CONFIG_H

#include "base/parsing.h"
#include "base/value.h"
#include "base/vault.h"

#define DEFAULT_INVENTORY "/etc/ansible/hosts"

/* Each enum is in the order of its names. */
enum gathering { GATHERING_IMPLICIT, GATHERING_EXPLICIT, GATHERING_SMART };
#define GATHERING_NAMES "implicit,explicit,smart"
enum pattern_mismatch { MISMATCH_WARNING, MISMATCH_ERROR, MISMATCH_IGNORE };
#define PATTERN_MISMATCH_NAMES "warning,error,ignore"
enum group_name_fix { GROUP_FIX_NEVER, GROUP_FIX_IGNORE, GROUP_FIX_ALWAYS, GROUP_FIX_SILENTLY };
#define GROUP_NAME_FIX_NAMES "never,ignore,always,silently"
enum hash_behaviour { HASH_REPLACE, HASH_MERGE };
#define HASH_BEHAVIOUR_NAMES "replace,merge"
enum result_format { RESULT_JSON, RESULT_YAML };
#define RESULT_FORMAT_NAMES "json,yaml"

/* Paths are absolute. Lists hold strings and are never NULL; other unset text is NULL. */
struct config {
	struct arena arena;
	const char *file;            /* the ansible.cfg that was read */
	const struct value *entries; /* as config_file_read() gave them; or NULL */
	/* (value, origin) under each "section.key" and "file", untouched by the command line. */
	struct value *by_key;
	const struct vec *ignored; /* see config_ignored.h */

	struct value *inventory, *roles_path, *collections_path, *library;
	const struct value *inline_inventory; /* from a plays file, in YAML's shape; or NULL */
	struct value *filter_plugins, *test_plugins, *lookup_plugins;
	struct value *action_plugins, *module_utils, *interpreter_python_fallback;
	struct value *callback_plugins, *inventory_plugins, *vars_plugins;
	struct value *callbacks_enabled, *inventory_plugins_enabled, *vars_plugins_enabled;
	const char *ansible_playbook, *interpreter_python, *stdout_callback;
	bool flushes_cache; /* --flush-cache */
	int64_t plugin_timeout;
	bool ask_ahead, executor;
	bool collections_scan_sys_path;
	struct value *run_tags, *skip_tags;
	struct value *vault_identity_list;
	const char *vault_password_file, *vault_encrypt_identity;
	const char *vault_identity; /* the label of a password that has none */
	const char *vault_encrypt_salt, *editor;
	bool ask_vault_pass, vault_id_match;
	const char *galaxy_server, *galaxy_token_path, *galaxy_keyring;
	struct value *galaxy_server_list;
	int64_t galaxy_timeout;
	bool galaxy_ignore_certs, galaxy_skips_signatures;
	const char *home; /* ~/.ansible */

	const char *connection; /* "ssh" */
	const char *remote_user, *private_key_file, *executable;
	const char *ssh_args, *ssh_common_args, *ssh_extra_args, *ssh_executable, *pkcs11_provider;
	const char *connection_password_file, *become_password_file;
	int64_t remote_port; /* 0 if unset */
	int64_t timeout, ssh_retries;
	bool host_key_checking, ask_pass;

	bool become, become_ask_pass;
	const char *become_method; /* "sudo" */
	const char *become_user;   /* "root" */
	const char *become_exe, *become_flags;

	int64_t forks; /* 64 */
	int64_t task_timeout, poll_interval, verbosity;
	const char *strategy; /* "linear" */
	enum gathering gathering;
	const char *fact_caching; /* "memory" */
	const char *fact_caching_connection, *fact_caching_prefix;
	const char *fact_cache_directory; /* the connection, taken for a path */
	int64_t fact_caching_timeout;
	const char *ansible_managed;
	enum hash_behaviour hash_behaviour;
	enum repeated_keys duplicate_dict_key;
	bool force_handlers, any_errors_fatal, no_log, diff;
	bool error_on_missing_handler, private_role_vars, inject_facts_as_vars;

	bool strict;                 /* --strict: a play without hosts is an error */
	bool unparsed_is_failed;     /* an unreadable inventory is an error */
	bool all_unparsed_is_failed; /* the same, but only if no source could be read */
	bool inventory_unparsed_warning, localhost_warning, inventory_export;
	struct value *inventory_ignore_extensions, *inventory_ignore_patterns;
	enum pattern_mismatch host_pattern_mismatch;
	enum group_name_fix force_valid_group_names;
	const char *playbook_dir; /* for commands that have no playbook */

	bool display_skipped_hosts, display_ok_hosts, deprecation_warnings, show_custom_stats;
	bool force_color, no_color;
	enum result_format result_format;
	bool result_is_pretty;
	int64_t result_indentation;
	const char *log_path, *retry_files_save_path;
	bool retry_files_enabled;
	const char *junit_directory, *junit_relative_path, *junit_out_of_tree, *junit_prefix;
	bool junit_task_class, junit_fail_on_change, junit_fail_on_ignore, junit_includes_setup;
};

/* Free the config whether or not this succeeds. */
bool config_load(struct config *config, struct error *error);
void config_free(struct config *config);
/* A new map: `stronger` laid over `weaker`, as hash_behaviour says. */
NEVER_NULL struct value *config_combine(const struct config *config, const struct value *weaker,
                                        const struct value *stronger);

/* Reads a password from a file, from what it prints if it is executable, or from stdin for "-". */
bool config_read_password(const char *path, struct buf *password, struct error *error);
/* The local caller->read_passwords(): from the files that the config names, or by asking. */
bool config_read_login_passwords(const struct config *config, struct arena *arena,
                                 const char **login, const char **become, struct error *error);
/* Gives base/vault every password that the config names, asking where it says to. */
bool config_unlock_vaults(const struct config *config, struct error *error);
/* The same for encrypting: a password that is typed is asked for twice. */
bool config_unlock_new_vaults(const struct config *config, struct error *error);
/* Reads the password of one vault id, [LABEL@]SOURCE. The label lives in the arena. */
bool config_read_vault_id(const struct config *config, const char *id, bool is_new,
                          struct arena *arena, struct vault_secret *secret, struct error *error);

#endif
