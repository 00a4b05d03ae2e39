#include "modules/call.h"

#include "base/names.h"

static bool run(struct call *call)
{
	struct value *facts = value_copy(call->args);

	result_set(call, "ansible_facts", facts);
	map_remove(facts, STR("cacheable"));
	if (map_len(facts) == 0)
		return call_fail(call, "set_fact needs at least one name and value");
	MAP_EACH (entry, facts) {
		if (!variable_name_check(entry->key, call->error))
			return false;
	}
	if (arg_bool(call, "cacheable"))
		result_bool(call, RESULT_ALSO_FACTS, true);
	return true;
}

const struct module module_set_fact = {
	.name = "set_fact",
	.summary = "Set variables of the host for the rest of the run.",
	.notes = "Every other argument is a variable. prov keeps no fact cache between runs.",
	.example = "- set_fact:\n    url: \"https://{{ inventory_hostname }}\"\n",
	.params =
		(const struct param[]){
			{ "cacheable", P_BOOL, .fallback = "false",
	                  .help = "Put them in ansible_facts too." },
			{ 0 },
		},
	.flags = MODULE_LOCAL | MODULE_INSTANT | MODULE_ANY_PARAMS | MODULE_SETS_VARS,
	.run = run,
};
