/*
 * All that prov takes from the user's own machine: the terminal, the environment, SSH files and the
 * agent, passwords, inventory scripts, the fact cache, the run record, result files and
 * ansible-core.
 *
 * remote/local_caller.c implements it on that machine. On a bastion, remote/bastion/remote_caller.c
 * implements it with requests to the prov that started the run. Users need not know which they
 * have.
 */
#ifndef PROV_BASE_CALLER_H
#define PROV_BASE_CALLER_H

#include "base/value.h"

struct config;
struct python_provider;

enum record_state { RECORD_OFF, RECORD_ON, RECORD_HAS_DEBTS /* handlers are owed */ };

/* Any thread may call the functions. */
struct caller {
	/* The name of the user who started the run, or NULL. It lasts as long as the arena. */
	const char *(*user)(struct arena *arena);
	/* getenv() for a template. Fails for a variable whose value was not passed to a bastion. */
	bool (*getenv)(const char *name, const char **value, struct error *error);

	/* The terminal. Call these through base/prompt.h, which asks one question at a time. */
	bool (*has_terminal)(void);
	bool (*ask)(const char *question, bool echo, struct buf *answer, struct error *error);

	/* file_is_regular() and file_read() for a key, a certificate, known hosts or ssh_config. */
	bool (*has_ssh_file)(const char *path);
	bool (*read_ssh_file)(const char *path, struct buf *out, struct error *error);
	/* Appends the ssh_config files that an Include names. They last as long as the arena. */
	void (*find_ssh_files)(struct arena *arena, const char *pattern, struct vec *paths);
	bool (*add_known_host)(const char *path, const char *name, struct str blob, bool hashed,
	                       struct error *error);
	/* SSH_AUTH_SOCK, or NULL. */
	const char *(*agent_path)(void);
	/* A new non-blocking socket to the agent at this path, or -1. */
	int (*connect_agent)(const char *path);
	/* Why no ssh program can use those files from here, to follow "the ssh program, "; or NULL.
	 */
	const char *ssh_obstacle;
	/* The addresses of the jump hosts that led here, this machine first. Empty if it is local.
	 */
	const struct vec *hops;

	/* The ansible.cfg in force, in the arena; or NULL. */
	const char *(*find_config)(struct arena *arena);
	/* Gives base/vault.h the run's passwords. */
	bool (*unlock_vaults)(const struct config *config, struct error *error);
	/* Sets each of the two that there is. They last as long as the arena. */
	bool (*read_passwords)(const struct config *config, struct arena *arena, const char **login,
	                       const char **become, struct error *error);
	/* False if the paths in a plays file were checked elsewhere, and some are not here. */
	bool has_all_files;

	/* Whether the default inventory at this path is the user's, and exists. */
	bool (*has_default_inventory)(const char *path);
	/* See load/inventory/script.h. */
	bool (*run_inventory_script)(const char *path, const char *host, struct buf *out,
	                             struct error *error);
	bool (*run_inventory_plugin)(const char *path, const struct value *request, struct buf *out,
	                             struct error *error);

	/* See load/fact_cache.h. */
	struct value *(*read_facts)(const struct config *config, const struct value *hosts,
	                            struct error *error);
	bool (*change_facts)(const struct config *config, const struct value *changes,
	                     struct error *error);

	/* store_state() and store_serve() of record/store.h. Without an `answer`, nobody waits. */
	enum record_state (*record_state)(void);
	void (*ask_record)(char request, struct str data, struct buf *answer);

	/* See remote/result_files.h. Appends the file's path. */
	bool (*save_result_file)(const char *name, struct str text, struct buf *path,
	                         struct error *error);

	/* See python/provider.h. */
	const struct python_provider *python;
};

/* Never NULL. It is the local one, unless a bastion replaces it before any thread starts. */
extern const struct caller *caller;

#endif
