#include "module_utils/tool.h"
#include "modules/facts/fact.h"
#include "modules/facts/text.h"
#include "target/simulation.h"

#define NOT_FOUND "One or more supplied key could not be found in the database."

enum { GETENT_BAD_DATABASE = 1, GETENT_NO_KEY, GETENT_CANNOT_LIST };

static const struct param params[] = {
	{ "database", P_STR, .required = true,
	  .help = "passwd, group, hosts, services and so on." },
	{ "key", P_STR, .help = "The entry to fetch. Without it, all of them." },
	{ "service", P_STR, .help = "Ask only this source, such as files." },
	{ "split", P_STR,
	  .help = "What separates the fields: a colon for passwd, shadow, group and gshadow, "
	          "and otherwise white space." },
	{ "fail_key", P_BOOL, .fallback = "true",
	  .help = "Fail if the key is missing, rather than give it a null value." },
	{ 0 }
};

static const struct returned returns[] = {
	{ "ansible_facts", "getent_DATABASE: each entry's other fields, under its first." }, { 0 }
};

static struct value *split_fields(struct str line, struct str separator)
{
	struct value *fields;

	if (separator.len == 0)
		return text_words(line);
	fields = value_list();
	for (size_t at; (at = str_find(line, separator)) != STR_NOT_FOUND;) {
		list_push(fields, value_string(str_slice(line, 0, at)));
		line = str_from(line, at + separator.len);
	}
	list_push(fields, value_string(line));
	return fields;
}

/* A key that comes again gets a list of its entries. */
static void add_entry(struct value *entries, const struct value *fields)
{
	struct str key = value_str(list_at(fields, 0));
	struct value *earlier = map_get_str(entries, key), *rest = value_list(), *several;

	for (size_t i = 1; i < list_len(fields); i++)
		list_push(rest, value_retain(list_at(fields, i)));
	if (!earlier) {
		map_set_str(entries, key, rest);
	} else if (value_is(list_at(earlier, 0), V_LIST)) {
		list_push(earlier, rest);
	} else {
		several = value_list();
		list_push(several, value_retain(earlier));
		list_push(several, rest);
		map_set_str(entries, key, several);
	}
}

static struct value *new_fact(struct call *call)
{
	return fact_map(fact_map(call->result, "ansible_facts"),
	                arena_printf(call->arena, "getent_%s", arg_c(call, "database")));
}

static bool report(struct call *call, struct str rest)
{
	struct str separator = arg_str(call, "split"), line;
	struct value *entries = new_fact(call);

	if (!arg(call, "split") &&
	    str_in_words(arg_str(call, "database"), "passwd,shadow,group,gshadow"))
		separator = STR(":");
	while (str_next_line(&rest, &line))
		add_entry(entries, value_in(call->arena, split_fields(line, separator)));
	return true;
}

static void doubt_if_planned(struct call *call, const char *database, const char *key)
{
	struct simulation *simulation = call->target->simulation;
	const struct value *planned = simulation_notes(
		simulation, str_is(str_c(database), "shadow") ? "passwd" : database);

	if (key ? map_get(planned, key) : planned)
		simulation_doubt(simulation, DOUBT_ALWAYS, "an earlier task changes %s",
		                 key ? key : database);
}

static bool run(struct call *call)
{
	const char *database = arg_c(call, "database"), *key = arg_c(call, "key");
	struct value *argv = ARGV(call, "getent");
	struct question question = question_tool(argv);

	argv_option(argv, "-s", arg_c(call, "service"));
	/* musl's getent knows no options, not even this one. */
	if (database[0] == '-' || (key && key[0] == '-'))
		ARGV_ADD(argv, "--");
	ARGV_ADD(argv, database, key);
	if (!tool_ask(call, &question, 1))
		return false;
	doubt_if_planned(call, database, key);
	switch (question.reply.status) {
	case GETENT_BAD_DATABASE:
		return call_fail_arg(call, "database", "Missing arguments, or database unknown.");
	case GETENT_CANNOT_LIST:
		return call_fail_arg(call, "database",
		                     "Enumeration not supported on this database.");
	case GETENT_NO_KEY:
		if (arg_bool(call, "fail_key"))
			return call_fail(call, NOT_FOUND);
		result_text(call, "msg", NOT_FOUND);
		map_set_str(new_fact(call), str_c(key), value_null());
		return true;
	default:
		return tool_answered(call, &question) && report(call, question.reply.out);
	}
}

const struct module module_getent = {
	.name = "getent",
	.summary = "Read one of the host's name databases into a fact.",
	.example = "- getent:\n"
		   "    database: passwd\n"
		   "    key: root\n"
		   "- debug:\n"
		   "    msg: \"{{ ansible_facts.getent_passwd.root[4] }}\"\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS | MODULE_ASKS_AHEAD,
	.run = run,
};
