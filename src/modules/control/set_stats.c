#include "modules/call.h"

#include "base/names.h"

static bool run(struct call *call)
{
	MAP_EACH (entry, arg(call, "data")) {
		if (!variable_name_check(entry->key, call->error))
			return false;
	}
	call->controller->set_stats(call, arg(call, "data"), arg_bool(call, "per_host"),
	                            arg_bool(call, "aggregate"));
	result_set(call, "ansible_stats", value_retain(call->args));
	return true;
}

const struct module module_set_stats = {
	.name = "set_stats",
	.summary = "Record values that describe the run.",
	.notes = "The recap shows them under show_custom_stats.",
	.example = "- set_stats:\n    data:\n      packages_installed: 3\n",
	.params =
		(const struct param[]){
			{ "data", P_DICT, .required = true, .help = "Names and values." },
			{ "per_host", P_BOOL, .fallback = "false",
	                  .help = "Keep them apart for each host." },
			{ "aggregate", P_BOOL, .fallback = "true",
	                  .help = "Add to earlier values in place of replacing them." },
			{ 0 },
		},
	.flags = MODULE_LOCAL | MODULE_INSTANT,
	.run = run,
};
