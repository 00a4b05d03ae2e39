/*
 * A module is a parameter table and a function. The table drives validation, type conversion,
 * aliases, secret masking and `prov doc`. Defining `const struct module module_NAME` in a file
 * under src/modules is what registers it.
 */
#ifndef PROV_MODULE_UTILS_MODULE_H
#define PROV_MODULE_UTILS_MODULE_H

#include "base/value.h"

enum param_type {
	P_STR,
	P_PATH, /* a string whose ~ and $NAME are expanded on the host */
	P_BOOL,
	P_INT,
	P_FLOAT,
	P_LIST, /* of `elements`; "a,b" and a lone number are lists too */
	P_DICT,
	P_RAW, /* whatever was given */
};

/*
 * Where a parameter's text goes, if not every text can go there. Other text is refused, so that it
 * cannot add a line to a file or a header to a request. The line breaks that YAML leaves at the
 * ends are dropped, and for a word the spaces too.
 */
enum param_fit {
	FITS_ANYWHERE,
	FITS_LINE,
	FITS_WORD,
};

/* Tables end with { 0 }. Lists of names are comma-separated. */
struct param {
	const char *name;
	enum param_type type;
	enum param_type elements;
	enum param_fit fits;
	const char *aliases;
	const char *choices;
	const char *never_first; /* characters that would start an option or a comment there */
	const char *fallback;    /* the default, as a user would write it */
	bool required;
	bool secret;
	bool keeps_null;    /* null is a value ("" for text), not a way to leave it out */
	bool expression;    /* not rendered: the module evaluates it */
	bool is_content;    /* no question depends on it, so a guess does not render it */
	bool template_file; /* names a file under templates/, which `prov validate` checks */
	const struct param *options; /* for a dict, or a list of them */
	const char *help;
};

/* A key of the result, for the documentation. Tables end with { 0 }. */
struct returned {
	const char *name, *help;
};

enum module_flag {
	MODULE_NO_CHECK_MODE = 1 << 0, /* skipped under --check */
	MODULE_ANY_PARAMS = 1 << 1,    /* parameters outside the table are passed on */
	MODULE_LOCAL = 1 << 2,         /* never uses the host: call->target is NULL */
	MODULE_ONCE = 1 << 3,          /* runs for the first host only */
	MODULE_SHOWS_RESULT = 1 << 4,  /* its result is printed without -v */
	MODULE_COMMAND_LINE = 1 << 5,  /* in its free form only its own parameters are key=value */
	MODULE_INSTANT = 1 << 6,       /* local and never waits, so it keeps the run lock */
	MODULE_SETS_VARS = 1 << 7,     /* its ansible_facts rank as set_fact's */
	MODULE_LOADS_VARS = 1 << 8,    /* its ansible_facts rank as include_vars' */
	MODULE_LENIENT = 1 << 9,       /* as in Ansible, an unknown parameter only warns */
	/*
	 * It acts only through its target's requests, and may start anew until its first change. So
	 * it can run in a guess (base/guess.h). Any other that is not instant counts as an effect.
	 */
	MODULE_ASKS_AHEAD = 1 << 10,
	MODULE_LISTS_DIFFS = 1 << 11,   /* as in Ansible, its `diff` is a list, not a mapping */
	MODULE_FOREIGN = 1 << 12,       /* of the project or a collection, not prov's own */
	MODULE_PYTHON = 1 << 13,        /* it imports Ansible's library, on the host */
	MODULE_ACTION_PLUGIN = 1 << 14, /* Python on the controller, which sees to `async` itself */
	MODULE_PACKAGES = 1 << 15,      /* it installs the system's packages */
	MODULE_ONLY_READS = 1 << 16,    /* it never changes its host */
};

struct call;

struct module {
	const char *name;
	const char *collection; /* NULL for ansible.builtin */
	const char *aliases;    /* other names in that collection */
	const char *path;       /* the file that documents a foreign one */
	const char *summary;
	const char *notes;   /* limits, and what differs from Ansible; or NULL */
	const char *example; /* a list of tasks, in YAML */
	const struct param *params;
	const struct param *shared_params; /* a second table; `params` wins */
	const char *free_form;             /* the parameter that takes words without a key */
	/* Sets of parameters, as "a,b;c,d". */
	const char *exclusive, *one_of, *together;
	const char
		*if_missing; /* `msg` for a missing parameter, if Ansible has other words for it */
	const struct returned *returns;
	unsigned flags;
	/*
	 * What `run` asks of the engine, which a job with poll: 0 must get before its task returns:
	 * these variables, and the templates that this function renders, in the same order.
	 */
	const char *variables;
	bool (*render_templates)(struct call *call);
	/* False fails the task with call->error, and keeps what was put in the result. */
	bool (*run)(struct call *call);
};

#endif
