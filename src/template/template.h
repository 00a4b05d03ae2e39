/*
 * Jinja2 templates, compiled to Lua and run in one sandboxed state.
 *
 * Callers hold the run lock; a lookup lets go of it while it blocks. Only trusted strings are
 * templates. Results are new references with nothing lazy left in them: no view, vault text or
 * undefined value. NULL or false is an error with its place, ERROR_UNDEFINED for a missing name.
 */
#ifndef PROV_TEMPLATE_TEMPLATE_H
#define PROV_TEMPLATE_TEMPLATE_H

#include "base/value.h"

struct render_context {
	/* A map or a view. Its values are as written, and are rendered when they are read. */
	const struct value *variables;
	/* The directories that lookups and includes search; the playbook's comes last. */
	const struct value *search_path;
	/* A new list of the names of the hosts that match a pattern. May be NULL. */
	struct value *(*match_hosts)(void *state, struct str pattern, struct error *error);
	void *state;
	/* Whether lookups must write nothing. NULL means that they may write. */
	bool (*is_check_mode)(const struct render_context *context);
	bool forbids_lookups; /* as they may have effects, and this render may be discarded */
	/* Where renders keep costly variables, for the owner to release; NULL to keep none. */
	struct value **derived;
};

/* Whether this is a trusted string with template syntax in it. Needs no lock. */
bool template_is_template(const struct value *value);

/*
 * Renders every template in a value, keeping native types. Omitted items leave their list or map;
 * only the whole result can be V_OMIT. A rendered value has the place of its template. Map keys
 * are not rendered. A value without templates is returned without entering Lua.
 */
struct value *template_render(const struct render_context *context, const struct value *value,
                              struct error *error);

/* Evaluates an expression without braces, as `debug: var` does. It must be trusted. */
struct value *template_evaluate(const struct render_context *context, const struct value *text,
                                struct error *error);

/* Evaluates one entry of `when`, `until` and the like: a boolean, or trusted text. */
bool template_condition(const struct render_context *context, const struct value *condition,
                        bool *holds, struct error *error);

/* It rises whenever a template reads the clock or draws a random number. */
uint64_t template_draws(void);

/* From now on lookups write nothing, as in check mode. For a command that only inspects a project.
 */
void template_forbid_writes(void);

/*
 * Whether a condition that holds was false for ansible-core 2.14, to which a list or map with an
 * undefined value in it was undefined. Runs no lookup.
 */
bool template_guards_partial(const struct render_context *context, const struct value *condition);

/*
 * Appends a rendered template file, which also sees ansible_managed and the template_* variables.
 * `options` may be NULL, or a map with the template module's parameters: trim_blocks,
 * lstrip_blocks, newline_sequence, the six *_string delimiters, and dest.
 */
bool template_render_file(const struct render_context *context, const char *path,
                          const struct value *options, struct buf *out, struct error *error);

/* The list that `with_NAME: terms` loops over. `terms` is as written, not yet rendered. */
struct value *template_lookup(const struct render_context *context, const char *name,
                              const struct value *terms, const char *subdirectory,
                              struct error *error);

/* Answers a Python plugin's question about variables: python/prov_helper/variables.py. */
struct value *template_serve_variables(const struct render_context *context, struct str service,
                                       const struct value *question, struct error *error);

/* Makes the Lua plugins beside a playbook or in a role available. */
bool template_load_plugins(const char *directory, struct error *error);

/* What ansible.cfg says about templates. Any field may be NULL. */
struct template_settings {
	const char *ansible_managed;
	const struct value *filter_plugins, *test_plugins,
		*lookup_plugins;    /* lists of directories */
	const struct value *by_key; /* for the config lookup: as in struct config */
};

bool template_configure(const struct template_settings *settings, struct error *error);

enum template_form { TEMPLATE_VALUE, TEMPLATE_CONDITION };
typedef void template_problem_fn(void *state, const struct error *problem);

/* Reports, without rendering, broken syntax and unknown filters, tests and lookups. */
void template_check(const struct value *value, enum template_form form, template_problem_fn *report,
                    void *state);
void template_check_file(const char *path, const struct value *options, template_problem_fn *report,
                         void *state);

/*
 * The variables that one text reads: a new list of maps of name, attribute (the first, or false),
 * is_conditional, is_optional (as by `default`), and the line and column in a file. Broken syntax
 * gives an empty list.
 */
NEVER_NULL struct value *template_reads(const struct value *text, enum template_form form);
NEVER_NULL struct value *template_file_reads(const char *path, const struct value *options);

/*
 * A new list, sorted by name, of every "filter", "test", "lookup", "method" or "function". Each is
 * a map of name, signature, help, aliases (a list) and collection.
 */
struct value *template_reference(const char *family, struct error *error);

/* Frees the Lua state. */
void template_shutdown(void);

#endif
